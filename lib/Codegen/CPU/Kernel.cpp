//===- Kernel.cpp - A kernel function under construction ------------------===//

#include "Kernel.h"

#include "edgewise/Dialect/EWRT/EWRT.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

SmallVector<Value> mlir::ew::cpu::getCaptures(GenericOp op) {
  SmallVector<Value> captures(op->getOperands().drop_front());
  SetVector<Value> scalars;
  getUsedValuesDefinedAbove(op.getRegion(), scalars);
  for (Value scalar : scalars)
    if (!matchPattern(scalar, m_Constant()))
      captures.push_back(scalar);
  return captures;
}

static int64_t getBytes(Value scalar) {
  return scalar.getType().getIntOrFloatBitWidth() / 8;
}

StateLayout::StateLayout(LoopBuilder &b, GenericOp op,
                         const FeatureSpace &space, ValueRange extents)
    : bytes(b.index(0)) {
  SmallVector<OpResult> reductions = getReductions(op);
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

Kernel::Kernel(GenericOp op, const FeatureSpace &space, SymbolTable &symbols,
               const Twine &name)
    : op(op), space(space), b(op.getLoc(), op.getContext()),
      function(func::FuncOp::create(op.getLoc(), name.str(),
                                    ewrt::getKernelType(op.getContext()))) {
  function.setPrivate();
  symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));

  SmallVector<Value> captures = getCaptures(op);
  ValueRange unpacked =
      ewrt::UnpackOp::create(b, ValueRange(captures).getTypes(),
                             function.getArgument(1))
          .getResults();
  captured.map(captures, unpacked);
  extents = space.buildExtents(b, unpacked);
  for (auto [operand, memref] : llvm::zip(op.getArrays(), unpacked))
    arrays.push_back(viewOperand(operand, memref));
}

ValueRange Kernel::unpackTask(TypeRange types) {
  return ewrt::UnpackOp::create(b, types, function.getArgument(2)).getResults();
}

Value Kernel::getCaptured(Value value) {
  if (Value unpacked = captured.lookupOrNull(value))
    return unpacked;
  return b.clone(*value.getDefiningOp())->getResult(0);
}

Array Kernel::viewOperand(OpOperand &operand, Value memref) {
  Array array;
  array.axes = space.getAxes(operand);
  array.strides.resize(space.getNumAxes());
  Value stride = b.index(1);
  for (unsigned axis : llvm::reverse(llvm::seq(space.getNumAxes()))) {
    if (!array.axes[axis])
      continue;
    array.strides[axis] = stride;
    Value extent = extents[axis];
    if (std::optional<unsigned> own = space.getStretchedAxis(operand, axis)) {
      extent = b.dim(memref, *own);
      Value stretches = b.isEqual(extent, 1);
      array.strides[axis] =
          b.createOrFold<arith::SelectOp>(stretches, b.index(0), stride);
      if (axis + 1 == space.getNumAxes())
        array.stretchesInnermost = stretches;
    }
    stride = b.mul(stride, extent);
  }
  array.rowStride = stride;

  bool hasRows = op.getAccess(operand).getDomain() != Domain::Uniform;
  Value size = hasRows ? b.mul(b.dim(memref, 0), stride) : stride;
  auto flatType = MemRefType::get(ShapedType::kDynamic,
                                  getElementTypeOrSelf(memref.getType()));
  array.elements = memref::ReinterpretCastOp::create(
      b, flatType, memref, /*offset=*/b.getIndexAttr(0), OpFoldResult(size),
      /*strides=*/OpFoldResult(b.getIndexAttr(1)));
  return array;
}

DenseMap<Value, Array> Kernel::viewStates(Value states) {
  StateLayout layout(b, op, space, extents);
  DenseMap<Value, Array> views;
  for (Value reduction : getReductions(op)) {
    auto toElements = [&](Value bytes) {
      return b.createOrFold<arith::DivUIOp>(bytes,
                                            b.index(getBytes(reduction)));
    };
    Value offset = layout.byteOffsets[reduction];
    Array &array = views[reduction];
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
