//===- CPUSweepKernels.cpp - The kernels that a sweep becomes -------------===//

#include "CPUSweepKernels.h"

#include "Codegen/Common/EdgePass.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Pieces that the kernels share
//===----------------------------------------------------------------------===//

/// Returns the type of an `EwrtSpan` of integers.
static Type getSpanType(LoopBuilder &b, unsigned width) {
  return MemRefType::get(ShapedType::kDynamic, b.getIntegerType(width));
}

/// Builds whether rows of `input` are prefetched only as far as the L2 cache.
/// The L1 cache can await too few lines for rows that are wide, or that come
/// from memory, as those do that are read once.
static Value buildIsFar(CPUKernel &kernel, OpOperand &input, int64_t rowSize) {
  constexpr int64_t kMinFarBytes = 256, kAlwaysFarBytes = 512;
  const BufferView &array = kernel.getArray(input);
  int64_t bytes = rowSize * getElementBytes(array.elementType);
  bool isFar = kernel.getOp().getDomain(input) == Domain::Edge ||
               bytes >= kAlwaysFarBytes;
  if (isFar || bytes < kMinFarBytes)
    return arith::ConstantIntOp::create(kernel.getBuilder(), isFar, 1);
  return array.isLarge;
}

/// Prefetches the rows at `ahead` that `roots` are computed from.
static void prefetchRows(CPUKernel &kernel, const Tile &tile,
                         const EdgeIndices &ahead, ValueRange roots) {
  constexpr int64_t kMaxFoldedRowSize = 128;
  SetVector<Value> reached;
  reached.insert_range(roots);
  for (size_t next = 0; next < reached.size(); ++next)
    if (Operation *op = reached[next].getDefiningOp(); op && !isa<ReduceOp>(op))
      reached.insert_range(op->getOperands());

  GenericOp op = kernel.getOp();
  const FeatureSpace &space = kernel.getSpace();
  // One row may be read along two sets of axes.
  DenseSet<std::tuple<Value, Value, int64_t>> fetched;
  for (auto [input, argument] :
       llvm::zip(op.getInputsMutable(), op.getBody()->getArguments())) {
    const BufferView &array = kernel.getArray(input);
    Value row = ahead.getRow(op.getDomain(input));
    std::optional<int64_t> folded =
        space.getSize(array.axes & ~space.getFreeAxes());
    if (!row || !array.elements || !reached.contains(argument) ||
        folded.value_or(0) <= 0 || *folded > kMaxFoldedRowSize)
      continue;
    int64_t size = tile.getSize(array.axes) * *folded;
    if (fetched.insert({input.get(), row, size}).second)
      kernel.getBuilder().branch(
          buildIsFar(kernel, input, size), [&](bool isFar) {
            tile.prefetch(array, row, size, /*isWrite=*/false, isFar);
            return LoopBuilder::Values();
          });
  }
}

/// Calls `buildBody` with the position to prefetch, if the schedule has one.
static void ifPrefetching(CPUKernel &kernel, Value position,
                          function_ref<void(Value)> buildBody) {
  if (unsigned distance = kernel.getOp().getScheduleAttr().getPrefetch())
    buildBody(kernel.getBuilder().add(position, distance));
}

/// Returns where the edge at a position of a list is. When asked `ahead` of
/// time, it leaves out the rows that the hardware prefetches anyway.
using EdgeLocator = function_ref<EdgeIndices(Value index, bool ahead)>;

/// Builds `pass` over the edges at positions `[begin, end)`, and binds its
/// reductions in `row`.
static void buildPass(CPUKernel &kernel, BodyEmitter &row, unsigned number,
                      Value begin, Value end, EdgeLocator locate) {
  const Tile &tile = row.getTile();
  EdgePass pass(row, number);
  pass.build(begin, end, [&](EdgePass::Visitor visit) {
    buildReducingLoop(
        kernel.getBuilder(), begin, end, 1, pass.getTotals(), [&](Value index) {
          ifPrefetching(kernel, index, [&](Value ahead) {
            EdgeIndices position = locate(ahead, /*ahead=*/true);
            prefetchRows(kernel, tile, position, pass.getRoots());
            for (OpOperand *output : pass.getOutputs())
              if (Value at = position.getRow(kernel.getOp().getDomain(*output)))
                tile.prefetch(kernel.getArray(*output), at,
                              tile.getSize(kernel.getArray(*output).axes),
                              /*isWrite=*/true);
          });
          visit(locate(index, /*ahead=*/false));
        });
  });
}

