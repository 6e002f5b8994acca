//===- Kernel.cpp - A kernel function under construction ------------------===//

#include "Kernel.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

SmallVector<Value> mlir::ew::codegen::getCaptures(GenericOp op) {
  SetVector<Value> values;
  for (OpOperand &array : op.getArrays()) {
    if (auto iota = array.get().getDefiningOp<IotaOp>())
      values.insert_range(iota.getExtents());
    else
      values.insert(array.get());
  }
  values.insert_range(op.getExtents());
  getUsedValuesDefinedAbove(op.getRegion(), values);
  values.remove_if(
      [](Value value) { return matchPattern(value, m_Constant()); });
  return llvm::to_vector(values);
}

static int64_t getBytes(Value scalar) {
  return getStorageBits(scalar.getType()) / 8;
}

StateLayout::StateLayout(LoopBuilder &b, const FeatureSpace &space,
                         ValueRange extents)
    : bytes(b.index(0)) {
  auto reductions = space.getOp().getBody()->getOps<ReduceOp>();
  int64_t alignment = 1;
  for (Value reduction : reductions)
    alignment = std::max(alignment, getBytes(reduction));

  for (Value reduction : reductions) {
    byteOffsets[reduction] = bytes;
    Value size = buildSize(b, extents, space.getAxes(reduction));
    bytes = b.add(bytes, b.mul(size, getBytes(reduction)));
    if (getBytes(reduction) < alignment)
      bytes = b.floorTo(b.add(bytes, alignment - 1), alignment);
  }
}

//===----------------------------------------------------------------------===//
// Captures
//===----------------------------------------------------------------------===//

Type mlir::ew::codegen::getTypeInKernel(Value capture) {
  auto memref = dyn_cast<MemRefType>(capture.getType());
  if (!memref)
    return capture.getType();
  // A vector of booleans in memory would be packed into bits.
  Type element = memref.getElementType();
  return MemRefType::get(memref.getShape(),
                         element.isInteger(1)
                             ? IntegerType::get(capture.getContext(), 8)
                             : element);
}

void Kernel::bindCaptures(ValueRange values) {
  captured.map(getCaptures(op), values);
  for (Value extent : op.getExtents())
    ownExtents.push_back(getCaptured(extent));
  extents = space.buildExtents(b, ownExtents);
  for (OpOperand &operand : op.getArrays())
    arrays.push_back(viewOperand(operand));
}

Value Kernel::scaleRows(Value rows) {
  SmallVector<Value> own = ownExtents;
  own.front() = rows;
  return space.buildExtents(b, own).front();
}

Value Kernel::getCaptured(Value value) {
  if (Value unpacked = captured.lookupOrNull(value))
    return unpacked;
  return b.clone(*value.getDefiningOp())->getResult(0);
}

BufferView Kernel::viewOperand(OpOperand &operand) {
  Access access(op.getAccess(operand));
  auto iota = operand.get().getDefiningOp<IotaOp>();
  Value memref = iota ? Value() : getCaptured(operand.get());
  auto getOwnExtent = [&](size_t axis) {
    return iota ? getCaptured(iota.getExtents()[axis])
                : b.dim(memref, static_cast<int64_t>(axis));
  };

  BufferView array;
  array.elementType = getElementTypeOrSelf(operand.get());
  array.axes = space.getAxes(access);
  array.strides.resize(space.getNumAxes());
  if (access.stretch.none())
    array.innermostAxis = space.findInnermostAxis(access);
  Value stride = b.index(1);
  for (size_t position : llvm::reverse(llvm::seq(access.axes.size()))) {
    int own = access.axes[position];
    if (own == kUnit)
      continue;
    Value extent = access.stretch[own]
                       ? getOwnExtent(access.getNumRowAxes() + position)
                       : ownExtents[own];
    if (std::optional<unsigned> axis = space.findAxis(own)) {
      array.strides[*axis] = stride;
      if (access.stretch[own]) {
        Value stretches = b.isEqual(extent, 1);
        array.strides[*axis] =
            b.createOrFold<arith::SelectOp>(stretches, b.index(0), stride);
        if (isOneInteger(stride)) {
          array.stretchesLast = stretches;
          array.lastAxis = *axis;
        }
      }
    }
    stride = b.mul(stride, extent);
  }
  array.rowStride = stride;
  if (iota)
    return array;

  Value size = access.getNumRowAxes() ? b.mul(getOwnExtent(0), stride) : stride;
  if (std::optional<Window> window = getWindow(operand.get().getType())) {
    array.offset = window->offset;
    array.rowStride = b.index(window->rowStride);
    size = b.mul(getOwnExtent(0), array.rowStride);
    // Without a graph, the rows are one of the sweep's axes.
    if (int own = access.getNumRowAxes() ? kUnit : access.axes.front();
        own != kUnit)
      if (std::optional<unsigned> axis = space.findAxis(own)) {
        array.strides[*axis] = array.rowStride;
        if (array.innermostAxis == axis)
          array.innermostAxis.reset();
      }
  }
  array.elements = memref::ReinterpretCastOp::create(
      b, MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(memref)),
      memref,
      /*offset=*/b.getIndexAttr(0), OpFoldResult(size),
      /*strides=*/OpFoldResult(b.getIndexAttr(1)));
  return array;
}

States Kernel::viewStates(Value states) {
  StateLayout layout(b, space, extents);
  States views;
  for (Value reduction : op.getBody()->getOps<ReduceOp>()) {
    auto toElements = [&](Value bytes) {
      return b.createOrFold<arith::DivUIOp>(bytes,
                                            b.index(getBytes(reduction)));
    };
    Value offset = layout.byteOffsets[reduction];
    BufferView &array = views[reduction];
    array.elementType = reduction.getType();
    array.elements = memref::ViewOp::create(
        b, MemRefType::get(ShapedType::kDynamic, reduction.getType()), states,
        offset, toElements(b.sub(b.dim(states, 0), offset)));
    array.rowStride = toElements(layout.bytes);
    array.axes = space.getAxes(reduction);
    for (unsigned axis : llvm::seq(space.getNumAxes()))
      array.strides.push_back(
          buildSize(b, extents, array.axes >> (axis + 1) << (axis + 1)));
  }
  return views;
}
