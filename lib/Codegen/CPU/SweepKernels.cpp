//===- SweepKernels.cpp - The kernels that a sweep becomes ----------------===//

#include "SweepKernels.h"

#include "Reducers.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Pieces that the kernels share
//===----------------------------------------------------------------------===//

/// Returns the type of an `EwrtSpan` of integers.
static Type getSpanType(LoopBuilder &b, unsigned width) {
  return MemRefType::get(ShapedType::kDynamic, b.getIntegerType(width));
}

static SmallVector<OpResult> getReductions(EdgesOp edges) {
  return llvm::filter_to_vector(edges.getResults(), [&](OpResult result) {
    return edges.getReducer(result) != Reducer::Keep;
  });
}

static SmallVector<Value> flatten(ArrayRef<TileValue> values) {
  SmallVector<Value> vectors;
  for (const TileValue &value : values)
    llvm::append_range(vectors, value.vectors);
  return vectors;
}

static void unflatten(ValueRange vectors, MutableArrayRef<TileValue> values) {
  auto next = vectors.begin();
  for (TileValue &value : values)
    for (Value &vector : value.vectors)
      vector = *next++;
}

/// Builds a loop that carries `totals` in registers.
static void buildReducingLoop(LoopBuilder &b, Value begin, Value end,
                              MutableArrayRef<TileValue> totals,
                              function_ref<void(Value)> buildBody) {
  unflatten(b.loop(begin, end, 1, flatten(totals),
                   [&](Value position, ValueRange carried) {
                     unflatten(carried, totals);
                     buildBody(position);
                     return flatten(totals);
                   }),
            totals);
}

/// Prefetches the rows that are known at `ahead`.
static void prefetchRows(Kernel &kernel, const Tile &tile,
                         const Position &ahead) {
  GenericOp op = kernel.getOp();
  for (OpOperand &array : op.getArrays())
    if (Value row = ahead.getRow(op.getAccess(array).getDomain()))
      tile.prefetch(kernel.getArray(array), row, op.isDpsInit(&array));
}

/// Calls `buildBody` with the position to prefetch, if the schedule has one.
static void ifPrefetching(Kernel &kernel, Value position,
                          function_ref<void(Value)> buildBody) {
  if (unsigned distance = kernel.getOp().getScheduleAttr().getPrefetch())
    buildBody(kernel.getBuilder().add(position, distance));
}

namespace {
/// An `EwrtEdgeList`.
struct EdgeList {
  Value sources;
  Value ids;
  /// Whether `ids` is empty; a constant where a kernel is built for one case.
  Value isInOrder;

  Value loadId(LoopBuilder &b, Value position) const {
    return b
        .branch(isInOrder,
                [&](bool inOrder) -> LoopBuilder::Values {
                  return {inOrder ? position : b.loadIndex(ids, position)};
                })
        .front();
  }
};
} // namespace

/// Builds one pass over the edges at positions `[begin, end)`, and binds its
/// reductions in `row`.
static void buildSweep(Evaluator &row, EdgesOp edges, const EdgeList &list,
                       Value begin, Value end) {
  Kernel &kernel = row.getKernel();
  LoopBuilder &b = kernel.getBuilder();
  const Tile &tile = row.getTile();
  SmallVector<OpResult> reductions = getReductions(edges);
  auto totals = llvm::map_to_vector(reductions, [&](OpResult reduction) {
    return buildIdentity(kernel, tile, reduction);
  });
  row.prepare(edges);

  buildReducingLoop(b, begin, end, totals, [&](Value index) {
    ifPrefetching(kernel, index, [&](Value ahead) {
      // The hardware prefetches edge rows that come in order.
      bool isInOrder = matchPattern(list.isInOrder, m_One());
      prefetchRows(kernel, tile,
                   {.source = b.loadIndex(list.sources, ahead),
                    .edge = isInOrder ? Value() : list.loadId(b, ahead)});
    });
    Position position = row.getPosition();
    position.source = b.loadIndex(list.sources, index);
    position.edge = list.loadId(b, index);
    Evaluator edge(kernel, tile, position, &row);
    for (auto [reduction, total] : llvm::zip_equal(reductions, totals))
      accumulate(edge, reduction, total);
    edge.storeKept(edges);
  });
  for (auto [reduction, total] : llvm::zip_equal(reductions, totals))
    row.bind(reduction, total);
}

