//===- Analysis.cpp - Facts about a sweep's body --------------------------===//

#include "edgewise/Dialect/Sweep/Analysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

AxisSet sweep::getAxes(AccessAttr access) {
  AxisSet axes;
  for (AffineExpr result : access.getMap().getResults())
    if (auto axis = dyn_cast<AffineDimExpr>(result))
      axes.set(axis.getPosition());
  return axes;
}

AxisAnalysis::AxisAnalysis(GenericOp op) {
  op.walk<WalkOrder::PreOrder>([&](Block *block) {
    for (auto [argument, input] :
         llvm::zip_equal(block->getArguments(),
                         op.getArgumentInputs(block != op.getBody())))
      axes[argument] = sweep::getAxes(op.getAccess(*input));
  });
  op.getBody()->walk([&](Operation *nested) {
    if (auto edges = dyn_cast<EdgesOp>(nested)) {
      for (OpResult result : edges.getResults())
        axes.insert({result, getAxes(edges.getMessage(result))});
      return;
    }
    AxisSet joined;
    for (Value operand : nested->getOperands())
      joined |= getAxes(operand);
    for (Value result : nested->getResults())
      axes[result] = joined;
  });
}

SmallVector<OpResult> sweep::getReductions(GenericOp op) {
  SmallVector<OpResult> reductions;
  for (auto edges : op.getBody()->getOps<EdgesOp>())
    for (OpResult result : edges.getResults())
      if (edges.getReducer(result) != Reducer::Keep)
        reductions.push_back(result);
  return reductions;
}

/// Each edge must be computable on its own.
static bool supportsEdgeTraversal(GenericOp op) {
  return getReductions(op).empty() &&
         op.getBody()->getOps<DegreeOp>().empty() &&
         llvm::all_of(op.getOutputsMutable(), [&](OpOperand &output) {
           return op.getAccess(output).getDomain() == Domain::Edge;
         });
}

/// The only output must be able to hold the only accumulator, and messages
/// cannot use the degree, which is not known until all edges are seen.
static bool supportsDirectTraversal(GenericOp op) {
  auto sweeps = op.getBody()->getOps<EdgesOp>();
  if (!llvm::hasSingleElement(sweeps) || op.getOutputs().size() != 1)
    return false;
  EdgesOp edges = *sweeps.begin();
  OpOperand &output = op.getOutputsMutable()[0];
  AxisSet outputAxes = getAxes(op.getAccess(output));
  return edges.getNumResults() == 1 &&
         edges.getType(0) == getElementTypeOrSelf(output.get()) &&
         outputAxes.count() == op.getNumAxes() &&
         AxisAnalysis(op).getAxes(edges.getResult(0)) == outputAxes &&
         llvm::none_of(op.getBody()->getOps<DegreeOp>(), [&](DegreeOp degree) {
           return degree->isBeforeInBlock(edges);
         });
}

bool sweep::supportsTraversal(GenericOp op, Traversal traversal) {
  switch (traversal) {
  case Traversal::Edges:
    return supportsEdgeTraversal(op);
  case Traversal::Grouped:
    return true;
  case Traversal::Direct:
    return supportsDirectTraversal(op);
  }
  llvm_unreachable("unknown traversal");
}
