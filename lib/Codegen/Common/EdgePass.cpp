//===- EdgePass.cpp - One pass of a sweep over some edges -----------------===//

#include "EdgePass.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

SmallVector<ReduceOp> codegen::getReductions(Kernel &kernel, unsigned pass) {
  return llvm::filter_to_vector(
      kernel.getOp().getBody()->getOps<ReduceOp>(), [&](ReduceOp reduce) {
        return kernel.getSpace().getAnalysis().getNumPassesBefore(reduce) ==
               pass + 1;
      });
}

void codegen::loadPassesBefore(BodyEmitter &row, unsigned pass,
                               const States &states, Value number) {
  for (unsigned earlier : llvm::seq(pass))
    for (ReduceOp reduce : getReductions(row.getKernel(), earlier))
      row.bind(reduce, row.getTile().load(states.at(reduce), number));
}

void codegen::storePass(BodyEmitter &row, unsigned pass, const States &states,
                        Value number) {
  for (ReduceOp reduce : getReductions(row.getKernel(), pass))
    row.getTile().store(row.get(reduce), states.at(reduce), number);
}

TileValue codegen::combineParts(Kernel &kernel, const Tile &tile,
                                ReduceOp reduce, const States &states,
                                Value begin, Value end) {
  LoopBuilder &b = kernel.getBuilder();
  const BufferView &array = states.at(reduce);
  TileValue total = tile.load(array, begin);
  buildReducingLoop(b, b.add(begin, 1), end, 1, total, [&](Value part) {
    combine(b, reduce.getKind(), total, tile.load(array, part));
  });
  return total;
}

void codegen::storeRow(BodyEmitter &row, bool mayStream) {
  GenericOp op = row.getKernel().getOp();
  for (OpOperand &output : op.getOutputsMutable())
    if (!isPerEdge(op.getDomain(output)))
      row.store(output, mayStream);
}

EdgePass::EdgePass(BodyEmitter &row, unsigned pass)
    : row(row), reductions(getReductions(row.getKernel(), pass)) {
  Kernel &kernel = row.getKernel();
  for (ReduceOp reduce : reductions) {
    totals.push_back(buildIdentity(kernel, row.getTile(), reduce));
    roots.push_back(reduce.getValue());
  }
  GenericOp op = kernel.getOp();
  for (auto [output, value] :
       llvm::zip(op.getOutputsMutable(), op.getYieldedValues())) {
    if (isPerEdge(op.getDomain(output)) &&
        kernel.getSpace().getAnalysis().getNumPassesBefore(value) == pass) {
      outputs.push_back(&output);
      roots.push_back(value);
    }
  }
}

void EdgePass::visit(BodyEmitter &edge,
                     MutableArrayRef<TileValue> accumulators) {
  for (auto [reduce, total] : llvm::zip_equal(reductions, accumulators))
    accumulate(edge, reduce, total);
  for (OpOperand *output : outputs)
    edge.store(*output);
}

void EdgePass::build(Value begin, Value end,
                     function_ref<void(Visitor)> buildLoop) {
  // An input that only edges read need not have the rows that none reaches.
  GenericOp op = row.getKernel().getOp();
  bool needsEdge = llvm::any_of(op.getInputsMutable(), [&](OpOperand &input) {
    return op.getDomain(input) == Domain::Destination;
  });
  build(begin, end, needsEdge, [&](const BodyEmitter &invariant) {
    buildLoop([&](EdgeIndices position) {
      BodyEmitter edge(invariant, position);
      visit(edge, totals);
    });
  });
}

void EdgePass::build(Value begin, Value end, bool needsEdge,
                     function_ref<void(const BodyEmitter &)> buildLoop) {
  Kernel &kernel = row.getKernel();
  auto buildAll = [&](Value) {
    BodyEmitter invariant(row, row.getPosition());
    invariant.hoist(roots, [&](Value value) {
      return !kernel.getSpace().getAnalysis().variesByEdge(value);
    });
    buildLoop(invariant);
  };

  LoopBuilder &b = kernel.getBuilder();
  if (needsEdge)
    buildReducingLoop(b, begin, b.min(b.add(begin, 1), end), 1, totals,
                      buildAll);
  else
    buildAll(begin);
  for (auto [reduce, total] : llvm::zip_equal(reductions, totals))
    row.bind(reduce, total);
}
