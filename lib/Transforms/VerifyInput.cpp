//===- VerifyInput.cpp - What Edgewise can compile ------------------------===//

#include "edgewise/Dialect/EW/EW.h"
#include "edgewise/Runtime/Runtime.h"
#include "edgewise/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::ew {
#define GEN_PASS_DEF_VERIFYINPUTPASS
#include "edgewise/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

constexpr int64_t kMaxInlinedOps = 100'000;
constexpr unsigned kMaxCallDepth = 64;
constexpr int64_t kMaxConstantElements = 1 << 24;

//===----------------------------------------------------------------------===//
// Types and ops
//===----------------------------------------------------------------------===//

static bool isElementType(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         type.isSignlessInteger(32) || type.isSignlessInteger(64);
}

static LogicalResult verifyType(Location loc, Type type) {
  if (isElementType(type) || type.isIndex() || type.isSignlessInteger(1))
    return success();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !isElementType(tensor.getElementType()) ||
      tensor.getEncoding())
    return emitError(loc) << "the type " << type
                          << " is not supported; values are index, i1, or "
                             "scalars and ranked tensors without an encoding "
                             "of f16, bf16, f32, f64, i32 and i64";
  if (tensor.getRank() > EW_MAX_RANK)
    return emitError(loc) << type << " has rank " << tensor.getRank()
                          << ", but the limit is " << int{EW_MAX_RANK};

  std::optional<int64_t> bytes = tensor.getElementTypeBitWidth() / 8;
  for (int64_t extent : tensor.getShape())
    if (extent > 0 && bytes)
      bytes = llvm::checkedMul(*bytes, extent);
  if (!bytes)
    return emitError(loc) << type << " has more than 2^63 bytes";
  return success();
}

static bool isSupported(Operation *op) {
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MaxSIOp,
          arith::MinSIOp, arith::CmpIOp, arith::SelectOp, arith::IndexCastOp>(
          op))
    return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  return isa<MessagePassingOpInterface, arith::ConstantOp, func::CallOp,
             func::ReturnOp, scf::ForOp, scf::IfOp, scf::YieldOp,
             tensor::CastOp, tensor::DimOp>(op);
}

static LogicalResult verifyOp(Operation *op) {
  if (!isSupported(op))
    return emitError(op->getLoc())
           << "Edgewise cannot compile '" << op->getName() << "' on ("
           << op->getOperandTypes()
           << "); docs/semantics.md lists the ops that it can";
  for (Type type : op->getResultTypes())
    if (failed(verifyType(op->getLoc(), type)))
      return failure();

  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (!constant || !isa<TensorType>(constant.getType()))
    return success();
  auto elements = dyn_cast<DenseElementsAttr>(constant.getValue());
  if (!elements || elements.size() > kMaxConstantElements)
    return emitError(op->getLoc())
           << "a constant of type " << constant.getType()
           << " must be dense<...> and have at most " << kMaxConstantElements
           << " elements; pass larger ones as arguments";
  return success();
}

static LogicalResult verifyFunction(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || !function.getBody().hasOneBlock())
    return emitError(op->getLoc())
           << "expected a 'func.func' whose body is one block";
  for (BlockArgument argument : function.getArguments())
    if (failed(verifyType(argument.getLoc(), argument.getType())))
      return failure();
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *nested) -> WalkResult { return verifyOp(nested); });
  return failure(result.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

namespace {
/// Counts the ops that functions have once their calls are inlined.
class InlinedSizes {
public:
  explicit InlinedSizes(ModuleOp module) : symbols(module) {}

  FailureOr<int64_t> get(func::FuncOp function) {
    if (auto known = sizes.find(function); known != sizes.end())
      return known->second;
    if (!callers.insert(function).second)
      return emitError(function.getLoc())
             << "@" << function.getName()
             << " calls itself; write recursion as a loop";
    if (callers.size() > kMaxCallDepth)
      return emitError(function.getLoc())
             << "calls are nested more than " << kMaxCallDepth << " deep";

    int64_t size = 0;
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      FailureOr<int64_t> added = 1;
      if (auto call = dyn_cast<func::CallOp>(op))
        added = get(symbols.lookup<func::FuncOp>(call.getCallee()));
      if (failed(added))
        return failure();
      size += *added;
      if (size > kMaxInlinedOps)
        return emitError(function.getLoc())
               << "@" << function.getName() << " has more than "
               << kMaxInlinedOps << " ops once its calls are inlined";
      return success();
    });
    callers.erase(function);
    if (result.wasInterrupted())
      return failure();
    return sizes[function] = size;
  }

private:
  SymbolTable symbols;
  DenseMap<Operation *, int64_t> sizes;
  DenseSet<Operation *> callers;
};

struct VerifyInputPass : ew::impl::VerifyInputPassBase<VerifyInputPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (Operation &op : module.getOps())
      if (failed(verifyFunction(&op)))
        return signalPassFailure();
    InlinedSizes sizes(module);
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(sizes.get(function)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
