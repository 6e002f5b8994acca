//===- PushSlices.cpp - Slices move up to their sources -------------------===//
//
// A slice of the features of a per-edge tensor is computed from slices of that
// tensor's own operands. So a gather reads less of each node, and a matmul
// takes fewer columns of its weights.
//
//   %z = sweep.generic ins(%e, %w) { mulf, fold }
//   %gate = tensor.extract_slice %z[0, 64] [%n, 64]
//
// becomes
//
//   %columns = tensor.extract_slice %w[0, 64] [16, 64]
//   %gate = sweep.generic ins(%e, %columns) { mulf, fold }
//
//===----------------------------------------------------------------------===//

#include "SimplifyRules.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Slices.h"

using namespace mlir;
using namespace mlir::sweep;
using tensor::ExtractSliceOp;

/// Bounds the copies of one op. A matmul in many narrow pieces is also slow.
constexpr size_t kMaxSlices = 16, kMaxSlicesOfContraction = 8;

/// Rewrites a slice that keeps all rows as one for each axis, and a view for
/// the axes that it drops.
static bool separateAxes(ExtractSliceOp op) {
  SmallVector<AxisRange> ranges;
  for (auto [axis, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    auto own = static_cast<int64_t>(axis);
    if (isZeroInteger(offset) && isOneInteger(stride) &&
        hasExtent(op.getSource(), own, size))
      continue;
    auto known = getConstantIntValues({offset, size, stride});
    if (own == 0 || !known || (*known)[1] <= 0 ||
        !getStaticExtent(op.getSource(), own))
      return false;
    ranges.push_back({own, (*known)[0], (*known)[1], (*known)[2]});
  }
  if (matchSlice(op) && !op.getSource().getDefiningOp<tensor::CastOp>() &&
      op.getOffsets().empty() && op.getStrides().empty() &&
      !op.isDynamicSize(ranges.front().axis))
    return false;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value slice = op.getSource();
  {
    PinScope pin(op, ew::getAssignedPlace(op));
    for (AxisRange range : ranges)
      slice = buildSlice(builder, slice, range);
  }
  replaceTensor(builder, op,
                buildReshape(builder, slice, buildShape(builder, op)));
  op.erase();
  return true;
}

using Slices = SmallVector<std::pair<AxisRange, SmallVector<ExtractSliceOp>>>;

/// Collects the slices of the features of `tensor`, by their range.
static void collectSlices(Value tensor, Slices &slices) {
  for (Operation *user : tensor.getUsers()) {
    if (auto view = dyn_cast<tensor::CastOp>(user))
      collectSlices(view, slices);
    auto slice = dyn_cast<ExtractSliceOp>(user);
    std::optional<AxisRange> range =
        slice && !slice->use_empty() ? matchFeatureSlice(slice) : std::nullopt;
    if (!range)
      continue;
    auto *known = llvm::find_if(
        slices, [&](const auto &entry) { return entry.first == *range; });
    if (known == slices.end())
      slices.push_back({*range, {slice}});
    else
      known->second.push_back(slice);
  }
}

/// Returns whether copying `op` for these slices repeats little.
static bool isWorthSlicing(Operation *op, const Slices &slices) {
  auto sweep = dyn_cast<GenericOp>(op);
  if (!sweep || findContractions(sweep).empty())
    return !sweep || slices.size() <= kMaxSlices;
  double share = 0;
  for (AxisRange range : llvm::make_first_range(slices))
    share +=
        static_cast<double>(range.size) /
        static_cast<double>(*getStaticExtent(op->getResult(0), range.axis));
  return slices.size() <= kMaxSlicesOfContraction && share <= 2;
}

/// Builds `range` of the result of `op` from slices of its operands, or returns
/// null.
static Value buildFromOperands(ImplicitLocOpBuilder &builder, Operation *op,
                               AxisRange range) {
  Value result = op->getResult(0);
  if (auto sweep = dyn_cast<GenericOp>(op)) {
    Access output(sweep.getAccess(sweep.getArrays().back()));
    int axis = output.axes[range.axis - output.getNumRowAxes()];
    return canRestrict(sweep, axis)
               ? buildRestricted(builder, sweep, range.along(axis))
               : Value();
  }
  if (auto view = dyn_cast<ReshapeOp>(op)) {
    SmallVector<Value> shape(view.getExtents());
    std::optional<AxisRange> mapped =
        mapRange(range, shape, buildShape(builder, view.getSource()));
    if (!mapped)
      return nullptr;
    shape[range.axis] = arith::ConstantIndexOp::create(builder, range.size);
    return buildReshape(builder, buildSlice(builder, view.getSource(), *mapped),
                        shape);
  }
  auto slice = dyn_cast<ExtractSliceOp>(op);
  std::optional<AxisRange> outer = slice ? matchSlice(slice) : std::nullopt;
  if (Concat::match(result) || (outer && outer->axis == range.axis))
    return buildSlice(builder, result, range);
  return nullptr;
}

static bool pushSlicesThrough(Operation *op) {
  Slices slices;
  collectSlices(op->getResult(0), slices);
  if (slices.empty() || !isWorthSlicing(op, slices))
    return false;
  // Use lists are in no particular order, and the program should be.
  llvm::sort(slices, [](const auto &left, const auto &right) {
    return left.first < right.first;
  });

  bool hasChanged = false;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  PinScope pin(op, ew::getAssignedPlace(op));
  for (auto &[range, ops] : slices) {
    Value piece = buildFromOperands(builder, op, range);
    if (!piece)
      continue;
    for (ExtractSliceOp slice : ops) {
      replaceTensor(builder, slice, piece);
      slice.erase();
    }
    hasChanged = true;
  }
  return hasChanged;
}

bool sweep::pushSlices(func::FuncOp function) {
  SmallVector<ExtractSliceOp> slices;
  function.walk([&](ExtractSliceOp op) { slices.push_back(op); });
  if (slices.empty())
    return false;

  bool hasChanged = false;
  EdgeRows before(function);
  llvm::erase_if(slices, [&](ExtractSliceOp op) {
    return !before.contains(op.getSource());
  });
  for (ExtractSliceOp op : slices)
    hasChanged |= separateAxes(op);

  // An op is erased only as a slice of an earlier one, so after its own turn.
  EdgeRows edgeRows(function);
  SmallVector<Operation *> ops = getTensorOps(function);
  for (Operation *op : llvm::reverse(ops))
    if (op->getNumResults() == 1 && edgeRows.contains(op->getResult(0)))
      hasChanged |= pushSlicesThrough(op);
  return hasChanged;
}
