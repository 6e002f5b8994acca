//===- GPUSweepKernels.cpp - The kernels that a sweep becomes on a GPU ----===//

#include "GPUSweepKernels.h"
#include "Codegen/Common/EdgePass.h"

#include "edgewise/Runtime/ABI.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

static States takeStates(GPUKernel &kernel) {
  return kernel.viewStates(kernel.takeSpan(8));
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
    EdgePass pass(all, 0);
    pass.build(part, ends.numEdges, [&](EdgePass::Visitor visit) {
      buildReducingLoop(ends.b, part, ends.numEdges, numParts, pass.getTotals(),
                        [&](Value edge) { visit(ends.locate(edge)); });
    });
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
/// An `EwrtGpuRows`.
class Rows {
public:
  explicit Rows(GPUKernel &kernel)
      : kernel(kernel), b(kernel.getBuilder()), offsets(kernel.takeSpan(32)),
        sources(kernel.takeSpan(32)), ids(kernel.takeSpan(32)),
        longRows(kernel.takeSpan(32)), firstParts(kernel.takeSpan(32)),
        partOwners(kernel.takeSpan(32)), states(takeStates(kernel)),
        totals(takeStates(kernel)) {}

  void buildShortRows();
  void buildParts(unsigned pass);
  void buildCombination(unsigned pass);

private:
  struct Row {
    EdgeIndices position;
    Value begin, end;
  };
  Row locate(Value destination);
  void buildPass(BodyEmitter &row, unsigned pass, Value begin, Value end);
  void buildUnrolledLoop(EdgePass &pass, Value begin, Value end,
                         function_ref<void(Value)> buildBody);
  Value loadId(Value slot);

  GPUKernel &kernel;
  LoopBuilder &b;
  Value offsets, sources, ids, longRows, firstParts, partOwners;
  /// One for each part, and one for each long row.
  States states, totals;
};
} // namespace

Rows::Row Rows::locate(Value destination) {
  Value begin = b.loadIndex(offsets, destination);
  Value end = b.loadIndex(offsets, b.add(destination, 1));
  return {
      {.destination = destination, .degree = b.sub(end, begin)}, begin, end};
}

Value Rows::loadId(Value slot) {
  return b.branch(b.isEqual(b.dim(ids, 0), 0),
                  [&](bool isInOrder) -> LoopBuilder::Values {
                    return {isInOrder ? slot : b.loadIndex(ids, slot)};
                  })[0];
}

/// A thread stalls where it uses a load, so it should first start several. LLVM
/// does not unroll a loop that shuffles.
void Rows::buildUnrolledLoop(EdgePass &pass, Value begin, Value end,
                             function_ref<void(Value)> buildBody) {
  if (int64_t step = kernel.getOp().getScheduleAttr().getPrefetch(); step > 1) {
    Value covered = b.add(begin, b.floorTo(b.sub(end, begin), step));
    buildReducingLoop(b, begin, covered, step, pass.getTotals(),
                      [&](Value first) {
                        for (int64_t offset : llvm::seq(step))
                          buildBody(b.add(first, offset));
                      });
    begin = covered;
  }
  buildReducingLoop(b, begin, end, 1, pass.getTotals(), buildBody);
}

void Rows::buildPass(BodyEmitter &row, unsigned number, Value begin,
                     Value end) {
  GenericOp op = kernel.getOp();
  bool needsIds =
      op.hasArrayIn(Domain::Edge) || !op.getBody()->getOps<GuardOp>().empty();
  auto load = [&](Value slot) {
    EdgeIndices position = row.getPosition();
    position.slot = slot;
    position.source =
        op.hasArrayIn(Domain::Source) ? b.loadIndex(sources, slot) : Value();
    position.edge = needsIds ? loadId(slot) : Value();
    return position;
  };

  EdgePass pass(row, number);
  int64_t groupSize = kernel.getGroupSize();
  pass.build(begin, end, [&](EdgePass::Visitor visit) {
    if (groupSize < std::max(op.getScheduleAttr().getPrefetch(), 2U))
      return buildUnrolledLoop(pass, begin, end,
                               [&](Value slot) { visit(load(slot)); });

    // Each thread of the group loads one edge's indices for all.
    buildReducingLoop(
        b, begin, end, groupSize, pass.getTotals(), [&](Value first) {
          EdgeIndices own =
              load(b.min(b.add(first, kernel.getMember()), b.add(end, -1)));
          Value count = b.min(b.sub(end, first), b.index(groupSize));
          buildUnrolledLoop(pass, b.index(0), count, [&](Value member) {
            EdgeIndices position = own;
            position.slot = b.add(first, member);
            for (Value *index : {&position.source, &position.edge})
              if (*index)
                *index = arith::IndexCastUIOp::create(
                    b, b.getIndexType(),
                    kernel.shuffle(
                        arith::IndexCastUIOp::create(b, b.getI32Type(), *index),
                        member));
            visit(position);
          });
        });
  });
}

void Rows::buildShortRows() {
  unsigned numPasses = kernel.getSpace().getAnalysis().getNumPasses();
  kernel.forEachTile(
      b.add(b.dim(offsets, 0), -1), [&](Value destination, const Tile &tile) {
        Row own = locate(destination);
        Value longest = b.index(numPasses ? kEwrtGpuPartLength : INT64_MAX);
        b.when(b.isLess(longest, own.position.degree), false, [&] {
          BodyEmitter row(kernel, tile, own.position);
          for (unsigned pass : llvm::seq(numPasses))
            buildPass(row, pass, own.begin, own.end);
          storeRow(row);
        });
      });
}

void Rows::buildParts(unsigned pass) {
  kernel.forEachTile(b.dim(partOwners, 0), [&](Value part, const Tile &tile) {
    Value owner = b.loadIndex(partOwners, part);
    Row own = locate(b.loadIndex(longRows, owner));
    Value begin =
        b.add(own.begin, b.mul(b.sub(part, b.loadIndex(firstParts, owner)),
                               kEwrtGpuPartLength));
    BodyEmitter row(kernel, tile, own.position);
    loadPassesBefore(row, pass, totals, owner);
    buildPass(row, pass, begin,
              b.min(b.add(begin, kEwrtGpuPartLength), own.end));
    storePass(row, pass, states, part);
  });
}

void Rows::buildCombination(unsigned pass) {
  kernel.forEachTile(b.dim(longRows, 0), [&](Value owner, const Tile &tile) {
    EdgeIndices position = locate(b.loadIndex(longRows, owner)).position;
    Value first = b.loadIndex(firstParts, owner);
    BodyEmitter row(kernel, tile, position);
    combineStates(row, pass, states, first,
                  b.add(first, b.ceilDiv(position.degree, kEwrtGpuPartLength)));
    if (pass + 1 < kernel.getSpace().getAnalysis().getNumPasses())
      return storePass(row, pass, totals, owner);
    loadPassesBefore(row, pass, totals, owner);
    storeRow(row);
  });
}

void cuda::buildRowsKernel(GPUKernel &kernel) { Rows(kernel).buildShortRows(); }

void cuda::buildPartKernel(GPUKernel &kernel, unsigned pass) {
  Rows(kernel).buildParts(pass);
}

void cuda::buildCombineKernel(GPUKernel &kernel, unsigned pass) {
  Rows(kernel).buildCombination(pass);
}