//===----------------------------------------------------------------------===//
// Edges in the caller's order
//===----------------------------------------------------------------------===//

void cpu::buildEdgesKernel(Kernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  Type list = getSpanType(b, 64);
  ValueRange task = kernel.unpackTask({b.getIndexType(), list, list});
  Value firstId = task[0], sources = task[1], destinations = task[2];
  auto loadEnds = [&](Value index) -> Position {
    return {.source = b.loadIndex(sources, index),
            .destination = b.loadIndex(destinations, index)};
  };

  b.loop(b.index(0), b.dim(sources, 0), 1, [&](Value index) {
    Position position = loadEnds(index);
    position.edge = b.add(firstId, index);
    kernel.forEachTile([&](const Tile &tile) {
      ifPrefetching(kernel, index, [&](Value ahead) {
        prefetchRows(kernel, tile, loadEnds(ahead));
      });
      Evaluator edge(kernel, tile, position);
      for (auto edges : kernel.getOp().getBody()->getOps<EdgesOp>())
        edge.storeKept(edges);
    });
  });
}

//===----------------------------------------------------------------------===//
// Grouped edges
//===----------------------------------------------------------------------===//

static bool hasEdgeArrays(GenericOp op) {
  return llvm::any_of(op.getArrays(), [&](OpOperand &array) {
    return op.getAccess(array).getDomain() == Domain::Edge;
  });
}

void cpu::buildRowsKernel(Kernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  Type index = b.getIndexType(), span = getSpanType(b, 32);
  ValueRange task = kernel.unpackTask({index, index, span, span, span});
  Value offsets = task[2];
  EdgeList list = {task[3], task[4], b.isEqual(b.dim(task[4], 0), 0)};

  auto buildRows = [&] {
    b.loop(task[0], task[1], 1, [&](Value destination) {
      Value begin = b.loadIndex(offsets, destination);
      Value end = b.loadIndex(offsets, b.add(destination, 1));
      Position position = {.destination = destination,
                           .degree = b.sub(end, begin)};
      kernel.forEachTile([&](const Tile &tile) {
        Evaluator row(kernel, tile, position);
        for (auto edges : kernel.getOp().getBody()->getOps<EdgesOp>())
          buildSweep(row, edges, list, begin, end);
        row.storeRow();
      });
    });
  };
  if (!hasEdgeArrays(kernel.getOp()))
    return buildRows();
  // A copy of the loops for edges that came in order spares them a lookup.
  b.branch(list.isInOrder, [&](bool isInOrder) {
    list.isInOrder = arith::ConstantIntOp::create(b, isInOrder, 1);
    buildRows();
    return LoopBuilder::Values();
  });
}

namespace {
/// The `EwrtLongRow` at the head of a task.
struct LongRow {
  static SmallVector<Type> getTypes(LoopBuilder &b) {
    Type index = b.getIndexType();
    return {index, index, index, getSpanType(b, 8)};
  }

  LongRow(Kernel &kernel, ValueRange task)
      : position{.destination = task[0], .degree = task[1]}, numParts(task[2]),
        states(kernel.viewStates(task[3])) {}

  /// Binds what the sweeps before `op` gave for the whole row.
  void bindSweepsBefore(Evaluator &row, Operation *op) {
    LoopBuilder &b = row.getKernel().getBuilder();
    for (OpResult reduction : sweep::getReductions(row.getKernel().getOp()))
      if (reduction.getOwner()->isBeforeInBlock(op))
        row.bind(reduction, row.getTile().load(states[reduction], b.index(0)));
  }

  Position position;
  Value numParts;
  DenseMap<Value, Array> states;
};
} // namespace

void cpu::buildPartKernel(Kernel &kernel, EdgesOp edges) {
  LoopBuilder &b = kernel.getBuilder();
  Type index = b.getIndexType(), span = getSpanType(b, 32);
  SmallVector<Type> types = LongRow::getTypes(b);
  types.append({index, index, index, span, span});
  ValueRange task = kernel.unpackTask(types);
  LongRow longRow(kernel, task);
  Value part = task[4], begin = task[5], end = task[6];
  EdgeList list = {task[7], task[8], b.isEqual(b.dim(task[8], 0), 0)};

  kernel.forEachTile([&](const Tile &tile) {
    Evaluator row(kernel, tile, longRow.position);
    longRow.bindSweepsBefore(row, edges);
    buildSweep(row, edges, list, begin, end);
    for (OpResult reduction : getReductions(edges))
      tile.store(row.get(reduction), longRow.states[reduction], part);
  });
}

