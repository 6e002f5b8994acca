//===- ExtractMatmuls.cpp - Leaves a GPU's matrix products to cuBLAS ------===//
//
// For each sweep that is assigned to a GPU:
//
// 1. The pass looks for a sum of products of two inputs that are matrices,
//    plain or transposed. It leaves a small one alone if ties depend on it.
// 2. That sum becomes a `sweep.matmul`, and the sweep reads its result instead.
// 3. A sweep that then only copies that result is removed.
//
//   %h = sweep.generic ins(%x, %w, %bias) { mulf, fold addf, addf }
//
// becomes
//
//   %z = sweep.matmul %x, %w
//   %h = sweep.generic ins(%z, %bias) { addf }
//
//===----------------------------------------------------------------------===//

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ew {
#define GEN_PASS_DEF_EXTRACTMATMULSPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::sweep;

namespace {
/// A factor of a product.
struct Matrix {
  Value tensor;
  /// The axis that is not summed, and whether it comes first.
  int axis;
  bool isDepthLast;
};
} // namespace

/// Returns the matrix that `factor` is an element of, if `sum` sums along it.
static std::optional<Matrix> findMatrix(const SweepBuilder &sweep, Value factor,
                                        Operation *sum) {
  if (auto widening = factor.getDefiningOp<arith::ExtFOp>();
      widening && factor.getType().isF32())
    factor = widening.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != sweep.body.get())
    return std::nullopt;
  const auto &[tensor, access] = sweep.inputs[argument.getArgNumber()];
  if (cast<ShapedType>(tensor.getType()).getRank() != 2 ||
      access.stretch.any() || llvm::is_contained(access.axes, kUnit) ||
      tensor.getDefiningOp<IotaOp>())
    return std::nullopt;

  auto fold = dyn_cast<FoldOp>(sum);
  if (access.domain != (fold ? Domain::Uniform : Domain::Edge))
    return std::nullopt;
  if (!fold)
    return Matrix{tensor, access.axes[0], /*isDepthLast=*/false};
  if (!access.getAxisSet()[fold.getAxis()])
    return std::nullopt;
  bool isDepthLast = std::cmp_equal(access.axes[1], fold.getAxis());
  return Matrix{tensor, access.axes[!isDepthLast], isDepthLast};
}

/// Makes `sweep` read `sum` from a matmul, if it is one.
static LogicalResult extract(ImplicitLocOpBuilder &builder, SweepBuilder &sweep,
                             Operation *sum) {
  auto product = sum->getOperand(0).getDefiningOp<arith::MulFOp>();
  if (!product)
    return failure();
  std::optional<Matrix> left = findMatrix(sweep, product.getLhs(), sum);
  std::optional<Matrix> right = findMatrix(sweep, product.getRhs(), sum);
  if (!left || !right || left->axis == right->axis ||
      getElementTypeOrSelf(left->tensor) != getElementTypeOrSelf(right->tensor))
    return failure();
  if (left->axis > right->axis)
    std::swap(left, right);

  Value init = buildEmpty(
      builder, {sweep.extents[left->axis], sweep.extents[right->axis]},
      product.getType());
  auto matmul = MatmulOp::create(builder, init.getType(), left->tensor,
                                 !left->isDepthLast, right->tensor,
                                 right->isDepthLast, init);
  ew::assignPlace(matmul, sweep.place);
  Value element = sweep.addInput(matmul.getResult(),
                                 {Domain::Uniform, {left->axis, right->axis}});
  for (SweepBuilder::Output &output : sweep.outputs)
    if (output.value.getDefiningOp() == sum)
      output.value = element;
  sum->replaceAllUsesWith(ValueRange(element));
  return success();
}

/// Returns the input that is all that `sweep` yields, or that plus 0.
static Value findUnchangedInput(SweepBuilder &sweep) {
  Value value = sweep.outputs[0].value;
  if (auto sum = value.getDefiningOp<arith::AddFOp>();
      sum && matchPattern(sum.getRhs(), m_AnyZeroFloat()))
    value = sum.getLhs();
  if (sweep.outputs.size() != 1 || sweep.inputs.size() != 1 ||
      value != sweep.body->getArgument(0) ||
      sweep.inputs[0].access != sweep.outputs[0].access)
    return nullptr;
  return sweep.inputs[0].tensor;
}

/// Returns whether `op` takes an extremum, or looks for the terms that equal
/// one.
static bool decidesTies(Operation *op) {
  auto isSum = [](auto combiner) {
    return combiner.getKind() == arith::AtomicRMWKind::addf ||
           combiner.getKind() == arith::AtomicRMWKind::addi;
  };
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return !isSum(reduce) && reduce.getTies() != Ties::None;
  if (auto fold = dyn_cast<FoldOp>(op))
    return !isSum(fold);
  auto comparison = dyn_cast<arith::CmpFOp>(op);
  return comparison && comparison.getPredicate() == arith::CmpFPredicate::OEQ;
}

/// Fusion may compute a small contraction again in another kernel, and the
/// gradient of an extremum needs the same bits there. cuBLAS gives others.
static bool needsOwnBits(GenericOp op, Operation *sum) {
  if (llvm::none_of(findContractions(op), [&](const Contraction &own) {
        return own.sum == sum &&
               own.size.value_or(INT64_MAX) <= kMaxSmallContraction;
      }))
    return false;
  SetVector<Operation *> readers;
  getForwardSlice(op.getOperation(), &readers);
  return llvm::any_of(readers, decidesTies);
}

static void extractMatmuls(GenericOp op) {
  SweepBuilder sweep(op);
  // A sum over the rows of two matrices is a sweep over edges with no ends.
  if (op.getGraph() &&
      (getRequiredTraversal(op) != Traversal::Total || !sweep.edges ||
       !sweep.edges->count || op.hasArrayIn(Domain::Lookup) ||
       !llvm::hasSingleElement(sweep.body->getOps<ReduceOp>())))
    return;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  bool hasChanged = false;
  for (auto [nested, original] : llvm::zip(*sweep.body, *op.getBody())) {
    auto fold = dyn_cast<FoldOp>(nested);
    auto reduce = dyn_cast<ReduceOp>(nested);
    if (op.getGraph() ? reduce && reduce.getKind() == arith::AtomicRMWKind::addf
                      : fold && fold.getKind() == arith::AtomicRMWKind::addf)
      hasChanged |= !needsOwnBits(op, &original) &&
                    succeeded(extract(builder, sweep, &nested));
  }
  if (!hasChanged)
    return;
  sweep.edges.reset();
  sweep.removeDeadCode();
  if (Value product = findUnchangedInput(sweep))
    replaceTensor(builder, op.getResult(0), product);
  else
    sweep.build(builder);
  op.erase();
}

namespace {
struct ExtractMatmulsPass
    : ew::impl::ExtractMatmulsPassBase<ExtractMatmulsPass> {
  void runOnOperation() override {
    getOperation()->walk([](GenericOp op) {
      if (ew::getAssignedPlace(op).value_or(ew::kHost) != ew::kHost &&
          op.hasPureTensorSemantics() && !op.getSchedule())
        extractMatmuls(op);
    });
  }
};
} // namespace
