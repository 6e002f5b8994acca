//===- GPUSweepKernels.cpp - The kernels that a sweep becomes on a GPU ----===//

#include "GPUSweepKernels.h"
#include "Codegen/Common/EdgePass.h"
#include "EdgeLoop.h"

#include "edgewise/Runtime/ABI.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

static States takeStates(GPUKernel &kernel) {
  States states = kernel.viewStates(kernel.takeSpan(8));
  for (BufferView &array : llvm::make_second_range(states))
    if (std::optional<int64_t> offset = getConstantIntValue(
            array.elements.getDefiningOp<memref::ViewOp>().getByteShift()))
      array.alignment = std::gcd(*offset, kEwrtDeviceAlignment);
  return states;
}

/// Binds the reductions of `pass` to the states `[begin, end)`, combined.
static void combineStates(BodyEmitter &row, unsigned pass, const States &states,
                          Value begin, Value end) {
  for (ReduceOp reduce : getReductions(row.getKernel(), pass))
    row.bind(reduce, combineParts(row.getKernel(), row.getTile(), reduce,
                                  states, begin, end));
}

void cuda::buildDenseKernel(GPUKernel &kernel) {
  kernel.forEachTile(kernel.getBuilder().index(1),
                     [&](Value, const Tile &tile) {
                       BodyEmitter point(kernel, tile, {});
                       storeRow(point);
                     });
}

//===----------------------------------------------------------------------===//
// Edges in the caller's order
//===----------------------------------------------------------------------===//

namespace {
/// An `EwrtGpuEdges`.
struct Ends {
  explicit Ends(GPUKernel &kernel)
      : b(kernel.getBuilder()), numEdges(kernel.takeIndex()),
        sources(kernel.takeSpan(32)), sourceStride(kernel.takeIndex()),
        destinations(kernel.takeSpan(32)),
        destinationStride(kernel.takeIndex()) {}

  EdgeIndices locate(Value edge) const {
    return {.source = b.loadIndex(sources, b.mul(edge, sourceStride)),
            .edge = edge,
            .destination =
                b.loadIndex(destinations, b.mul(edge, destinationStride))};
  }

  LoopBuilder &b;
  Value numEdges, sources, sourceStride, destinations, destinationStride;
};
} // namespace

void cuda::buildEdgesKernel(GPUKernel &kernel) {
  Ends ends(kernel);
  kernel.forEachTile(ends.numEdges, [&](Value number, const Tile &tile) {
    BodyEmitter edge(kernel, tile, ends.locate(number));
    for (OpOperand &output : kernel.getOp().getOutputsMutable())
      edge.store(output);
  });
}

/// The parts take turns at the edges, so that neighbours read neighbours.
void cuda::buildBlockKernel(GPUKernel &kernel) {
  Ends ends(kernel);
  Value numParts = kernel.takeIndex();
  States states = takeStates(kernel);
  kernel.forEachTile(numParts, [&](Value part, const Tile &tile) {
    BodyEmitter all(kernel, tile, {});
    auto loadIndices = [&](Value position) {
      Value edge = ends.b.min(position, ends.b.add(ends.numEdges, -1));
      auto load = [&](Value list, Value stride) -> Value {
        return memref::LoadOp::create(ends.b, list, ends.b.mul(edge, stride));
      };
      GenericOp op = kernel.getOp();
      return std::array{op.hasArrayIn(Domain::Source)
                            ? load(ends.sources, ends.sourceStride)
                            : Value(),
                        Value(),
                        op.hasArrayIn(Domain::Destination)
                            ? load(ends.destinations, ends.destinationStride)
                            : Value()};
    };
    buildEdgeLoop(kernel, all, 0, {part, ends.numEdges, numParts, loadIndices});
    storePass(all, 0, states, part);
  });
}

void cuda::buildMergeKernel(GPUKernel &kernel) {
  LoopBuilder &b = kernel.getBuilder();
  Value numParts = kernel.takeIndex();
  States states = takeStates(kernel), merged = takeStates(kernel);
  Value numMerged = b.ceilDiv(numParts, kEwrtGpuPartLength);
  kernel.forEachTile(numMerged, [&](Value number, const Tile &tile) {
    BodyEmitter all(kernel, tile, {});
    Value begin = b.mul(number, kEwrtGpuPartLength);
    combineStates(all, 0, states, begin,
                  b.min(b.add(begin, kEwrtGpuPartLength), numParts));
    storePass(all, 0, merged, number);
    b.when(b.isEqual(numMerged, 1), true, [&] { storeRow(all); });
  });
}

//===----------------------------------------------------------------------===//
// Grouped edges
//===----------------------------------------------------------------------===//

namespace {
/// An `EwrtGpuBalancedRows`.
class Rows {
public:
  explicit Rows(GPUKernel &kernel)
      : kernel(kernel), b(kernel.getBuilder()), offsets(kernel.takeSpan(32)),
        sources(kernel.takeSpan(32)), ids(kernel.takeSpan(32)),
        longRows(kernel.takeSpan(32)), firstParts(kernel.takeSpan(32)),
        partOwners(kernel.takeSpan(32)), states(takeStates(kernel)),
        totals(takeStates(kernel)), counts(kernel.takeSpan(32)),
        segments(kernel.takeSpan(32)),
        numPasses(kernel.getSpace().getAnalysis().getNumPasses()),
        numLongRows(numPasses ? b.loadIndex(counts, b.index(0)) : b.index(0)),
        numParts(numPasses ? b.loadIndex(counts, b.index(1)) : b.index(0)) {}

