//===- Work.cpp - How much arithmetic a sweep does ------------------------===//

#include "edgewise/Dialect/Sweep/Analysis/Work.h"

#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Counting operations
//===----------------------------------------------------------------------===//

/// The elements of a tile of features: eight AVX2 vectors of f32.
constexpr double kTileSize = 64;

namespace {

/// Visits a body in the way that code generation does: on demand, and once for
/// each loop that a value is needed in.
class WorkCounter {
public:
  WorkCounter(GenericOp op, ArrayRef<double> extents,
              ArrayRef<Operation *> leftOut);

  Work count();

  /// If set, its loads are counted in place of the operations.
  Value loaded;

private:
  /// A pass over the edges, a row, or the loop of a fold in either.
  struct Loop {
    bool isInPass = true;
    Loop *outer = nullptr;
    /// The axis that this loop folds, and those of all the folds around it.
    unsigned axis = 0;
    AxisSet foldedAxes = {};
    DenseSet<Value> visited = {};
  };

  void visit(Value value, Loop *loop);
  /// Adds one operation for each time that `loop` evaluates `value`.
  void add(Value value, const Loop &loop, bool isPerEdge);

  GenericOp op;
  BodyAnalysis analysis;
  bool isGrouped;
  ArrayRef<double> extents;
  ArrayRef<Operation *> leftOut;
  /// Into how many tiles each free axis is cut.
  SmallVector<double> numTiles;
  Work work;
};

} // namespace

WorkCounter::WorkCounter(GenericOp op, ArrayRef<double> extents,
                         ArrayRef<Operation *> leftOut)
    : op(op), analysis(op),
      isGrouped(getRequiredTraversal(op) == Traversal::Grouped),
      extents(extents), leftOut(leftOut), numTiles(extents.size(), 1) {
  // A tile takes whole axes from the inside out, for as long as they fit.
  double room = kTileSize;
  for (unsigned axis : llvm::reverse(llvm::seq(op.getNumAxes()))) {
    if (!analysis.getFreeAxes()[axis])
      continue;
    numTiles[axis] = std::ceil(extents[axis] / room);
    room = std::max(std::floor(room / std::max(extents[axis], 1.0)), 1.0);
  }
}

void WorkCounter::add(Value value, const Loop &loop, bool isPerEdge) {
  if (loaded && value != loaded)
    return;
  AxisSet wholeAxes = analysis.getAxes(value) | loop.foldedAxes;
  double count = 1;
  for (auto [axis, extent] : llvm::enumerate(extents))
    count *= wholeAxes[axis] ? extent : numTiles[axis];
  // A grouped pass computes what is the same for all of a row's edges first.
  if (!loop.isInPass)
    work.perRow += count;
  else if (isPerEdge || !isGrouped)
    work.perEdge += count;
  else
    work.perReachedRow += count;
}

void WorkCounter::visit(Value value, Loop *loop) {
  // What does not vary along a fold's axis is computed before its loop.
  while (loop->outer && !analysis.getAxes(value)[loop->axis])
    loop = loop->outer;
  if (value == loaded && loop->visited.insert(value).second)
    return add(value, *loop, analysis.variesByEdge(value));
  Operation *definition = value.getDefiningOp();
  if (!definition || definition->getParentOp() != op ||
      definition->getNumOperands() == 0 || isa<ReduceOp>(definition) ||
      llvm::is_contained(leftOut, definition) ||
      !loop->visited.insert(value).second)
    return;

  bool isPerEdge = analysis.variesByEdge(value);
  if (auto fold = dyn_cast<FoldOp>(definition)) {
    Loop inner = {loop->isInPass, loop, fold.getAxis(),
                  AxisSet(loop->foldedAxes).set(fold.getAxis())};
    visit(fold.getValue(), &inner);
    return add(value, inner, isPerEdge);
  }
  for (Value operand : definition->getOperands())
    visit(operand, loop);
  if (!isa<CastOpInterface>(definition))
    add(value, *loop, isPerEdge);
}

Work WorkCounter::count() {
  Loop row = {/*isInPass=*/false};
  SmallVector<Loop> passes(analysis.getNumPasses());
  for (auto reduce : op.getBody()->getOps<ReduceOp>()) {
    if (llvm::is_contained(leftOut, reduce))
      continue;
    Loop &pass = passes[analysis.getNumPassesBefore(reduce) - 1];
    visit(reduce.getValue(), &pass);
    add(reduce, pass, /*isPerEdge=*/true);
    // Each row starts from the identity, whether or not it has edges.
    add(reduce, row, /*isPerEdge=*/false);
  }
  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), op.getYieldedValues()))
    visit(value, isPerEdge(op.getDomain(output))
                     ? &passes[analysis.getNumPassesBefore(value)]
                     : &row);
  return work;
}

