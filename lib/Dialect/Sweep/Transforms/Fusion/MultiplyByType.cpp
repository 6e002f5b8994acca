//===- MultiplyByType.cpp - Matrices that an index picks ------------------===//
//
// A product with a matrix that each edge's type picks would, once fused, stream
// a whole matrix for each edge. So it becomes a sweep whose destinations are
// the types:
//
//   %matrices = sweep.generic %byType ins(%w at source) outs(... at edge)
//   %y = sweep.generic ins(%x, %matrices) { mulf, fold }
//
// becomes
//
//   %toType = sweep.graph to %type in %numTypes
//   %y = sweep.generic %toType ins(%x at edge, %w at destination) {
//     mulf, fold
//   }
//
// That is a contraction, so its factor and its result are stored, and on a CPU
// `--sweep-form-tiles` runs it as one matmul for each type.
//
//===----------------------------------------------------------------------===//

#include "FusionAnalysis.h"
#include "FusionRules.h"
#include "FusionUtils.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::sweep;

/// Smaller matrices are looked up for each edge, which stores no messages.
constexpr int64_t kMinMatrixBytes = 4096;

/// Returns whether `op` is a sum of the products of its two inputs.
static bool isSumOfProducts(GenericOp op) {
  return op.getInputs().size() == 2 && op.getNumResults() == 1 &&
         op.getYieldedValues().front().getDefiningOp<FoldOp>() &&
         llvm::hasSingleElement(op.getBody()->getOps<FoldOp>()) &&
         llvm::hasSingleElement(op.getBody()->getOps<arith::MulFOp>()) &&
         llvm::all_of(*op.getBody(), llvm::IsaPred<arith::ExtFOp, arith::MulFOp,
                                                   FoldOp, sweep::YieldOp>);
}

/// Returns the gather that gives `matrices`, which may be converted on the
/// edges, as they are under autocast.
static std::optional<Gather> matchMatrices(Value matrices) {
  std::optional<Map> map = Map::match<arith::TruncFOp>(matrices);
  if (map && map->getWholeInput(0))
    matrices = map->getWholeInput(0);
  return getRowBytes(matrices).value_or(0) >= kMinMatrixBytes
             ? Gather::match(matrices)
             : std::nullopt;
}

/// Returns a table of the matrices that `input` reads, with its axes in the
/// order in which a matmul reads them.
static SweepBuilder::Input buildTable(ImplicitLocOpBuilder &builder,
                                      const SweepBuilder &sweep,
                                      const SweepBuilder::Input &input,
                                      Value nodes) {
  // Free axes come first, and vectors run along the last of them.
  SmallVector<int> order = input.access.axes;
  int last = static_cast<int>(sweep.getFreeAxes().count()) - 1;
  llvm::erase(order, last);
  order.push_back(last);
  Type element = getElementTypeOrSelf(input.tensor);
  if (order == input.access.axes && getElementTypeOrSelf(nodes) == element)
    return {skipCasts(nodes), input.access};

  SweepBuilder copy(ew::getOriginLocation(builder.getLoc(), kTranspositionName),
                    sweep.extents);
  copy.place = sweep.place;
  copy.extents[0] = buildExtent(builder, nodes, 0);
  copy.outputs = {{convertElement(copy.bodyBuilder,
                                  copy.addInput(nodes, input.access), element),
                   {Domain::Uniform, order}}};
  copy.keepAxes(order);
  return {copy.build(builder).getResult(0), {Domain::Uniform, order}};
}

GenericOp sweep::multiplyByType(GenericOp op) {
  if (op.getGraph() || !isSumOfProducts(op))
    return nullptr;
  SweepBuilder sweep(op);
  for (auto [number, input] : llvm::enumerate(sweep.inputs)) {
    std::optional<Gather> gather = matchMatrices(input.tensor);
    AxisSet own = input.access.getAxisSet(), free = sweep.getFreeAxes();
    if (!gather || sweep.inputs.size() != 2 || input.access.stretch.any() ||
        llvm::is_contained(input.access.axes, kUnit) ||
        input.access.axes[0] != 0 || !free[0] || !own[free.count() - 1] ||
        sweep.inputs[1 - number].access.getAxisSet()[free.count() - 1])
      continue;

    ImplicitLocOpBuilder builder(op.getLoc(), op);
    input = buildTable(builder, sweep, input, gather->nodes);
    if (failed(convertToEdgeSweep(sweep, 0, Domain::Edge,
                                  {.destination = gather->getEnd()})))
      return nullptr;
    input.access.domain = Domain::Destination;
    (*sweep.body->getOps<FoldOp>().begin()).setTree(false);
    return replaceWithSweep(op, sweep);
  }
  return nullptr;
}
