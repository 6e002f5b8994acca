//===- Slices.cpp - Slices and concatenations along one axis --------------===//

#include "edgewise/Dialect/Sweep/Utils/Slices.h"

#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::sweep;

/// Returns the only axis along which `op` takes less than all of `whole`.
static std::optional<AxisRange> matchRange(OffsetSizeAndStrideOpInterface op,
                                           Value whole) {
  std::optional<AxisRange> range;
  for (auto [axis, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    auto own = static_cast<int64_t>(axis);
    if (isZeroInteger(offset) && isOneInteger(stride) &&
        hasExtent(whole, own, size))
      continue;
    auto known = getConstantIntValues({offset, size, stride});
    if (range || !known || (*known)[1] <= 0 || !getStaticExtent(whole, own))
      return std::nullopt;
    range = {own, (*known)[0], (*known)[1], (*known)[2]};
  }
  return range;
}

std::optional<AxisRange> sweep::matchSlice(tensor::ExtractSliceOp slice) {
  if (slice.getDroppedDims().any())
    return std::nullopt;
  return matchRange(slice, slice.getSource());
}

std::optional<AxisRange>
sweep::matchFeatureSlice(tensor::ExtractSliceOp slice) {
  std::optional<AxisRange> range = matchSlice(slice);
  return range && range->axis > 0 ? range : std::nullopt;
}

/// Looks through the views that keep a static row.
static bool isOnlyReadBySweeps(Value tensor) {
  return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
    if (auto view = dyn_cast<ReshapeOp>(use.getOwner()))
      return getRowBytes(view) && keepsRows(view, tensor) &&
             isOnlyReadBySweeps(view);
    auto reader = dyn_cast<GenericOp>(use.getOwner());
    return reader && reader.isDpsInput(&use);
  });
}

bool sweep::isReadInPlace(Operation *op) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  std::optional<AxisRange> range = slice ? matchSlice(slice) : std::nullopt;
  return range && range->axis == 1 && range->stride == 1 &&
         getRowBytes(slice.getSource()) && getRowBytes(slice) &&
         slice.getOffsets().empty() && slice.getStrides().empty() &&
         isOnlyReadBySweeps(slice);
}

//===----------------------------------------------------------------------===//
// Concatenations
//===----------------------------------------------------------------------===//

std::optional<Concat> Concat::match(Value tensor) {
  Concat concat;
  Value rest = skipCasts(tensor);
  while (auto insertion = rest.getDefiningOp<tensor::InsertSliceOp>()) {
    std::optional<AxisRange> range = matchRange(insertion, insertion.getDest());
    if (!range || range->stride != 1 || insertion.getDroppedDims().any())
      return std::nullopt;
    concat.parts.push_back({skipCasts(insertion.getSource()), *range});
    rest = insertion.getDest();
  }
  if (concat.parts.empty() || !rest.getDefiningOp<tensor::EmptyOp>())
    return std::nullopt;

  std::ranges::reverse(concat.parts);
  int64_t end = 0;
  for (const Part &part : concat.parts)
    if (part.range.axis != concat.getAxis() ||
        part.range.offset != std::exchange(end, part.range.getEnd()))
      return std::nullopt;
  if (end != getStaticExtent(rest, concat.getAxis()))
    return std::nullopt;
  return concat;
}

/// Returns `shape` as the sizes of a slice.
static SmallVector<OpFoldResult> getSizes(ValueRange shape, Type element,
                                          Builder &builder) {
  RankedTensorType type = getTensorType(shape, element);
  return llvm::map_to_vector(llvm::seq(type.getRank()), [&](int64_t axis) {
    return type.isDynamicDim(axis)
               ? OpFoldResult(shape[axis])
               : OpFoldResult(builder.getIndexAttr(type.getDimSize(axis)));
  });
}