//===----------------------------------------------------------------------===//
// No edges
//===----------------------------------------------------------------------===//

/// What it reads at a destination is the same for all of its edges.
static void buildDenseStage(CPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  ValueRange task = kernel.unpackTask(
      {b.getIndexType(), b.getIndexType(), getSpanType(b, 32)});
  EdgeIndices position = {.destination = b.loadIndex(task[2], task[0])};
  kernel.forEachTile(kernel.scaleRows(task[0]), kernel.scaleRows(task[1]),
                     [&](const Tile &tile) {
                       BodyEmitter point(kernel, tile, position);
                       storeRow(point);
                     });
}

void cpu::buildDenseKernel(CPUKernel &kernel) {
  if (kernel.getOp().isInTile())
    return buildDenseStage(kernel);
  auto buildTile = [&](const Tile &tile) {
    BodyEmitter point(kernel, tile, {});
    storeRow(point, /*mayStream=*/true);
  };
  const Tiling &tiling = kernel.getTiling();
  if (!tiling.isParallelOverRows && tiling.blocks.empty())
    return kernel.forEachTile(buildTile);
  LoopBuilder &b = kernel.getBuilder();
  ValueRange task = kernel.unpackTask({b.getIndexType(), b.getIndexType()});
  if (!tiling.blocks.empty())
    return b.loop(task[0], task[1], 1, [&](Value block) {
      kernel.forEachTileOfBlock(block, buildTile);
    });
  int64_t step = tiling.steps.front();
  Value begin = b.mul(task[0], step);
  kernel.forEachTile(
      begin,
      arith::MinUIOp::create(b, b.mul(task[1], step), kernel.getExtent(0)),
      buildTile);
}

//===----------------------------------------------------------------------===//
// Edges in the caller's order
//===----------------------------------------------------------------------===//

namespace {
/// The `EwrtEdgesTask` or, in a stage, the `EwrtStageTask` at the head of a
/// task.
class EdgeBlock {
public:
  EdgeBlock(CPUKernel &kernel, TypeRange laterTypes = {})
      : b(kernel.getBuilder()), isInTile(kernel.getOp().isInTile()) {
    Type index = b.getIndexType(), list = getSpanType(b, isInTile ? 32 : 64);
    SmallVector<Type> types = {index, list, list};
    if (isInTile)
      types = {index, index, list, list, list};
    llvm::append_range(types, laterTypes);
    task = kernel.unpackTask(types);
    laterFields = task.take_back(laterTypes.size());
  }

  Value getBegin() const { return isInTile ? task[0] : b.index(0); }
  Value getEnd() const { return isInTile ? task[1] : b.dim(task[1], 0); }
  ValueRange getLaterFields() const { return laterFields; }

  EdgeIndices operator()(Value index, bool ahead) const {
    if (isInTile)
      return {.source = b.loadIndex(task[3], index),
              .edge = b.loadIndex(task[4], index),
              .slot = ahead ? Value() : index,
              .destination = b.loadIndex(task[2], index)};
    return {.source = b.loadIndex(task[1], index),
            .edge = ahead ? Value() : b.add(task[0], index),
            .destination = b.loadIndex(task[2], index)};
  }

private:
  LoopBuilder &b;
  bool isInTile;
  ValueRange task, laterFields;
};
} // namespace

void cpu::buildEdgesKernel(CPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  GenericOp op = kernel.getOp();
  EdgeBlock locate(kernel);
  b.loop(locate.getBegin(), locate.getEnd(), 1, [&](Value index) {
    EdgeIndices position = locate(index, /*ahead=*/false);
    kernel.forEachTile([&](const Tile &tile) {
      ifPrefetching(kernel, index, [&](Value ahead) {
        prefetchRows(kernel, tile, locate(ahead, /*ahead=*/true),
                     op.getYieldedValues());
      });
      BodyEmitter edge(kernel, tile, position);
      for (OpOperand &output : op.getOutputsMutable())
        edge.store(output);
    });
  });
}

