//===- EdgeRows.cpp - Which tensors have a row for each edge --------------===//

#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"

#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::sweep;

/// Stands for the edges of a sweep's graph, among the numbers of its axes.
constexpr int kEdgeAxis = kMaxAxes;

/// Returns each tensor that `op` reads or gives, with the axis of `op` that
/// picks its rows. Those at an end of the edges are left out.
static SmallVector<std::pair<Value, int>> getRowAxes(GenericOp op) {
  SmallVector<std::pair<Value, int>> axes;
  for (OpOperand &array : op.getArrays()) {
    Access access(op.getAccess(array));
    Value tensor =
        op.isDpsInit(&array) ? op.getTiedOpResult(&array) : array.get();
    if (access.domain == Domain::Edge)
      axes.emplace_back(tensor, kEdgeAxis);
    else if (!op.getGraph() && !access.axes.empty() && access.axes[0] != kUnit)
      axes.emplace_back(tensor, access.axes[0]);
  }
  return axes;
}

void EdgeRows::addNeighbours(Operation *op, Value tensor) {
  if (auto sweep = dyn_cast<GenericOp>(op)) {
    if (!sweep.hasPureTensorSemantics())
      return;
    SmallVector<std::pair<Value, int>> axes = getRowAxes(sweep);
    for (auto [own, axis] : axes)
      for (auto [other, otherAxis] : axes)
        if (own == tensor && otherAxis == axis)
          tensors.insert(other);
    return;
  }

  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  if (slice ? isZeroInteger(slice.getMixedOffsets().front())
            : isView(op) && keepsRows(op->getResult(0), op->getOperand(0)))
    for (Value other : llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (auto type = dyn_cast<TensorType>(other.getType());
          type && type.getRank() > 0)
        tensors.insert(other);
}

/// CSE may have made one such tensor serve edges and nodes alike.
static bool isMadeOfNothing(Operation *op) {
  auto sweep = dyn_cast<GenericOp>(op);
  return sweep ? !sweep.getGraph() && sweep.getInputs().empty()
               : isa<IotaOp, tensor::EmptyOp>(op);
}

EdgeRows::EdgeRows(Operation *root) {
  root->walk([&](GenericOp op) {
    std::optional<Edges> edges = Edges::of(op.getGraph());
    if (edges && (edges->source || edges->destination) &&
        op.hasPureTensorSemantics())
      tensors.insert_range(llvm::make_first_range(getRowAxes(op)));
  });
  for (size_t next = 0; next < tensors.size(); ++next) {
    Value tensor = tensors[next];
    if (Operation *definition = tensor.getDefiningOp()) {
      if (isMadeOfNothing(definition))
        continue;
      addNeighbours(definition, tensor);
    }
    for (Operation *user : tensor.getUsers())
      addNeighbours(user, tensor);
  }
}