void cpu::buildCombineKernel(Kernel &kernel, EdgesOp edges) {
  LoopBuilder &b = kernel.getBuilder();
  LongRow longRow(kernel, kernel.unpackTask(LongRow::getTypes(b)));

  // A reduction is tiled along its own axes alone, or the first state would
  // receive the others once for each tile that shares it.
  for (OpResult reduction : getReductions(edges)) {
    const Array &states = longRow.states[reduction];
    kernel.forEachTile(states.axes, [&](const Tile &tile) {
      TileValue total = tile.load(states, b.index(0));
      buildReducingLoop(b, b.index(1), longRow.numParts, total,
                        [&](Value part) {
                          combine(b, reduction, total, tile.load(states, part));
                        });
      tile.store(total, states, b.index(0));
    });
  }

  GenericOp op = kernel.getOp();
  if (edges != llvm::to_vector(op.getBody()->getOps<EdgesOp>()).back())
    return;
  kernel.forEachTile([&](const Tile &tile) {
    Evaluator row(kernel, tile, longRow.position);
    longRow.bindSweepsBefore(row, op.getBody()->getTerminator());
    row.storeRow();
  });
}

//===----------------------------------------------------------------------===//
// Ungrouped edges, reduced into the output
//===----------------------------------------------------------------------===//

namespace {
/// The only reduction of a sweep that can run directly, and its accumulators.
struct DirectReduction {
  explicit DirectReduction(Kernel &kernel)
      : reduction(sweep::getReductions(kernel.getOp()).front()),
        accumulators(kernel.getArray(kernel.getOp().getOutputsMutable()[0])) {}

  OpResult reduction;
  const Array &accumulators;
};
} // namespace

/// Builds `buildBody` for each row of an `EwrtRangeTask` and each tile.
static void
forEachRowOfRange(Kernel &kernel,
                  function_ref<void(const Tile &, Position)> buildBody) {
  LoopBuilder &b = kernel.getBuilder();
  Type index = b.getIndexType();
  ValueRange task = kernel.unpackTask({index, index, getSpanType(b, 32)});
  b.loop(task[0], task[1], 1, [&](Value row) {
    Position position = {.destination = row,
                         .degree = b.loadIndex(task[2], row)};
    kernel.forEachTile([&](const Tile &tile) { buildBody(tile, position); });
  });
}

void cpu::buildStartKernel(Kernel &kernel) {
  DirectReduction direct(kernel);
  forEachRowOfRange(kernel, [&](const Tile &tile, Position position) {
    tile.store(buildIdentity(kernel, tile, direct.reduction),
               direct.accumulators, position.destination);
  });
}

void cpu::buildAccumulateKernel(Kernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  DirectReduction direct(kernel);
  Type span = getSpanType(b, 32);
  ValueRange task = kernel.unpackTask({span, span, span});
  auto loadPosition = [&](Value index) -> Position {
    return {.source = b.loadIndex(task[1], index),
            .edge = b.loadIndex(task[2], index),
            .destination = b.loadIndex(task[0], index)};
  };

  b.loop(b.index(0), b.dim(task[0], 0), 1, [&](Value index) {
    Position position = loadPosition(index);
    kernel.forEachTile([&](const Tile &tile) {
      ifPrefetching(kernel, index, [&](Value ahead) {
        prefetchRows(kernel, tile, loadPosition(ahead));
      });
      Evaluator edge(kernel, tile, position);
      TileValue total = tile.load(direct.accumulators, position.destination);
      accumulate(edge, direct.reduction, total);
      tile.store(total, direct.accumulators, position.destination);
    });
  });
}

void cpu::buildFinishKernel(Kernel &kernel) {
  DirectReduction direct(kernel);
  if (kernel.getOp().getYieldedValues().front() == direct.reduction)
    return;
  forEachRowOfRange(kernel, [&](const Tile &tile, Position position) {
    Evaluator row(kernel, tile, position);
    row.bind(direct.reduction,
             tile.load(direct.accumulators, position.destination));
    row.storeRow();
  });
}
