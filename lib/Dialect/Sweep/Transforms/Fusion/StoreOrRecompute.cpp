//===- StoreOrRecompute.cpp - Which per-edge values are stored ------------===//

#include "StoreOrRecompute.h"

#include "FusionAnalysis.h"
#include "edgewise/Dialect/Sweep/Analysis/EdgeRows.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::sweep;

/// A contraction computes its factors one element at a time. Up to this size
/// that is harmless, unless they come from another contraction.
constexpr int64_t kMaxTinyContraction = 64;

/// Lives only while `--sweep-fuse` runs.
constexpr StringLiteral kStoredAttrName = "sweep.stored";

Refusal sweep::getReasonToStore(GenericOp op) {
  auto reason = op->getAttrOfType<StringAttr>(kStoredAttrName);
  return reason ? reason.getValue() : "";
}

void sweep::setReasonToStore(GenericOp op, Refusal reason) {
  if (reason.empty())
    op->removeDiscardableAttr(kStoredAttrName);
  else
    op->setDiscardableAttr(kStoredAttrName,
                           StringAttr::get(op.getContext(), reason));
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

/// Returns the sums of the contractions in `op` that are larger than `size`.
static SmallVector<Operation *> findSums(GenericOp op, int64_t size) {
  SmallVector<Operation *> sums;
  for (const Contraction &contraction : findContractions(op))
    if (contraction.size.value_or(INT64_MAX) > size)
      sums.push_back(contraction.sum);
  return sums;
}

/// Returns the values of the body that go into the factors of those sums.
static SetVector<Value> getFactorSlice(GenericOp op, int64_t size) {
  SetVector<Value> slice;
  for (Operation *sum : findSums(op, size))
    slice.insert(sum->getOperand(0));
  for (size_t next = 0; next < slice.size(); ++next)
    if (Operation *definition = slice[next].getDefiningOp();
        definition && definition->getParentOp() == op)
      slice.insert_range(definition->getOperands());
  return slice;
}

static bool feedsContraction(GenericOp op, OpOperand &input, int64_t size) {
  return getFactorSlice(op, size).contains(
      op.getBody()->getArgument(op.getArrayNumber(input)));
}

bool sweep::hasLargeContraction(GenericOp op) {
  return !findSums(op, kMaxSmallContraction).empty();
}

bool sweep::isMatmul(GenericOp op) {
  return !op.getGraph() && hasLargeContraction(op);
}

bool sweep::isMatmulByType(GenericOp op) {
  std::optional<Edges> edges = Edges::of(op.getGraph());
  return edges && edges->destination && !edges->source &&
         getRequiredTraversal(op) == Traversal::Edges &&
         op.getNumAxes() < kMaxAxes && !op.hasArrayIn(Domain::Lookup) &&
         hasLargeContraction(op);
}

bool sweep::feedsLargeContraction(GenericOp op,
                                  const SweepBuilder::Input &input) {
  return llvm::any_of(op.getInputsMutable(), [&](OpOperand &own) {
    return skipCasts(own.get()) == input.tensor &&
           Access(op.getAccess(own)) == input.access &&
           feedsContraction(op, own, kMaxSmallContraction);
  });
}

/// Returns the sweep that would be copied to recompute `tensor`, or null.
static GenericOp findRecomputedProducer(Value tensor) {
  OpResult result = findProducer(tensor);
  if (!result || !hasRowPerEdge(result))
    return nullptr;
  auto op = cast<GenericOp>(result.getOwner());
  return !getReasonToStore(op).empty() || hasLargeContraction(op) ? nullptr
                                                                  : op;
}

/// Returns the sweeps that fusion would copy in order to recompute the per-edge
/// results of `op`, starting with `op`.
static SetVector<Operation *> getRecomputedSlice(GenericOp op) {
  SetVector<Operation *> slice;
  slice.insert(op);
  for (size_t next = 0; next < slice.size(); ++next)
    for (Value input : cast<GenericOp>(slice[next]).getInputs())
      if (GenericOp producer = findRecomputedProducer(input))
        slice.insert(producer);
  return slice;
}

/// Returns whether `op` is much faster on vectors than on single elements.
static bool needsVectors(Operation *op) {
  return llvm::any_of(*cast<GenericOp>(op).getBody(), [](Operation &nested) {
    return isa<FoldOp, arith::DivFOp>(nested) ||
           isa<math::MathDialect>(nested.getDialect());
  });
}

static bool hasContraction(Operation *op) {
  return !findContractions(cast<GenericOp>(op)).empty();
}

/// Looks through copies, which are never stored.
static bool hasSeveralReaders(Value result) {
  SetVector<Operation *> readers = getReaders(result);
  if (readers.size() != 1)
    return !readers.empty();
  auto copy = dyn_cast<GenericOp>(readers.front());
  return copy && isTrivial(copy) && hasSeveralReaders(copy.getResult(0));
}

/// Returns whether recomputing `op` for each of its readers would read a stored
/// per-edge tensor anyway, and either read more than its result or do more than
/// a few additions.
static bool isCheaperToStore(GenericOp op) {
  if (op.getNumResults() != 1 || !findRecomputedProducer(op.getResult(0)) ||
      isTrivial(op) || !hasSeveralReaders(op.getResult(0)))
    return false;
  SetVector<Operation *> slice = getRecomputedSlice(op);
  SetVector<Value> wide;
  bool readsStored = false;
  for (Operation *recomputed : slice) {
    auto sweep = cast<GenericOp>(recomputed);
    for (OpOperand &input : sweep.getInputsMutable()) {
      Access access(sweep.getAccess(input));
      bool hasRows = sweep.getGraph()
                         ? access.domain != Domain::Uniform
                         : !access.axes.empty() && access.axes[0] == 0;
      if (!hasRows || !isWide(input.get()) ||
          findRecomputedProducer(input.get()))
        continue;
      wide.insert(input.get());
      readsStored |= findProducer(input.get()) && hasRowPerEdge(input.get());
    }
  }
  return readsStored && (wide.size() > 1 || llvm::any_of(slice, needsVectors));
}

void sweep::storeSharedValues(func::FuncOp function) {
  // In the program's order, so that storing one value makes later ones cheaper.
  function.walk([](GenericOp op) {
    if (isFusable(op) && isCheaperToStore(op))
      setReasonToStore(op, "several kernels read it, and it comes from a "
                           "tensor that is stored already");
  });
}

constexpr Refusal kRecomputable =
    "it stays a kernel of its own, which other tiles can run again";

void sweep::keepStoredValuesRecomputable(func::FuncOp function) {
  function.walk([](GenericOp op) {
    if (!getReasonToStore(op).empty() && isWide(op.getResult(0)))
      setReasonToStore(op, kRecomputable);
  });
}

Refusal sweep::getReasonToStayApart(GenericOp op) {
  if (isMatmulByType(op))
    return "a matmul for each type needs tiles of its own";
  return getReasonToStore(op) == kRecomputable ? kRecomputable : "";
}

void sweep::storeFactors(func::FuncOp function) {
  function.walk([](GenericOp op) {
    for (OpOperand &input : op.getInputsMutable()) {
      // A mere copy is looked through. Gathering rows again is faster than
      // reading them from a copy for each edge.
      GenericOp producer = findRecomputedProducer(input.get());
      while (producer && producer.getBody()->without_terminator().empty())
        producer = producer.getInputs().size() == 1
                       ? findRecomputedProducer(producer.getInputs().front())
                       : nullptr;
      if (!producer)
        continue;
      SetVector<Operation *> slice = getRecomputedSlice(producer);
      if (feedsContraction(op, input, kMaxSmallContraction) ||
          (!op.getGraph() && feedsContraction(op, input, kMaxTinyContraction) &&
           llvm::any_of(slice, needsVectors)) ||
          (feedsContraction(op, input, /*size=*/0) &&
           llvm::any_of(slice, hasContraction)))
        setReasonToStore(producer, "a matmul needs it in memory");
    }
  });
}

//===----------------------------------------------------------------------===//
// The work for each edge
//===----------------------------------------------------------------------===//

/// Returns whether `op` has a graph with indices. One that only has a number of
/// edges may stand for any rows.
static bool followsEdges(GenericOp op) {
  std::optional<Edges> edges = Edges::of(op.getGraph());
  return edges && (edges->source || edges->destination);
}

/// Returns whether the rows of `array` are the edges of `op` or, in a dense
/// sweep, lie along its first axis.
static bool hasRowsOfSweep(GenericOp op, OpOperand &array) {
  Access access(op.getAccess(array));
  return op.getGraph() ? isPerEdge(access.domain)
                       : !access.axes.empty() && access.axes.front() == 0;
}

/// Returns the sweeps that work on edges: those with a graph, and the dense
/// ones that are linked to those by tensors with a row for each edge.
static SetVector<Operation *> findEdgeSweeps(func::FuncOp function) {
  SetVector<Operation *> sweeps;
  function.walk([&](GenericOp op) {
    if (followsEdges(op))
      sweeps.insert(op);
  });

  for (size_t next = 0; next < sweeps.size(); ++next) {
    auto op = cast<GenericOp>(sweeps[next]);
    for (OpOperand &array : op.getArrays()) {
      if (!hasRowsOfSweep(op, array))
        continue;
      if (op.isDpsInit(&array)) {
        sweeps.insert_range(llvm::make_filter_range(
            getReaders(op.getTiedOpResult(&array)), llvm::IsaPred<GenericOp>));
      } else if (OpResult result = findProducer(array.get())) {
        sweeps.insert(result.getOwner());
      }
    }
  }
  return sweeps;
}

static double getExtent(Value extent) {
  return static_cast<double>(
      getConstantIntValue(extent).value_or(kGuessedExtent));
}

/// Returns the extents of one edge's work in `op`.
static SmallVector<double> getExtentsPerEdge(GenericOp op) {
  SmallVector<double> extents = llvm::map_to_vector(op.getExtents(), getExtent);
  if (!op.getGraph() && !extents.empty())
    extents.front() = 1;
  return extents;
}

static double countWorkPerEdge(GenericOp op, bool withContractions = false) {
  Work work = countWork(op, getExtentsPerEdge(op),
                        /*leftOut=*/
                        withContractions ? SmallVector<Operation *>()
                                         : findSums(op, kMaxSmallContraction));
  if (!op.getGraph())
    return work.perRow;
  // At worst, each edge has a destination of its own.
  double count = work.perEdge + work.perReachedRow;
  // An argument is converted where it is read, whatever else is stored.
  for (Value input : op.getInputs())
    if (auto cast = skipCasts(input).getDefiningOp<GenericOp>();
        cast && isCastOfArgument(cast))
      count += countWorkPerEdge(cast);
  return count;
}

SmallVector<double> sweep::countEdgeWork(func::FuncOp function,
                                         bool withContractions) {
  SmallVector<double> totals;
  for (Operation *op : findEdgeSweeps(function)) {
    if (!isFusable(cast<GenericOp>(op)))
      continue;
    size_t depth = 0;
    for (Operation *loop = op;
         (loop = loop->getParentOfType<LoopLikeOpInterface>());)
      ++depth;
    totals.resize(std::max(totals.size(), depth + 1));
    totals[depth] += countWorkPerEdge(cast<GenericOp>(op), withContractions);
  }
  return totals;
}

double sweep::getWorkGrowth(func::FuncOp function) {
  auto growth = function->getAttrOfType<FloatAttr>(kWorkGrowthAttrName);
  return growth ? growth.getValueAsDouble() : 1;
}

/// Returns how many elements the outputs of `op` span for each edge.
static double getWidth(GenericOp op) {
  AxisSet axes = BodyAnalysis(op).getFreeAxes();
  double width = 1;
  for (auto [axis, extent] : llvm::enumerate(getExtentsPerEdge(op)))
    width *= axes[axis] ? extent : 1;
  return width;
}

/// Returns whether fusion would compute `op` more than once: for several
/// readers, in a loop, or for each tile of a wider reader.
static bool isRepeated(GenericOp op) {
  SetVector<Operation *> readers = getReaders(op.getResult(0));
  if (readers.size() != 1)
    return true;
  auto reader = dyn_cast<GenericOp>(readers.front());
  return reader && (reader->getBlock() != op->getBlock() ||
                    getWidth(reader) > getWidth(op));
}

void sweep::storeCostlyValues(func::FuncOp function, double maxCost) {
  SetVector<Operation *> edgeSweeps = findEdgeSweeps(function);
  // In the program's order, so that storing one value makes later ones cheaper.
  function.walk([&](GenericOp op) {
    if (!isFusable(op) || !edgeSweeps.contains(op) ||
        getRequiredTraversal(op) == Traversal::Grouped ||
        getRequiredTraversal(op) == Traversal::Total || !isRepeated(op))
      return;
    double cost = 0;
    for (Operation *recomputed : getRecomputedSlice(op))
      cost += countWorkPerEdge(cast<GenericOp>(recomputed));
    if (cost > maxCost * getWidth(op))
      setReasonToStore(
          op, "recomputing it would more than quadruple the arithmetic");
  });
}
