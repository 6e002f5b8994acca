//===- VerifyInput.cpp - What Edgewise can compile ------------------------===//
//
// Later passes take their input for granted, so this one refuses what they
// could not handle, at the user's own line. It changes nothing.
//
// 1. Each function may hold only the ops and types of the public IR.
// 2. The size of each function is added up as if its calls were inlined. That
//    finds recursion, and programs that inlining would blow up.
//
//   %buffer = memref.alloc() : memref<4xf32>
//
// gives an error that names `memref.alloc`.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/EW/Utils/Advice.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"
#include "edgewise/Runtime/Runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::ew {
#define GEN_PASS_DEF_VERIFYINPUTPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

constexpr int64_t kMaxInlinedOps = 10'000;
/// About how much longer a gradient is than its function.
constexpr int64_t kGradientGrowth = 2;
/// Kernels are built by recursion over their bodies.
constexpr size_t kMaxBodySize = 500;
constexpr unsigned kMaxCallDepth = 64;

//===----------------------------------------------------------------------===//
// Types and ops
//===----------------------------------------------------------------------===//

static bool isElementType(Type type) {
  return type.isIndex() || isCastable(type);
}

static LogicalResult verifyType(Location loc, Type type) {
  if (isElementType(type) && !type.isUnsignedInteger())
    return success();
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto encoding =
      dyn_cast_if_present<DataAttr>(tensor ? tensor.getEncoding() : nullptr);
  if (!tensor || !isElementType(tensor.getElementType()) ||
      encoding != tensor.getEncoding())
    return emitError(loc)
           << "the type " << type
           << " is not supported; values are scalars and ranked tensors of "
              "f16, bf16, f32, f64, i1, i8, i16, i32, i64 and index, and "
              "tensors of ui8; the only encoding is #ew.data";
  if (encoding &&
      failed(encoding.verifyEncoding(tensor.getShape(), tensor.getElementType(),
                                     [&] { return emitError(loc); })))
    return failure();
  if (tensor.getRank() > EW_MAX_RANK)
    return emitError(loc) << type << " has rank " << tensor.getRank()
                          << ", but the limit is " << int{EW_MAX_RANK};

  std::optional<int64_t> bytes = sizeof(int64_t);
  for (int64_t extent : tensor.getShape())
    if (extent > 0 && bytes)
      bytes = llvm::checkedMul(*bytes, extent);
  if (!bytes)
    return emitError(loc) << type << " has more than 2^60 elements";
  return success();
}

static bool isArithmetic(Operation *op) {
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return !truncation.getRoundingmode();
  return isa_and_nonnull<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         (OpTrait::hasElementwiseMappableTraits(op) ||
          isa<arith::ConstantOp>(op)) &&
         !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp, math::IPowIOp>(op);
}

static bool isSupported(Operation *op) {
  if (isa<cf::AssertOp, tensor::ExtractOp>(op))
    return !isa<sweep::GenericOp>(op->getParentOp());
  if (isa<linalg::LinalgOp, sweep::GenericOp>(op->getParentOp()))
    return (isArithmetic(op) && sweep::isScalarArithmetic(op)) ||
           isa<linalg::IndexOp, linalg::YieldOp, StopGradientOp>(op) ||
           isa_and_nonnull<sweep::SweepDialect>(op->getDialect());
  if (isa<sweep::TiledOp>(op))
    return false;
  // What `--ew-fuse` and `--ew-differentiate` print can be compiled further.
  return isArithmetic(op) ||
         isa_and_nonnull<EWDialect, sweep::SweepDialect>(op->getDialect()) ||
         isa<bufferization::ToTensorOp, ewrt::AssertOp, ewrt::CollectiveOp,
             ewrt::HaloCheckOp, ewrt::HaloCountOp, ewrt::HaloListOp,
             ewrt::HaloMoveOp, ewrt::HaloOp, ewrt::NodeCountOp,
             ewrt::NodeListOp, ewrt::WorldOp, ewrt::CountPlacesOp,
             ewrt::DevicePropertiesOp, ewrt::ParallelDoOp, func::CallOp,
             func::ReturnOp, linalg::LinalgOp, scf::ConditionOp, scf::ForOp,
             scf::IfOp, scf::WhileOp, scf::YieldOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
             tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractSliceOp,
             tensor::FromElementsOp, tensor::InsertOp, tensor::InsertSliceOp,
             tensor::ReshapeOp, tensor::SplatOp>(op);
}

static LogicalResult verifyOp(Operation *op) {
  if (!isSupported(op))
    return emitError(op->getLoc())
           << "Edgewise cannot compile '" << op->getName() << "' on ("
           << op->getOperandTypes() << ")"
           << (isa<linalg::LinalgOp>(op->getParentOp())
                   ? " in the body of a 'linalg' op"
                   : "")
           << "; " << getAdvice(op->getName().getStringRef());
  for (Type type : op->getResultTypes())
    if (!isa<PlacesType, ewrt::HaloType, sweep::GraphType>(type) &&
        !isa<ewrt::DevicePropertiesOp>(op) &&
        failed(verifyType(op->getLoc(), type)))
      return failure();

  if (auto call = dyn_cast<func::CallOp>(op); call && call.getNoInline())
    return emitError(op->getLoc(),
                     "every call is inlined, so none can be no_inline");
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured &&
      structured.getBlock()->getOperations().size() > kMaxBodySize)
    return emitError(op->getLoc())
           << "the body of '" << op->getName() << "' has more than "
           << kMaxBodySize << " ops";

  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<TensorType>(constant.getType()) &&
      !isa<DenseElementsAttr>(constant.getValue()))
    return emitError(op->getLoc())
           << "a constant of type " << constant.getType()
           << " must be dense<...> or dense_resource<...>";
  return success();
}

static LogicalResult verifyFunction(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    return emitError(op->getLoc())
           << "expected a 'func.func', but found '" << op->getName() << "'; "
           << getAdvice(op->getName().getStringRef());
  if (!function.getBody().hasOneBlock())
    return emitError(op->getLoc())
           << "expected a 'func.func' whose body is one block";
  if (function.getNoInline())
    return emitError(op->getLoc(),
                     "every call is inlined, so no function can be no_inline");
  for (BlockArgument argument : function.getArguments())
    if ((function.isPublic() || !isa<PlacesType>(argument.getType())) &&
        failed(verifyType(argument.getLoc(), argument.getType())))
      return failure();
  for (Type type : function.getResultTypes())
    if (function.isPublic() && failed(verifyType(op->getLoc(), type)))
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
      if (isa<ew::CallOp, func::CallOp, GradientOp>(op))
        added = get(symbols.lookup<func::FuncOp>(
            op->getAttrOfType<FlatSymbolRefAttr>("callee").getAttr()));
      if (failed(added))
        return failure();
      size += *added * (isa<GradientOp>(op) ? kGradientGrowth : 1);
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
