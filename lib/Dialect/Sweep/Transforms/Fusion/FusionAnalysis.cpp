//===- FusionAnalysis.cpp - What the rules of fusion ask ------------------===//

#include "FusionAnalysis.h"

#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

bool sweep::isFusable(GenericOp op) {
  return op.hasPureTensorSemantics() && !op.getSchedule() && !op.isInTile() &&
         (!op.getGraph() || Edges::of(op.getGraph()));
}

bool sweep::isLive(Operation *op) {
  SetVector<Operation *> reached;
  reached.insert(op);
  // Depth first, since a live op's first user usually leads to the end.
  for (SmallVector<Operation *> open = {op}; !open.empty();) {
    op = open.pop_back_val();
    if (!isa<GenericOp>(op) && !isView(op))
      return true;
    for (Operation *user : op->getUsers())
      if (reached.insert(user))
        open.push_back(user);
  }
  return false;
}

bool sweep::isGrouped(GenericOp op) {
  return getRequiredTraversal(op) == Traversal::Grouped &&
         Edges::of(op.getGraph());
}

bool sweep::hasFolds(GenericOp op) {
  return !op.getBody()->getOps<FoldOp>().empty();
}

bool sweep::isTrivial(GenericOp op) {
  return !op.getGraph() && llvm::all_of(*op.getBody(), [](Operation &nested) {
    return isa<arith::ConstantOp, arith::ExtFOp, arith::ExtSIOp, YieldOp>(
        nested);
  });
}

bool sweep::isCastOfArgument(GenericOp op) {
  constexpr size_t kMaxCastOps = 24;
  return !op.getGraph() && op.getInputs().size() == 1 &&
         !findProducer(op.getInputs()[0]) &&
         getElementTypeOrSelf(op.getInputs()[0]) !=
             getElementTypeOrSelf(op.getResult(0)) &&
         op.getBody()->getOperations().size() <= kMaxCastOps &&
         llvm::all_of(*op.getBody(), [](Operation &nested) {
           return isa<arith::ArithDialect>(nested.getDialect()) ||
                  isa<math::AbsFOp, YieldOp>(nested);
         });
}

SetVector<Operation *> sweep::getReaders(Value result) {
  SetVector<Operation *> readers;
  for (Operation *user : result.getUsers()) {
    if (isView(user))
      readers.insert_range(getReaders(user->getResult(0)));
    else if (isLive(user))
      readers.insert(user);
  }
  return readers;
}

/// Lives only while `--sweep-fuse` runs.
constexpr StringLiteral kPerEdgeAttrName = "sweep.per_edge";

void sweep::cacheRowsPerEdge(Operation *root) {
  EdgeRows edgeRows(root);
  root->walk([&](GenericOp op) {
    if (!op.getGraph() && op.getNumResults() == 1)
      op->setDiscardableAttr(
          kPerEdgeAttrName,
          BoolAttr::get(op.getContext(), (edgeRows.contains(op.getResult(0)) &&
                                          !op.getInputs().empty()) ||
                                             hasRowPerEdge(op.getResult(0))));
  });
}

void sweep::forgetRowsPerEdge(Operation *root) {
  root->walk([](GenericOp op) { op->removeDiscardableAttr(kPerEdgeAttrName); });
}

bool sweep::hasRowPerEdge(Value tensor) {
  SetVector<Value> reached;
  reached.insert(tensor);
  for (size_t next = 0; next < reached.size(); ++next) {
    // Slices and concatenations are stored, but their readers are on edges too.
    if (Operation *slice = skipCasts(reached[next]).getDefiningOp();
        isa_and_nonnull<tensor::ExtractSliceOp, tensor::InsertSliceOp>(slice))
      reached.insert_range(slice->getOperands().take_front(
          isa<tensor::InsertSliceOp>(slice) ? 2 : 1));
    OpResult result = findProducer(reached[next]);
    if (!result)
      continue;
    auto op = cast<GenericOp>(result.getOwner());
    if (auto known = op->getAttrOfType<BoolAttr>(kPerEdgeAttrName)) {
      if (known.getValue())
        return true;
      continue;
    }
    Access output(op.getAccess(*op.getTiedOpOperand(result)));
    if (output.domain == Domain::Edge && op.getGraph().getDefiningOp<GraphOp>())
      return true;
    if (op.getGraph() || output.axes.empty())
      continue;
    for (OpOperand &input : op.getInputsMutable()) {
      Access access(op.getAccess(input));
      if (!access.axes.empty() && access.axes[0] == output.axes[0])
        reached.insert(input.get());
    }
  }
  return false;
}
