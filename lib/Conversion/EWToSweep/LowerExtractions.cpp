//===- LowerExtractions.cpp - tensor.extract in a body, as a gather -------===//
//
// An axis of the table is a feature if its index is just a loop, on which no
// other index depends. The other axes are picked. They are moved to the front
// and joined into rows, so that any extraction is what `ew.gather` lowers to,
// with its checks, its gradient and its fusion.
//
//   x[index[i], j]       gathers rows of x by `index` itself
//   x[index[i, j], k]    gathers them by a flat view of `index`
//   x[i, index[j]]       gathers rows of the transpose of x
//   x[i, index[i, j]]    gathers elements of x, by `i * columns + index[i, j]`
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

namespace {
/// An axis of the tensor that is extracted from.
struct TableAxis {
  Value index;
  Value extent;
  /// The loop that the index is, if any.
  std::optional<int> loop;
  bool isPicked = true;
};
} // namespace

/// Returns the loop that `index` is. torch-mlir writes an axis that might
/// broadcast as `extent == 1 ? 0 : i`, which is `i` if that is the loop's
/// extent.
static std::optional<int> findLoop(const LoopNest &nest, Value index) {
  Value extent, position;
  if (!matchPattern(
          index, m_Op<SelectOp>(m_Op<CmpIOp>(matchers::m_Any(&extent), m_One()),
                                m_Zero(), matchers::m_Any(&position))))
    return matchLoopIndex(index);
  auto test = index.getDefiningOp()->getOperand(0).getDefiningOp<CmpIOp>();
  std::optional<int> loop = matchLoopIndex(position);
  return loop && test.getPredicate() == CmpIPredicate::eq &&
                 isSameExtent(extent, nest.extents[*loop])
             ? loop
             : std::nullopt;
}

/// Returns the axes of the table, except those of extent 1 that are read at 0.
static SmallVector<TableAxis> getTableAxes(const LoopNest &nest,
                                           tensor::ExtractOp op) {
  LoweringContext &context = nest.context;
  SmallVector<TableAxis> axes;
  for (auto [axis, index, extent] :
       llvm::enumerate(op.getIndices(), buildShape(context, op.getTensor()))) {
    if (isZeroInteger(index) && isOneInteger(extent))
      continue;
    std::optional<int> loop = findLoop(nest, index);
    axes.push_back({index, extent, loop});
    if (loop && !isSameExtent(nest.extents[*loop], extent))
      context.require(
          context.compare(CmpIPredicate::ule, nest.extents[*loop], extent),
          "extracts {0} elements along axis " + Twine(axis) + ", of extent {1}",
          {nest.extents[*loop], extent});
  }
  return axes;
}

/// Marks the features among `axes`, and returns the loops that pick the rows.
static SmallVector<int> separateFeatures(const LoopNest &nest,
                                         MutableArrayRef<TableAxis> axes) {
  AxisSet picking, seen;
  for (const TableAxis &axis : axes) {
    if (!axis.loop)
      picking |= nest.findLoops(axis.index);
    else if (seen[*axis.loop])
      picking.set(*axis.loop);
    else
      seen.set(*axis.loop);
  }
  for (TableAxis &axis : axes)
    axis.isPicked = !axis.loop || picking[*axis.loop];
  return listLoops(picking);
}