  void buildRows();
  void buildParts(unsigned pass);
  void buildCombination(unsigned pass);

private:
  /// The edges that one group of threads takes: a short row, or a part.
  struct Segment {
    EdgeIndices row;
    Value begin, end;
  };
  Segment locateRow(Value destination);
  Segment locatePart(Value part, Value owner);
  Segment locateItem(Value item, Value isPart);
  void buildPass(BodyEmitter &row, unsigned pass, const Segment &segment);

  GPUKernel &kernel;
  LoopBuilder &b;
  Value offsets, sources, ids, longRows, firstParts, partOwners;
  /// One for each part, and one for each long row.
  States states, totals;
  Value counts, segments;
  /// Without a pass, no row is long.
  unsigned numPasses;
  Value numLongRows, numParts;
};
} // namespace

Rows::Segment Rows::locateRow(Value destination) {
  Value begin = b.loadIndex(offsets, destination);
  Value end = b.loadIndex(offsets, b.add(destination, 1));
  return {
      {.destination = destination, .degree = b.sub(end, begin)}, begin, end};
}

Rows::Segment Rows::locatePart(Value part, Value owner) {
  Segment whole = locateRow(b.loadIndex(longRows, owner));
  Value number = b.sub(part, b.loadIndex(firstParts, owner));
  Value begin = b.add(whole.begin, b.mul(number, kEwrtGpuPartLength));
  return {whole.row, begin, b.min(b.add(begin, kEwrtGpuPartLength), whole.end)};
}

/// The items are the parts, and then the short rows by falling degree.
Rows::Segment Rows::locateItem(Value item, Value isPart) {
  LoopBuilder::Values found =
      b.branch(isPart, [&](bool holds) -> LoopBuilder::Values {
        if (holds) {
          auto [row, begin, end] =
              locatePart(item, b.loadIndex(partOwners, item));
          return {row.destination, row.degree, begin, end};
        }
        Value at = b.mul(b.add(b.sub(item, numParts), numLongRows), 3);
        Value begin = b.loadIndex(segments, b.add(at, 1));
        Value end = b.loadIndex(segments, b.add(at, 2));
        return {b.loadIndex(segments, at), b.sub(end, begin), begin, end};
      });
  return {{.destination = found[0], .degree = found[1]}, found[2], found[3]};
}

void Rows::buildPass(BodyEmitter &row, unsigned pass, const Segment &segment) {
  GenericOp op = kernel.getOp();
  auto loadIndices = [&](Value slot) {
    std::array<Value, 3> indices;
    if (op.hasArrayIn(Domain::Source))
      indices[0] = memref::LoadOp::create(b, sources, slot);
    if (op.hasArrayIn(Domain::Edge) || !op.getBody()->getOps<GuardOp>().empty())
      indices[1] = b.branch(
          b.isEqual(b.dim(ids, 0), 0),
          [&](bool isInOrder) -> LoopBuilder::Values {
            if (isInOrder)
              return {arith::IndexCastUIOp::create(b, b.getI32Type(), slot)};
            return {memref::LoadOp::create(b, ids, slot)};
          })[0];
    return indices;
  };
  buildEdgeLoop(kernel, row, pass,
                {segment.begin, segment.end, b.index(1), loadIndices});
}

void Rows::buildRows() {
  Value numRows = b.add(b.dim(offsets, 0), -1);
  Value numItems = b.add(numParts, b.sub(numRows, numLongRows));
  kernel.forEachTile(numItems, [&](Value item, const Tile &tile) {
    Value isPart = numPasses ? b.isLess(item, numParts)
                             : arith::ConstantIntOp::create(b, 0, 1);
    Segment own = locateItem(item, isPart);
    BodyEmitter row(kernel, tile, own.row);
    if (numPasses)
      buildPass(row, 0, own);
    b.branch(isPart, [&](bool holds) {
      BodyEmitter rest(row, own.row);
      if (holds) {
        storePass(rest, 0, states, item);
      } else {
        for (unsigned pass = 1; pass < numPasses; ++pass)
          buildPass(rest, pass, own);
        storeRow(rest);
      }
      return LoopBuilder::Values();
    });
  });
}

void Rows::buildParts(unsigned pass) {
  kernel.forEachTile(numParts, [&](Value part, const Tile &tile) {
    Value owner = b.loadIndex(partOwners, part);
    Segment own = locatePart(part, owner);
    BodyEmitter row(kernel, tile, own.row);
    loadPassesBefore(row, pass, totals, owner);
    buildPass(row, pass, own);
    storePass(row, pass, states, part);
  });
}

void Rows::buildCombination(unsigned pass) {
  kernel.forEachTile(numLongRows, [&](Value owner, const Tile &tile) {
    EdgeIndices position = locateRow(b.loadIndex(longRows, owner)).row;
    Value first = b.loadIndex(firstParts, owner);
    BodyEmitter row(kernel, tile, position);
    combineStates(row, pass, states, first,
                  b.add(first, b.ceilDiv(position.degree, kEwrtGpuPartLength)));
    if (pass + 1 < numPasses)
      return storePass(row, pass, totals, owner);
    loadPassesBefore(row, pass, totals, owner);
    storeRow(row);
  });
}

void cuda::buildRowsKernel(GPUKernel &kernel) { Rows(kernel).buildRows(); }

void cuda::buildPartKernel(GPUKernel &kernel, unsigned pass) {
  Rows(kernel).buildParts(pass);
}

void cuda::buildCombineKernel(GPUKernel &kernel, unsigned pass) {
  Rows(kernel).buildCombination(pass);
}