Value sweep::buildConcat(ImplicitLocOpBuilder &builder, ValueRange parts,
                         int64_t axis) {
  if (parts.size() == 1)
    return parts.front();
  SmallVector<Value> shape = buildShape(builder, parts.front());
  for (Value part : parts.drop_front()) {
    for (auto [own, extent] : llvm::enumerate(buildShape(builder, part))) {
      if (std::cmp_equal(own, axis))
        shape[own] = builder.createOrFold<arith::AddIOp>(shape[own], extent);
      else if (getConstantIntValue(extent))
        shape[own] = extent;
    }
  }

  Type element = getElementTypeOrSelf(parts.front());
  Value joined = buildEmpty(builder, shape, element);
  SmallVector<OpFoldResult> offsets(shape.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(shape.size(), builder.getIndexAttr(1));
  Value offset = arith::ConstantIndexOp::create(builder, 0);
  for (Value part : parts) {
    shape[axis] = buildExtent(builder, part, axis);
    offsets[axis] = getAsOpFoldResult(offset);
    joined = tensor::InsertSliceOp::create(
        builder,
        builder.createOrFold<tensor::CastOp>(getTensorType(shape, element),
                                             skipCasts(part)),
        joined, offsets, getSizes(shape, element, builder), strides);
    offset = builder.createOrFold<arith::AddIOp>(offset, shape[axis]);
  }
  return joined;
}

SmallVector<AxisRange> sweep::cutAxis(ArrayRef<AxisRange> ranges,
                                      int64_t extent) {
  SmallVector<int64_t> cuts = {0, extent};
  for (AxisRange range : ranges)
    cuts.append({range.offset, range.getEnd()});
  llvm::sort(cuts);
  SmallVector<AxisRange> pieces;
  for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    if (begin < end)
      pieces.push_back({ranges.front().axis, begin, end - begin});
  return pieces;
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// Only a sweep may read an iota, so this computes the offsets.
static Value buildSliceOfIota(ImplicitLocOpBuilder &builder,
                              SmallVector<Value> shape, AxisRange range) {
  SweepBuilder sweep(builder.getLoc(), shape);
  sweep.extents[range.axis] =
      arith::ConstantIndexOp::create(builder, range.size);
  ImplicitLocOpBuilder &b = sweep.bodyBuilder;
  Type word = b.getI64Type();
  Value offset = createScalar(b, word, 0);
  for (int axis : llvm::seq(sweep.getNumAxes())) {
    Value position = sweep.addInput(buildIota(builder, sweep.extents[axis]),
                                    {Domain::Uniform, axis});
    if (axis == range.axis)
      position = arith::AddIOp::create(
          b,
          arith::MulIOp::create(b, position,
                                createScalar(b, word, range.stride)),
          createScalar(b, word, range.offset));
    Value extent = builder.createOrFold<arith::IndexCastOp>(word, shape[axis]);
    offset = arith::AddIOp::create(b, arith::MulIOp::create(b, offset, extent),
                                   position);
  }
  return sweep.buildWithResult(builder, offset);
}

static Value buildSliceOfConcat(ImplicitLocOpBuilder &builder,
                                const Concat &concat, AxisRange range) {
  SmallVector<Value> pieces;
  for (const auto &[tensor, own] : concat.parts) {
    if (range.axis != own.axis) {
      pieces.push_back(buildSlice(builder, tensor, range));
      continue;
    }
    // How many of the range's elements lie before a position.
    auto countBefore = [&](int64_t position) {
      return std::clamp<int64_t>(
          llvm::divideCeilSigned(position - range.offset, range.stride), 0,
          range.size);
    };
    int64_t first = countBefore(own.offset), last = countBefore(own.getEnd());
    if (first < last)
      pieces.push_back(buildSlice(
          builder, tensor,
          {range.axis, range.offset + first * range.stride - own.offset,
           last - first, range.stride}));
  }
  return buildConcat(builder, pieces, concat.getAxis());
}

Value sweep::buildSlice(ImplicitLocOpBuilder &builder, Value tensor,
                        AxisRange range) {
  tensor = skipCasts(tensor);
  if (range.size == getStaticExtent(tensor, range.axis))
    return tensor;
  if (std::optional<Concat> concat = Concat::match(tensor))
    return buildSliceOfConcat(builder, *concat, range);
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>())
    if (std::optional<AxisRange> outer = matchSlice(slice);
        outer && outer->axis == range.axis)
      return buildSlice(builder, slice.getSource(),
                        {range.axis,
                         outer->offset + range.offset * outer->stride,
                         range.size, range.stride * outer->stride});

  SmallVector<Value> shape = buildShape(builder, tensor);
  if (tensor.getDefiningOp<IotaOp>())
    return buildSliceOfIota(builder, shape, range);
  SmallVector<OpFoldResult> offsets(shape.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(shape.size(), builder.getIndexAttr(1));
  SmallVector<OpFoldResult> sizes =
      getSizes(shape, getElementTypeOrSelf(tensor), builder);
  offsets[range.axis] = builder.getIndexAttr(range.offset);
  sizes[range.axis] = builder.getIndexAttr(range.size);
  strides[range.axis] = builder.getIndexAttr(range.size > 1 ? range.stride : 1);
  return tensor::ExtractSliceOp::create(builder, tensor, offsets, sizes,
                                        strides);
}

/// Returns how many elements the axes from `first` on span, if that is static
/// and not 0.
static std::optional<int64_t> getSizeFrom(ValueRange shape, size_t first) {
  int64_t size = 1;
  for (Value extent : shape.drop_front(first))
    if (int64_t known = getConstantIntValue(extent).value_or(0);
        known <= 0 || llvm::MulOverflow(size, known, size))
      return std::nullopt;
  return size;
}

std::optional<AxisRange> sweep::mapRange(AxisRange range, ValueRange from,
                                         ValueRange to) {
  // The range is one run of elements within each period.
  std::optional<int64_t> period = getSizeFrom(from, range.axis);
  if (!period || to.empty() || getSizeFrom(from, 1) != getSizeFrom(to, 1))
    return std::nullopt;
  int64_t step = *getSizeFrom(from, range.axis + 1);
  for (size_t axis : llvm::seq<size_t>(1, to.size())) {
    if (getSizeFrom(to, axis) != period)
      continue;
    int64_t own = *getSizeFrom(to, axis + 1);
    if (own == step)
      return range.along(static_cast<int64_t>(axis));
    if (range.stride == 1 && range.offset * step % own == 0 &&
        range.size * step % own == 0 && own != period)
      return AxisRange{static_cast<int64_t>(axis), range.offset * step / own,
                       range.size * step / own};
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

bool sweep::canRestrict(GenericOp op, int axis) {
  return axis != kUnit && op.getNumResults() == 1 && !op.getSchedule() &&
         (!op.getGraph() || Edges::of(op.getGraph())) &&
         getConstantIntValue(op.getExtents()[axis]) &&
         llvm::all_of(op.getInputsMutable(), [&](OpOperand &input) {
           Access access(op.getAccess(input));
           const int *found = llvm::find(access.axes, axis);
           return found == access.axes.end() ||
                  (!access.stretch[axis] &&
                   getStaticExtent(input.get(),
                                   access.getNumRowAxes() +
                                       (found - access.axes.begin())));
         });
}

Value sweep::buildRestricted(ImplicitLocOpBuilder &builder, GenericOp op,
                             AxisRange range) {
  SweepBuilder sweep(op);
  sweep.outputs[0].replaces = nullptr;
  sweep.extents[range.axis] =
      arith::ConstantIndexOp::create(builder, range.size);
  for (auto &[tensor, access] : sweep.inputs)
    if (const int *found = llvm::find(access.axes, range.axis);
        found != access.axes.end())
      tensor = skipCasts(buildSlice(
          builder, tensor,
          range.along(access.getNumRowAxes() + (found - access.axes.begin()))));
  return sweep.build(builder).getResult(0);
}