/// Returns `table` with its picked axes first, and with only the features that
/// the loops reach.
static Value arrangeTable(const LoopNest &nest, Value table,
                          ArrayRef<TableAxis> axes) {
  LoweringContext &context = nest.context;
  auto shape = llvm::map_to_vector(axes, std::mem_fn(&TableAxis::extent));
  auto used = llvm::map_to_vector(axes, [&](const TableAxis &axis) {
    return axis.isPicked ? axis.extent : nest.extents[*axis.loop];
  });
  table = buildReshape(context, table, shape);
  if (!llvm::equal(used, shape, isSameExtent)) {
    SmallVector<OpFoldResult> zeros(axes.size(), context.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(axes.size(), context.getIndexAttr(1));
    table = tensor::ExtractSliceOp::create(context, table, zeros,
                                           getAsOpFoldResult(used), ones);
  }

  SmallVector<int> order;
  for (bool isPicked : {true, false})
    for (auto [number, axis] : llvm::enumerate(axes))
      if (axis.isPicked == isPicked)
        order.push_back(static_cast<int>(number));
  if (llvm::is_sorted(order))
    return table;
  SweepBuilder sweep(context.getLoc(), /*extents=*/{});
  Access access(Domain::Uniform, order);
  for (int axis : order) {
    access.axes[axis] = sweep.getNumAxes();
    sweep.extents.push_back(used[axis]);
  }
  return sweep.buildWithResult(context, sweep.addInput(table, access));
}

/// If `index` is `i < 0 ? i + n : i`, returns `i`.
static Value matchWrapped(Value index) {
  auto select = index.getDefiningOp<SelectOp>();
  auto test = select ? select.getCondition().getDefiningOp<CmpIOp>() : nullptr;
  return test && test.getPredicate() == CmpIPredicate::slt &&
                 test.getLhs() == select.getFalseValue() &&
                 isZeroInteger(test.getRhs())
             ? test.getLhs()
             : nullptr;
}

/// Returns the values of `index`, as i32 or i64.
static LoopTensor buildIndices(const LoopNest &nest, Value index) {
  if (auto cast = index.getDefiningOp<IndexCastOp>())
    index = cast.getIn();
  SmallVector<int> loops = listLoops(nest.findLoops(index));
  if (LoopTensor given = nest.reads.lookup(index);
      given.tensor && given.getLoops() == loops &&
      (index.getType().isInteger(32) || index.getType().isInteger(64)))
    return given;

  LoopSweep sweep(nest, loops);
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  Value element = sweep.get(index);
  // An error should show a negative index as the user gave it.
  if (Value given = matchWrapped(index)) {
    Value isNegative = CmpIOp::create(b, CmpIPredicate::slt, element,
                                      createScalar(b, element.getType(), 0));
    element = SelectOp::create(b, isNegative, sweep.get(given), element);
  }
  return sweep.build(castInteger(b, element, b.getI64Type()), loops);
}

/// Returns the row that the `picked` axes name in each iteration of `loops`.
static Value buildRowNumbers(const LoopNest &nest, ArrayRef<TableAxis> picked,
                             ArrayRef<int> loops) {
  LoweringContext &context = nest.context;
  if (llvm::hasSingleElement(picked))
    return buildIndices(nest, picked.front().index).tensor;

  LoopSweep sweep(nest, loops);
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  Value row;
  for (const TableAxis &axis : picked) {
    Value index;
    if (axis.loop) {
      index = sweep.getPosition(*axis.loop);
    } else {
      // The gather checks only the row, which a wrong index may well hit.
      LoopTensor indices = buildIndices(nest, axis.index);
      Edges edges = {{buildFlat(context, indices.tensor), axis.extent}};
      CheckOp::create(context, edges.buildGraph(context));
      index = castInteger(b, sweep.read(indices), b.getI64Type());
    }
    if (row) {
      Value extent = castInteger(b, axis.extent, b.getI64Type());
      index = AddIOp::create(b, MulIOp::create(b, row, extent), index);
    }
    row = index;
  }
  return sweep.build(row, loops).tensor;
}

LoopTensor ew::lowerExtraction(const LoopNest &nest, tensor::ExtractOp op) {
  LoweringContext &context = nest.context;
  SmallVector<TableAxis> axes = getTableAxes(nest, op);
  if (failed(context.getStatus()))
    return {};
  SmallVector<int> loops = separateFeatures(nest, axes), features;
  Value table = arrangeTable(nest, op.getTensor(), axes);
  for (const TableAxis &axis : axes)
    if (!axis.isPicked)
      features.push_back(*axis.loop);
  auto picked = llvm::filter_to_vector(axes, std::mem_fn(&TableAxis::isPicked));
  if (picked.empty())
    return {table, features};

  SmallVector<Value> shape = buildShape(context, table);
  Value numRows =
      buildCount(context, ValueRange(shape).take_front(picked.size()));
  shape.erase(shape.begin() + 1, shape.begin() + picked.size());
  shape.front() = numRows;
  Edges edges = {
      {buildFlat(context, buildRowNumbers(nest, picked, loops)), numRows}};
  Value rows = buildGather(context, edges, buildReshape(context, table, shape),
                           Domain::Source);
  llvm::append_range(loops, features);
  return {buildReshape(context, rows, nest.getExtents(loops)), loops};
}