void cpu::buildBlockKernel(CPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  EdgeBlock locate(kernel,
                   {b.getIndexType(), b.getIndexType(), getSpanType(b, 8)});
  ValueRange task = locate.getLaterFields();
  Value part = task[0], isLater = b.isEqual(task[1], 0);
  States states = kernel.viewStates(task[2]);

  kernel.forEachTile([&](const Tile &tile) {
    BodyEmitter block(kernel, tile, {});
    buildPass(kernel, block, 0, locate.getBegin(), locate.getEnd(), locate);
    for (ReduceOp reduce : getReductions(kernel, 0)) {
      TileValue total = block.get(reduce);
      const BufferView &state = states[reduce];
      // Several tiles share the state of a reduction that does not vary along
      // every axis, and only one may add to it.
      b.when(tile.buildIsFirstToCover(state.axes), true, [&] {
        total.vectors = b.branch(isLater, [&](bool hasState) {
          TileValue sum = total;
          if (hasState)
            combine(b, reduce.getKind(), sum, tile.load(state, part));
          return sum.vectors;
        });
        tile.store(total, state, part);
      });
    }
  });
}

//===----------------------------------------------------------------------===//
// Grouped edges
//===----------------------------------------------------------------------===//

namespace {
/// An `EwrtEdgeList`, within one row.
struct EdgeList {
  EdgeIndices operator()(Value index, bool ahead) const {
    EdgeIndices position = ahead ? EdgeIndices() : row;
    position.source = b.loadIndex(sources, index);
    if (!ahead)
      position.slot = slotShift ? b.add(index, slotShift) : index;
    if (!ahead || !matchPattern(isInOrder, m_One()))
      position.edge =
          b.branch(isInOrder, [&](bool inOrder) -> LoopBuilder::Values {
             return {inOrder ? index : b.loadIndex(ids, index)};
           }).front();
    return position;
  }

  LoopBuilder &b;
  EdgeIndices row;
  Value sources;
  Value ids;
  /// Whether `ids` is empty; a constant where a kernel is built for one case.
  Value isInOrder;
  /// From an edge's position here to its slot, if those may differ.
  Value slotShift = {};
};
} // namespace