Work sweep::countWork(GenericOp op, ArrayRef<double> extents,
                      ArrayRef<Operation *> leftOut) {
  return WorkCounter(op, extents, leftOut).count();
}

double sweep::countReadsPerElement(GenericOp op, unsigned number) {
  auto extents = llvm::map_to_vector(op.getExtents(), [](Value extent) {
    return static_cast<double>(std::max<int64_t>(
        getConstantIntValue(extent).value_or(kGuessedExtent), 1));
  });
  WorkCounter counter(op, extents, /*leftOut=*/{});
  counter.loaded = op.getBody()->getArgument(number);
  Work work = counter.count();
  double reads = work.perRow + work.perReachedRow + work.perEdge;
  AxisSet axes = BodyAnalysis(op).getAxes(counter.loaded);
  for (auto [axis, extent] : llvm::enumerate(extents))
    reads /= axes[axis] ? extent : 1;
  return reads;
}

int64_t sweep::estimateCodeSize(Block &body) {
  constexpr int64_t kPolynomialSize = 20;
  int64_t size = 0;
  for (Operation &op : body)
    size += isApproximated(&op) ? kPolynomialSize : 1;
  return size;
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

/// Returns how many points `axes` span, unless that is dynamic.
static std::optional<int64_t> getSize(GenericOp op, AxisSet axes) {
  std::optional<int64_t> size = 1;
  for (auto [axis, extent] : llvm::enumerate(op.getExtents())) {
    if (!axes[axis] || !size)
      continue;
    std::optional<int64_t> known = getConstantIntValue(extent);
    size = known ? llvm::checkedMul(*size, *known) : std::nullopt;
  }
  return size;
}

/// Returns whether each row has two matrices of its own that `sum` multiplies,
/// of which one is so thin that storing their elements would gain little.
static bool isThinProductOfRows(GenericOp op, const BodyAnalysis &analysis,
                                Operation *sum) {
  constexpr int64_t kMaxThinExtent = 16;
  auto fold = dyn_cast<FoldOp>(sum);
  ValueRange factors = sum->getOperand(0).getDefiningOp()->getOperands();
  if (!fold || !llvm::all_of(factors, [&](Value factor) {
        return op.getGraph()
                   ? analysis.variesByEdge(factor)
                   : (analysis.getAxes(factor) & analysis.getAxes(fold))[0];
      }))
    return false;
  AxisSet left = analysis.getAxes(factors[0]),
          right = analysis.getAxes(factors[1]);
  return llvm::any_of(
      std::array{left & ~right, right & ~left, AxisSet().set(fold.getAxis())},
      [&](AxisSet axes) {
        return getSize(op, axes).value_or(INT64_MAX) <= kMaxThinExtent;
      });
}

SmallVector<Contraction> sweep::findContractions(GenericOp op) {
  BodyAnalysis analysis(op);
  bool isTotal = getRequiredTraversal(op) == Traversal::Total;
  AxisSet properAxes;
  for (auto [axis, extent] : llvm::enumerate(op.getExtents()))
    properAxes[axis] = !isOneInteger(extent);
  // The first axis of a dense sweep counts its rows.
  AxisSet featureAxes = op.getGraph() ? properAxes : properAxes & ~AxisSet(1);

  SmallVector<Contraction> contractions;
  for (Operation &sum : *op.getBody()) {
    if (!isa<FoldOp>(sum) && !(isTotal && isa<ReduceOp>(sum)))
      continue;
    Operation *product = sum.getOperand(0).getDefiningOp();
    if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
      continue;

    Value left = product->getOperand(0), right = product->getOperand(1);
    auto hasOwnAxis = [&](Value factor, Value other) {
      return (analysis.getAxes(factor) & ~analysis.getAxes(other) & properAxes &
              analysis.getAxes(sum.getResult(0)))
                 .any() ||
             (analysis.variesByEdge(factor) && !analysis.variesByEdge(other) &&
              isa<FoldOp>(sum));
    };
    if (hasOwnAxis(left, right) && hasOwnAxis(right, left) &&
        !isThinProductOfRows(op, analysis, &sum))
      contractions.push_back(
          {&sum,
           getSize(op, analysis.getAxes(sum.getOperand(0)) & featureAxes)});
  }
  return contractions;
}
