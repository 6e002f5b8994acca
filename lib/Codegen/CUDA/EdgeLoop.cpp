//===- EdgeLoop.cpp - A loop with several edges in flight -----------------===//
//
// A thread stalls where it first uses a load. So each step of the loop takes a
// batch of edges, and begins with all of its loads: the rows of this batch, and
// the indices of the next.
//
// Past the end, the batch's first edge stands in. It writes its outputs again,
// and is left out of the reductions, so there is no loop for the remainder.
//
//===----------------------------------------------------------------------===//

#include "EdgeLoop.h"
#include "Codegen/Common/EdgePass.h"

#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

namespace {
class EdgeLoop {
public:
  EdgeLoop(GPUKernel &kernel, EdgePass &pass, const EdgeRange &range)
      : kernel(kernel), b(kernel.getBuilder()), pass(pass), range(range),
        batchSize(
            std::clamp<int64_t>(kernel.getOp().getScheduleAttr().getPrefetch(),
                                1, kEwrtLookahead / 2)) {}

  void build(const BodyEmitter &invariant);

private:
  Value getPosition(Value first, int64_t number) {
    return b.add(first, b.mul(range.stride, number));
  }
  Value exists(Value first, int64_t number);

  TileValue loadIndices(Value first);
  EdgeIndices locate(EdgeIndices row, const TileValue &indices, Value first,
                     int64_t number);
  void loadRows(MutableArrayRef<BodyEmitter> edges);

  GPUKernel &kernel;
  LoopBuilder &b;
  EdgePass &pass;
  const EdgeRange &range;
  int64_t batchSize;
  /// Which of a position's indices are loaded.
  std::array<bool, 3> isLoaded = {};
};
} // namespace

Value EdgeLoop::exists(Value first, int64_t number) {
  if (!isOneInteger(range.stride))
    return b.isLess(getPosition(first, number), range.end);
  // A row's length has 32 bits, which a GPU compares in one instruction.
  return b.isLess(
      arith::ConstantIntOp::create(b, number, 32),
      arith::IndexCastUIOp::create(b, b.getI32Type(), b.sub(range.end, first)));
}

/// Returns a vector for each kind of index. LLVM would sink a scalar load that
/// the loop carries into the next step.
TileValue EdgeLoop::loadIndices(Value first) {
  std::array<SmallVector<Value>, 3> lists;
  for (int64_t number : llvm::seq(batchSize))
    for (auto [list, index] :
         llvm::zip_equal(lists, range.loadIndices(getPosition(first, number))))
      if (index)
        list.push_back(index);
  TileValue indices;
  for (auto [list, isThere] : llvm::zip_equal(lists, isLoaded)) {
    isThere = !list.empty();
    if (isThere)
      indices.vectors.push_back(vector::FromElementsOp::create(
          b, VectorType::get(batchSize, b.getI32Type()), list));
  }
  return indices;
}

EdgeIndices EdgeLoop::locate(EdgeIndices row, const TileValue &indices,
                             Value first, int64_t number) {
  auto choose = [&](Value own, Value standIn) -> Value {
    return number
               ? arith::SelectOp::create(b, exists(first, number), own, standIn)
               : own;
  };
  row.edge = row.slot = choose(getPosition(first, number), first);
  const Value *next = indices.vectors.begin();
  for (auto [index, isThere] : llvm::zip_equal(
           std::array{&row.source, &row.edge, &row.destination}, isLoaded)) {
    if (!isThere)
      continue;
    Value own = vector::ExtractOp::create(b, *next, number);
    Value standIn = vector::ExtractOp::create(b, *next++, 0);
    *index =
        arith::IndexCastUIOp::create(b, b.getIndexType(), choose(own, standIn));
  }
  return row;
}

/// Builds what the edges load. No load moves above a shuffle, so that includes
/// the tree folds, each of which first loads its terms for all the edges.
void EdgeLoop::loadRows(MutableArrayRef<BodyEmitter> edges) {
  const FeatureSpace &space = kernel.getSpace();
  SetVector<Value> needed;
  needed.insert_range(pass.getRoots());
  for (size_t next = 0; next < needed.size(); ++next)
    if (Operation *op = needed[next].getDefiningOp();
        op && space.getAnalysis().variesByEdge(needed[next]))
      needed.insert_range(op->getOperands());
  auto isWanted = [&](Value value) {
    return needed.contains(value) && space.getAnalysis().variesByEdge(value) &&
           (space.getAxes(value) & ~space.getFreeAxes()).none();
  };

  Block *body = kernel.getOp().getBody();
  for (BodyEmitter &edge : edges)
    for (Value input : llvm::make_filter_range(body->getArguments(), isWanted))
      edge.get(input);

  // To save registers, ptxas would sink each load to its first use. It moves
  // none across an event for the profiler, which has no other effect. A fold's
  // loads lie among its arithmetic, so there it is told of the spare registers.
  if (space.getAnalysis().getFoldedAxes().none())
    NVVM::PMEventOp::create(b, IntegerAttr(), b.getI32IntegerAttr(0));
  else
    kernel.setMinBlocks(2);

  for (FoldOp fold : body->getOps<FoldOp>()) {
    std::optional<unsigned> axis = space.findAxis(fold.getAxis());
    if (!axis || !fold.getTree() || !isWanted(fold))
      continue;
    auto partials = llvm::map_to_vector(edges, [&](BodyEmitter &edge) {
      edge.hoist(fold.getValue(),
                 [&](Value value) { return !space.getAxes(value)[*axis]; });
      return kernel.beginTreeFold(edge, fold, *axis);
    });
    for (auto [edge, own] : llvm::zip_equal(edges, partials))
      edge.bind(fold, kernel.finishTreeFold(fold, own));
  }
}

void EdgeLoop::build(const BodyEmitter &invariant) {
  SmallVector<TileValue> carried(pass.getTotals());
  carried.push_back(loadIndices(range.begin));
  MutableArrayRef<TileValue> totals = MutableArrayRef(carried).drop_back();

  Value step = b.mul(range.stride, batchSize);
  buildReducingLoop(b, range.begin, range.end, step, carried, [&](Value first) {
    SmallVector<BodyEmitter, 0> edges;
    for (int64_t number : llvm::seq(batchSize))
      edges.emplace_back(invariant, locate(invariant.getPosition(),
                                           carried.back(), first, number));
    carried.back() = loadIndices(b.add(first, step));
    if (batchSize > 1)
      loadRows(edges);

    pass.visit(edges.front(), totals);
    for (int64_t number : llvm::seq<int64_t>(1, batchSize)) {
      SmallVector<TileValue> updated(totals);
      pass.visit(edges[number], updated);
      Value isThere = exists(first, number);
      for (auto [total, own] : llvm::zip_equal(totals, updated))
        for (auto [before, after] : llvm::zip_equal(total.vectors, own.vectors))
          before = arith::SelectOp::create(b, isThere, after, before);
    }
  });
  llvm::copy(totals, pass.getTotals().begin());
}

void cuda::buildEdgeLoop(GPUKernel &kernel, BodyEmitter &row, unsigned number,
                         const EdgeRange &edges) {
  EdgePass pass(row, number);
  pass.build(edges.begin, edges.end, /*needsEdge=*/true,
             [&](const BodyEmitter &invariant) {
               EdgeLoop(kernel, pass, edges).build(invariant);
             });
}
