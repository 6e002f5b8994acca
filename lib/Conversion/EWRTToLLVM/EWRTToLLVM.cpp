//===- EWRTToLLVM.cpp - Lowering a module to the LLVM dialect -------------===//
//
// 1. Mathematical functions that have no expansion become calls of the C
//    library.
// 2. The PTX of each `ewrt.gpu_code` becomes a constant.
// 3. One dialect conversion lowers the rest. `RuntimePatterns.h` turns `ewrt`
//    ops and allocations into calls of `Runtime/ABI.h`. Generated code has no
//    exceptions, so each call is followed by a test of the call's status.
//
//   %buffer = memref.alloc(%n) : memref<?xf32>
//
// becomes
//
//   %address = llvm.call @ewrtAllocate(%call, ...)
//   %status = llvm.load %call
//   llvm.cond_br (%status == 0), ^next, ^return
//
//===----------------------------------------------------------------------===//

#include "RuntimePatterns.h"
#include "edgewise/Conversion/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTEWRTTOLLVMPASS
#include "edgewise/Conversion/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

/// Calls the C library for the functions that LLVM has no intrinsic for, or
/// would compute less exactly.
static LogicalResult callLibm(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
                math::ErfcOp, math::ErfOp, math::ExpM1Op, math::Log1pOp>(op);
  });
  return applyPartialConversion(module, target, std::move(patterns));
}

/// LLVM 22 has no non-temporal store of f16 on x86, and silently makes a plain
/// one. The fence keeps it from undoing the cast to f32.
static void streamHalvesAsFloats(LLVM::StoreOp op) {
  auto type = dyn_cast<VectorType>(op.getValue().getType());
  if (!op.getNontemporal() || !type || !type.getElementType().isF16() ||
      type.getNumElements() % 2)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type floats = VectorType::get(type.getNumElements() / 2, b.getF32Type());
  op.getValueMutable().assign(
      LLVM::CallIntrinsicOp::create(
          b, floats, b.getStringAttr("llvm.arithmetic.fence"),
          ValueRange(LLVM::BitcastOp::create(b, floats, op.getValue())))
          .getResult(0));
}

namespace {
struct ConvertEWRTToLLVMPass
    : ew::impl::ConvertEWRTToLLVMPassBase<ConvertEWRTToLLVMPass> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    if (failed(callLibm(getOperation())))
      return signalPassFailure();

    LLVMTypeConverter converter(context);
    converter.addConversion([&](Type type) -> std::optional<Type> {
      if (isa<ewrt::CallType, ewrt::GraphType, ewrt::HaloType, ewrt::PackType>(
              type))
        return LLVM::LLVMPointerType::get(context);
      return std::nullopt;
    });

    // The host holds a device's addresses as plain pointers.
    converter.addTypeAttributeConversion([&](BaseMemRefType, DataAttr) {
      return Builder(context).getI64IntegerAttr(0);
    });

    RuntimeSymbols symbols(getOperation());
    for (auto code :
         llvm::make_early_inc_range(getOperation().getOps<ewrt::GpuCodeOp>())) {
      symbols.addCode(code.getName(), code.getPtx());
      code.erase();
    }
    RewritePatternSet patterns(context);
    populateRuntimePatterns(patterns, converter, symbols);
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
    populateFuncToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);

    LLVMConversionTarget target(*context);
    target.addLegalOp<ModuleOp>();
    if (failed(
            applyFullConversion(getOperation(), target, std::move(patterns))))
      return signalPassFailure();

    getOperation().walk(streamHalvesAsFloats);
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (function.isPrivate() && !function.isExternal())
        function.setLinkage(LLVM::Linkage::Internal);
  }
};
} // namespace
