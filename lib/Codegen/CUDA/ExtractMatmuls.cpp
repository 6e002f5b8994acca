//===- ExtractMatmuls.cpp - Leaves a GPU's matrix products to cuBLAS ------===//

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"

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
static std::optional<Matrix> findMatrix(const Draft &draft, Value factor,
                                        Operation *sum) {
  if (auto widening = factor.getDefiningOp<arith::ExtFOp>();
      widening && factor.getType().isF32())
    factor = widening.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != draft.body.get())
    return std::nullopt;
  const auto &[tensor, access] = draft.inputs[argument.getArgNumber()];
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

/// Makes `draft` read `sum` from a matmul, if it is one.
static LogicalResult extract(ImplicitLocOpBuilder &builder, Draft &draft,
                             Operation *sum) {
  auto product = sum->getOperand(0).getDefiningOp<arith::MulFOp>();
  if (!product)
    return failure();
  std::optional<Matrix> left = findMatrix(draft, product.getLhs(), sum);
  std::optional<Matrix> right = findMatrix(draft, product.getRhs(), sum);
  if (!left || !right || left->axis == right->axis ||
      getElementTypeOrSelf(left->tensor) != getElementTypeOrSelf(right->tensor))
    return failure();
  if (left->axis > right->axis)
    std::swap(left, right);

  Value init = buildEmpty(
      builder, {draft.extents[left->axis], draft.extents[right->axis]},
      product.getType());
  auto matmul = MatmulOp::create(builder, init.getType(), left->tensor,
                                 !left->isDepthLast, right->tensor,
                                 right->isDepthLast, init);
  ew::assignPlace(matmul, draft.place);
  Value element = draft.read(matmul.getResult(),
                             {Domain::Uniform, {left->axis, right->axis}});
  for (Draft::Output &output : draft.outputs)
    if (output.value.getDefiningOp() == sum)
      output.value = element;
  sum->replaceAllUsesWith(ValueRange(element));
  return success();
}

/// Returns the input that is all that `draft` yields, or that plus 0.
static Value findUnchangedInput(Draft &draft) {
  Value value = draft.outputs[0].value;
  if (auto sum = value.getDefiningOp<arith::AddFOp>();
      sum && matchPattern(sum.getRhs(), m_AnyZeroFloat()))
    value = sum.getLhs();
  if (draft.outputs.size() != 1 || draft.inputs.size() != 1 ||
      value != draft.body->getArgument(0) ||
      draft.inputs[0].access != draft.outputs[0].access)
    return nullptr;
  return draft.inputs[0].tensor;
}

static void extractMatmuls(GenericOp op) {
  Draft draft(op);
  // A sum over the rows of two matrices is a sweep over edges with no ends.
  if (op.getGraph() &&
      (getRequiredTraversal(op) != Traversal::Total || !draft.edges ||
       !draft.edges->count ||
       !llvm::hasSingleElement(draft.body->getOps<ReduceOp>())))
    return;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  bool hasChanged = false;
  for (Operation &nested : *draft.body) {
    auto fold = dyn_cast<FoldOp>(nested);
    auto reduce = dyn_cast<ReduceOp>(nested);
    if (op.getGraph() ? reduce && reduce.getKind() == arith::AtomicRMWKind::addf
                      : fold && fold.getKind() == arith::AtomicRMWKind::addf)
      hasChanged |= succeeded(extract(builder, draft, &nested));
  }
  if (!hasChanged)
    return;
  draft.edges.reset();
  draft.removeDeadCode();
  if (Value product = findUnchangedInput(draft))
    replaceTensor(builder, op.getResult(0), product);
  else
    draft.build(builder);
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