void cpu::buildRowsKernel(CPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  GenericOp op = kernel.getOp();
  Type index = b.getIndexType(), span = getSpanType(b, 32);
  ValueRange task =
      kernel.unpackTask({index, index, span, span, span, span, span});
  Value isAscending = b.isEqual(b.dim(task[5], 0), 0);
  Value offsets = task[2], isInOrder = b.isEqual(b.dim(task[4], 0), 0);
  unsigned numPasses = kernel.getSpace().getAnalysis().getNumPasses();

  auto buildRows = [&](Value inOrder) {
    b.loop(task[0], task[1], 1, [&](Value number) {
      Value begin = b.loadIndex(offsets, number);
      Value end = b.loadIndex(offsets, b.add(number, 1));
      Value destination =
          b.branch(isAscending, [&](bool ascends) -> LoopBuilder::Values {
             return {ascends ? number : b.loadIndex(task[5], number)};
           }).front();
      Value slotShift = b.sub(b.loadIndex(task[6], number), begin);
      EdgeIndices position = {.destination = destination,
                              .degree = b.sub(end, begin)};
      kernel.forEachTile([&](const Tile &tile) {
        BodyEmitter row(kernel, tile, position);
        for (unsigned pass : llvm::seq(numPasses))
          buildPass(
              kernel, row, pass, begin, end,
              EdgeList{b, position, task[3], task[4], inOrder, slotShift});
        storeRow(row, /*mayStream=*/true);
      });
    });
  };
  if (op.isInTile())
    return buildRows(arith::ConstantIntOp::create(b, 0, 1));
  if (!op.hasArrayIn(Domain::Edge))
    return buildRows(isInOrder);
  // A copy of the loops for edges that came in order spares them a lookup.
  b.branch(isInOrder, [&](bool inOrder) {
    buildRows(arith::ConstantIntOp::create(b, inOrder, 1));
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

  LongRow(CPUKernel &kernel, ValueRange task)
      : position{.destination = task[0], .degree = task[1]}, numParts(task[2]),
        states(kernel.viewStates(task[3])) {}

  /// Binds what the passes before `pass` gave for the whole row.
  void bindPassesBefore(BodyEmitter &row, unsigned pass) {
    loadPassesBefore(row, pass, states, row.getKernel().getBuilder().index(0));
  }

  EdgeIndices position;
  Value numParts;
  States states;
};
} // namespace

void cpu::buildPartKernel(CPUKernel &kernel, unsigned pass) {
  LoopBuilder &b = kernel.getBuilder();
  Type index = b.getIndexType(), span = getSpanType(b, 32);
  SmallVector<Type> types = LongRow::getTypes(b);
  types.append({index, index, index, span, span});
  ValueRange task = kernel.unpackTask(types);
  LongRow longRow(kernel, task);
  Value part = task[4], begin = task[5], end = task[6];
  EdgeList list = {b, longRow.position, task[7], task[8],
                   b.isEqual(b.dim(task[8], 0), 0)};

  kernel.forEachTile([&](const Tile &tile) {
    BodyEmitter row(kernel, tile, longRow.position);
    longRow.bindPassesBefore(row, pass);
    buildPass(kernel, row, pass, begin, end, list);
    storePass(row, pass, longRow.states, part);
  });
}

void cpu::buildCombineKernel(CPUKernel &kernel, unsigned pass) {
  LoopBuilder &b = kernel.getBuilder();
  LongRow longRow(kernel, kernel.unpackTask(LongRow::getTypes(b)));

  // A reduction is tiled along its own axes alone, or the first state would
  // receive the others once for each tile that shares it.
  for (ReduceOp reduce : getReductions(kernel, pass)) {
    const BufferView &states = longRow.states[reduce];
    kernel.forEachTile(states.axes, [&](const Tile &tile) {
      tile.store(combineParts(kernel, tile, reduce, longRow.states, b.index(0),
                              longRow.numParts),
                 states, b.index(0));
    });
  }

  if (pass + 1 < kernel.getSpace().getAnalysis().getNumPasses())
    return;
  kernel.forEachTile([&](const Tile &tile) {
    BodyEmitter row(kernel, tile, longRow.position);
    longRow.bindPassesBefore(row, pass + 1);
    storeRow(row);
  });
}

//===----------------------------------------------------------------------===//
// Ungrouped edges, reduced into the output
//===----------------------------------------------------------------------===//

namespace {
/// The only reduction of a sweep that can run directly, and its accumulators.
struct DirectReduction {
  explicit DirectReduction(CPUKernel &kernel)
      : reduction(getReductions(kernel, 0).front()),
        accumulators(kernel.getArray(kernel.getOp().getOutputsMutable()[0])) {}

  ReduceOp reduction;
  const BufferView &accumulators;
};
} // namespace

/// Builds `buildBody` for each row of an `EwrtRangeTask` and each tile.
static void
forEachRowOfRange(CPUKernel &kernel,
                  function_ref<void(const Tile &, EdgeIndices)> buildBody) {
  LoopBuilder &b = kernel.getBuilder();
  Type index = b.getIndexType();
  ValueRange task = kernel.unpackTask({index, index, getSpanType(b, 32)});
  b.loop(task[0], task[1], 1, [&](Value row) {
    EdgeIndices position = {.destination = row,
                            .degree = b.loadIndex(task[2], row)};
    kernel.forEachTile([&](const Tile &tile) { buildBody(tile, position); });
  });
}

void cpu::buildStartKernel(CPUKernel &kernel) {
  DirectReduction direct(kernel);
  forEachRowOfRange(kernel, [&](const Tile &tile, EdgeIndices position) {
    tile.store(buildIdentity(kernel, tile, direct.reduction),
               direct.accumulators, position.destination);
  });
}

void cpu::buildAccumulateKernel(CPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  DirectReduction direct(kernel);
  Type span = getSpanType(b, 32);
  ValueRange task = kernel.unpackTask({span, span, span});
  auto loadPosition = [&](Value index) -> EdgeIndices {
    return {.source = b.loadIndex(task[1], index),
            .edge = b.loadIndex(task[2], index),
            .destination = b.loadIndex(task[0], index)};
  };

  b.loop(b.index(0), b.dim(task[0], 0), 1, [&](Value index) {
    EdgeIndices position = loadPosition(index);
    kernel.forEachTile([&](const Tile &tile) {
      ifPrefetching(kernel, index, [&](Value ahead) {
        EdgeIndices next = loadPosition(ahead);
        tile.prefetch(direct.accumulators, next.destination,
                      tile.getSize(direct.accumulators.axes), /*isWrite=*/true);
        prefetchRows(kernel, tile, next, direct.reduction.getValue());
      });
      BodyEmitter edge(kernel, tile, position);
      TileValue total = tile.load(direct.accumulators, position.destination);
      accumulate(edge, direct.reduction, total);
      tile.store(total, direct.accumulators, position.destination);
    });
  });
}

void cpu::buildFinishKernel(CPUKernel &kernel) {
  DirectReduction direct(kernel);
  if (kernel.getOp().getYieldedValues().front() == direct.reduction.getResult())
    return;
  forEachRowOfRange(kernel, [&](const Tile &tile, EdgeIndices position) {
    BodyEmitter row(kernel, tile, position);
    row.bind(direct.reduction,
             tile.load(direct.accumulators, position.destination));
    storeRow(row);
  });
}
