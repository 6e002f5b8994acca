//===- TransformChains.cpp - Chains of transforms -------------------------===//

#include "TransformChains.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

Value ew::buildConversion(ImplicitLocOpBuilder &builder, Value value,
                          Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  Differences needed(from, type);
  auto castIf = [&](bool isTime) {
    if (isTime && std::exchange(needed.elementType, false))
      value = CastOp::create(
          builder,
          cast<ShapedType>(value.getType()).clone(getElementTypeOrSelf(type)),
          value);
  };
  auto relayoutIf = [&](bool isTime) {
    if (isTime && std::exchange(needed.layout, false))
      value = RelayoutOp::create(
          builder, inLayout(value.getType(), getLayout(type)), value);
  };

  // Elements travel at their narrowest, and a GPU does what it can.
  bool startsOnGPU = getPlace(from) != kHost;
  int64_t growth = getElementBytes(type) - getElementBytes(from);
  castIf(growth < 0 || (growth == 0 && startsOnGPU));
  relayoutIf(startsOnGPU);
  if (needed.place)
    value = TransferOp::create(builder,
                               withEncoding(value.getType(),
                                            getLayout(value.getType()),
                                            getEncodedPlace(type)),
                               value);
  relayoutIf(true);
  castIf(true);
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, type, value);
}

void ew::retype(Value value, Type type) {
  value.setType(type);
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    if (auto elements = dyn_cast<DenseElementsAttr>(constant.getValue()))
      constant.setValueAttr(elements.reshape(cast<ShapedType>(type)));
}
