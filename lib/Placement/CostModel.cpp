//===- CostModel.cpp - How long kernels and transfers take ----------------===//

#include "CostModel.h"

#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "edgewise/Dialect/Sweep/Utils/SweepBuilder.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

namespace {
/// Rates are for each nanosecond, and for one core or multiprocessor.
struct Rates {
  double launch;
  double operations;
  double bytes;
  double groupingLaunch;
  double groupedEdges;
};

struct Load {
  double operations = 0;
  /// The bytes read and written, each as often as that happens.
  double traffic = 0;
  /// The same, each counted once.
  double footprint = 0;
};
} // namespace

constexpr Rates kCore = {1'000, 32, 8, 1'000, 0.125};
constexpr Rates kMultiProcessor = {10'000, 64, 14, 100'000, 0.02};
/// More cores than this get no more out of main memory.
constexpr double kMaxCoresOnMemory = 8;
/// A CPU's kernel that touches no more than this runs that many times faster.
constexpr double kCacheBytes = 16 << 20, kCacheGain = 4;
constexpr double kTransferLatency = 10'000, kTransferRate = 16;
/// Keeps sums finite, whatever sizes a program claims.
constexpr double kForever = 1e30;

double ew::countOperations(GenericOp op, const SizeEstimates &sizes) {
  Work work =
      countWork(op, llvm::map_to_vector(op.getExtents(), [&](Value extent) {
                  return sizes.get(extent);
                }));
  std::optional<Edges> edges = Edges::of(op.getGraph());
  double numRows = getRequiredTraversal(op) == Traversal::Grouped && edges &&
                           edges->destination
                       ? sizes.get(edges->destination.bound)
                       : 1;
  double numEdges = op.getGraph() ? sizes.getNumEdges(op.getGraph()) : 0;
  return work.perEdge * numEdges +
         work.perReachedRow * std::min(numRows, numEdges) +
         work.perRow * numRows;
}

static Load measure(GenericOp op, const SizeEstimates &sizes) {
  double numEdges = op.getGraph() ? sizes.getNumEdges(op.getGraph()) : 0;
  Load load = {countOperations(op, sizes), numEdges * sizeof(uint32_t),
               numEdges * sizeof(uint32_t)};
  for (OpOperand &array : op.getArrays()) {
    if (array.get().getDefiningOp<IotaOp>())
      continue;
    double bytes = sizes.getBytes(array.get());
    load.footprint += bytes;
    if (op.getDomain(array) == Domain::Source ||
        op.getDomain(array) == Domain::Lookup)
      bytes *= numEdges / std::max(sizes.getExtent(array.get(), 0), 1.0);
    load.traffic += bytes;
  }
  return load;
}

static Load measure(Operation *op, const SizeEstimates &sizes) {
  if (auto generic = dyn_cast<GenericOp>(op))
    return measure(generic, sizes);
  double bytes = 0;
  if (isa<tensor::ExtractSliceOp>(op))
    bytes = 2 * sizes.getBytes(op->getResult(0));
  else if (isa<tensor::InsertSliceOp>(op))
    bytes = 2 * sizes.getBytes(op->getOperand(0));
  else if (isa<IndexBoundOp>(op))
    bytes = sizes.getBytes(op->getOperand(0));
  else if (isa<CheckOp>(op))
    bytes = 2 * sizeof(int64_t) * sizes.getNumEdges(op->getOperand(0));
  return {0, bytes, bytes};
}

double CostModel::getFrequency(Value value) const {
  auto bound = value.getDefiningOp<IndexBoundOp>();
  if (isStatic(bound ? bound.getIndices() : value))
    return 1 / static_cast<double>(machine.getNumCalls());
  return sizes.getFrequency(value.getParentBlock());
}

/// Returns `time` times `frequency`, as a finite number.
static double repeat(double time, double frequency) {
  return std::fmin(time * frequency, kForever);
}

double CostModel::getKernelTime(Operation *op, Place place) const {
  Load load = measure(op, sizes);
  const Rates &rates = place == kHost ? kCore : kMultiProcessor;
  auto units = static_cast<double>(place == kHost
                                       ? machine.getNumCores()
                                       : machine.getNumMultiProcessors(place));
  double bandwidth = rates.bytes * units;
  if (place == kHost)
    bandwidth = load.footprint <= kCacheBytes
                    ? kCacheGain * bandwidth
                    : rates.bytes * std::min(units, kMaxCoresOnMemory);
  return repeat(
      rates.launch + std::max(load.traffic / bandwidth,
                              load.operations / (rates.operations * units)),
      getFrequency(op->getNumResults() ? op->getResult(0) : op->getOperand(0)));
}

double CostModel::getTransferTime(Value tensor) const {
  return repeat(kTransferLatency + sizes.getBytes(tensor) / kTransferRate,
                getFrequency(tensor));
}

double CostModel::getGroupingTime(Value graph, Place place) const {
  const Rates &rates = place == kHost ? kCore : kMultiProcessor;
  double units =
      place == kHost
          ? std::min<double>(machine.getNumCores(), kMaxCoresOnMemory)
          : static_cast<double>(machine.getNumMultiProcessors(place));
  return repeat(rates.groupingLaunch +
                    sizes.getNumEdges(graph) / (rates.groupedEdges * units),
                getFrequency(graph));
}
