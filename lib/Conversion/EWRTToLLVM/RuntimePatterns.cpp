//===- RuntimePatterns.cpp - Ops that become calls of the runtime ---------===//

#include "RuntimePatterns.h"

#include "CallLowering.h"

using namespace mlir;
using namespace mlir::ew;

namespace {
template <typename Op>
class RuntimePattern : public ConvertOpToLLVMPattern<Op> {
public:
  // Outranks upstream's patterns, which allocate with malloc.
  RuntimePattern(const LLVMTypeConverter &converter, RuntimeSymbols &symbols)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2), symbols(symbols) {
  }

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto function = op->template getParentOfType<LLVM::LLVMFuncOp>();
    if (!function || function.getNumArguments() == 0 ||
        !isa<LLVM::LLVMPointerType>(function.getArgument(0).getType()))
      return rewriter.notifyMatchFailure(op, "its function takes no call");
    CallLowering lowering(rewriter, op, symbols, *this->getTypeConverter());
    rewriter.replaceOp(op, lowering.lower(op, adaptor));
    return success();
  }

private:
  RuntimeSymbols &symbols;
};

template <typename... Ops>
void addRuntimePatterns(RewritePatternSet &patterns,
                        const LLVMTypeConverter &converter,
                        RuntimeSymbols &symbols) {
  // Code for a GPU has become a global by now.
  auto add = [&]<typename Op>(Op) {
    if constexpr (!std::is_same_v<Op, ewrt::GpuCodeOp>)
      patterns.add<RuntimePattern<Op>>(converter, symbols);
  };
  (add(Ops()), ...);
}
} // namespace

void ew::populateRuntimePatterns(RewritePatternSet &patterns,
                                 const LLVMTypeConverter &converter,
                                 RuntimeSymbols &symbols) {
  addRuntimePatterns<memref::AllocOp, memref::CopyOp, memref::DeallocOp,
#define GET_OP_LIST
#include "edgewise/Dialect/EWRT/IR/EWRTOps.cpp.inc"
                     >(patterns, converter, symbols);
}
