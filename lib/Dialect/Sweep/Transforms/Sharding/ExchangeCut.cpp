//===- ExchangeCut.cpp - The cheapest values to exchange ------------------===//
//
// A minimum cut between the values that are needed and those that cannot be
// computed row by row. Of equal cuts it takes the one that recomputes least.
//
//===----------------------------------------------------------------------===//

#include "ExchangeCut.h"

#include "edgewise/Runtime/Runtime.h"
#include "edgewise/Support/MinCut.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static double estimateRowBytes(Value tensor) {
  auto type = cast<ShapedType>(skipCasts(tensor).getType());
  auto bytes = static_cast<double>(getElementBytes(type));
  for (int64_t extent : type.getShape().drop_front())
    bytes *= static_cast<double>(ShapedType::isDynamic(extent) ? kGuessedExtent
                                                               : extent);
  return bytes;
}

/// An iota would need the numbers of the visible rows.
static bool isRowByRow(Operation *op) {
  auto sweep = dyn_cast_if_present<GenericOp>(op);
  if (!sweep)
    return isView(op);
  return !sweep.getGraph() && llvm::none_of(sweep.getInputs(), [](Value input) {
    return input.getDefiningOp<IotaOp>();
  });
}

DenseSet<Value> sweep::findRecomputedValues(ArrayRef<Value> values,
                                            const ShardingAnalysis &analysis) {
  // A value is needed if its first vertex is with the source, and is computed
  // if its second is too.
  FlowNetwork network;
  llvm::MapVector<Value, std::pair<unsigned, unsigned>> vertices;
  auto need = [&](unsigned by, Value value) {
    if (!vertices.contains(value)) {
      unsigned needed = network.addVertex(), computed = network.addVertex();
      network.addArc(needed, computed, estimateRowBytes(value));
      vertices[value] = {needed, computed};
    }
    network.addArc(by, vertices[value].first, FlowNetwork::kUnlimited);
  };
  for (Value value : values)
    need(FlowNetwork::kSource, value);
  for (size_t next = 0; next < vertices.size(); ++next) {
    auto [value, own] = vertices.begin()[next];
    Operation *op = value.getDefiningOp();
    if (!isRowByRow(op)) {
      network.addArc(own.second, FlowNetwork::kSink, FlowNetwork::kUnlimited);
      continue;
    }
    for (Value operand : op->getOperands())
      if (analysis.get(operand) != EW_WHOLE &&
          !operand.getDefiningOp<tensor::EmptyOp>())
        need(own.second, operand);
  }

  network.cut();
  DenseSet<Value> recomputed;
  for (auto [value, own] : vertices)
    if (network.isWithSource(own.second))
      recomputed.insert(value);
  return recomputed;
}
