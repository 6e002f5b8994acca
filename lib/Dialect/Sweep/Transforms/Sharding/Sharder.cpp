//===- Sharder.cpp - Giving each op its rank's rows -----------------------===//

#include "Sharder.h"

#include "CarriedRows.h"
#include "ExchangeCut.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Runtime/Runtime.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

Sharder::Sharder(func::FuncOp function, ShardingAnalysis &analysis)
    : analysis(analysis), signature(survey(function), analysis) {}

/// Records what only the function for one process shows.
func::FuncOp Sharder::survey(func::FuncOp function) {
  llvm::MapVector<Value, SmallVector<Value>> gathered;
  function.walk([&](Operation *op) {
    if (auto sweep = dyn_cast<GenericOp>(op);
        sweep && Edges::of(sweep.getGraph())) {
      Edges edges = *Edges::of(sweep.getGraph());
      for (OpOperand &input : sweep.getInputsMutable())
        if (Domain domain = sweep.getDomain(input);
            domain == Domain::Source || domain == Domain::Destination)
          gathered[(domain == Domain::Source ? edges.source : edges.destination)
                       .indices]
              .push_back(input.get());
    } else if (isa<ReshapeOp, OffsetSizeAndStrideOpInterface>(op) &&
               analysis.get(op->getResult(0)) != EW_WHOLE) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      Value source = op->getOperand(isa<tensor::InsertSliceOp>(op));
      Value rows =
          buildExtent(b, hasCarriedRows(source) ? op->getResult(0) : source, 0);
      // An op holds it, so that it follows each replacement.
      wholeRows[op] = AddIOp::create(b, rows, ConstantIndexOp::create(b, 0));
    }
  });
  for (auto &[indices, values] : gathered)
    recomputed[indices] = findRecomputedValues(values, analysis);
  return function;
}

void Sharder::replace(ImplicitLocOpBuilder &b, Value old, Value replacement) {
  if (analysis.get(old) != EW_WHOLE)
    old.setType(withAnyRows(old.getType()));
  analysis.copy(old, replacement);
  if (replacement.getType() != old.getType()) {
    replacement = tensor::CastOp::create(b, old.getType(), replacement);
    analysis.copy(old, replacement);
  }
  originals[skipCasts(replacement)] = old;
  old.replaceAllUsesWith(replacement);
}

LogicalResult Sharder::rewrite(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto sweep = dyn_cast<GenericOp>(op))
    return sweep.getGraph() ? rewriteOverEdges(sweep) : rewriteDense(sweep);
  if (auto graph = dyn_cast<GraphOp>(op)) {
    Edges edges = *Edges::of(graph);
    bool hasBoth = edges.source && edges.destination;
    if (!edges.count)
      graphs[graph] = {localize(b, edges.source, hasBoth ? "src" : "index"),
                       localize(b, edges.destination, hasBoth ? "dst" : "ids")};
    return success();
  }
  if (auto bound = dyn_cast<IndexBoundOp>(op);
      bound && analysis.get(bound.getIndices()) != EW_WHOLE) {
    Value own =
        IndexCastOp::create(b, b.getI64Type(), b.clone(*op)->getResult(0));
    Value all = buildAllReduce(b, buildSplat(b, {}, own), AtomicRMWKind::maxs);
    bound.replaceAllUsesWith(
        IndexCastOp::create(b, b.getIndexType(),
                            tensor::ExtractOp::create(b, all, ValueRange()))
            .getResult());
    return success();
  }
  if (isControlFlow(op)) {
    for (const CarriedValue &carried : getCarriedValues(op))
      for (Value value : carried.receivers)
        if (analysis.get(value) != EW_WHOLE)
          value.setType(withAnyRows(value.getType()));
    return success();
  }
  if (op->getNumResults() == 1 && analysis.get(op->getResult(0)) != EW_WHOLE)
    return rewriteRows(op, analysis.get(op->getResult(0)));

  auto dim = dyn_cast<tensor::DimOp>(op);
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      (dim && dim.getConstantIndex().value_or(0) > 0) ||
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return analysis.get(operand) == EW_WHOLE;
      }))
    return success();
  return emitNotShardable(op)
         << "'" << op->getName()
         << "' needs all the nodes or edges of a tensor, or a single one";
}
