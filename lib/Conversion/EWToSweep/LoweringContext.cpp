//===- LoweringContext.cpp - Lowering one op to sweeps --------------------===//

#include "LoweringContext.h"

#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

Value LoweringContext::isEqual(Value left, Value right) {
  if (sweep::isSameExtent(left, right))
    return arith::ConstantIntOp::create(*this, 1, /*width=*/1);
  return compare(arith::CmpIPredicate::eq, left, right);
}

void LoweringContext::require(Value condition, const Twine &message,
                              ValueRange values) {
  if (matchPattern(condition, m_One()) || failed(status))
    return;
  std::string text =
      ("'" + op->getName().getStringRef() + "' " + message).str();
  if (!matchPattern(condition, m_Zero())) {
    ewrt::AssertOp::create(*this, condition, text, values);
    return;
  }

  for (auto [field, value] : llvm::enumerate(values)) {
    std::optional<int64_t> known = getConstantIntValue(value);
    std::string placeholder = "{" + std::to_string(field) + "}";
    if (size_t at = text.find(placeholder); at != std::string::npos)
      text.replace(at, placeholder.size(),
                   known ? std::to_string(*known) : "?");
  }
  status = emitError(text);
}

Value LoweringContext::requireEqual(Value left, Value right,
                                    const Twine &message) {
  require(isEqual(left, right), message, {left, right});
  if (getConstantIntValue(right))
    std::swap(left, right);
  else if (!getConstantIntValue(left))
    return left;

  // Past the check the extent is known, even if no type says so.
  right.replaceUsesWithIf(left, [&](OpOperand &use) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && op->isBeforeInBlock(user);
  });
  return left;
}

void LoweringContext::requireType(Value tensor, Type type) {
  for (auto [axis, known] : llvm::enumerate(cast<ShapedType>(type).getShape()))
    if (ShapedType::isStatic(known))
      requireEqual(extent(tensor, static_cast<int64_t>(axis)), index(known),
                   "gives the extent {0} on axis " + Twine(axis) +
                       ", but its result's type says {1}");
}

InFlightDiagnostic LoweringContext::refuse() {
  status = failure();
  return emitError() << "Edgewise cannot compile this '" << op->getName()
                     << "': ";
}

void LoweringContext::replaceOp(ValueRange results) {
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    if (isa<TensorType>(old.getType()))
      requireType(result, old.getType());
    if (failed(status))
      return;
    sweep::replaceTensor(*this, old, result);
  }
  op->erase();
}

Value ew::convertOperand(LoweringContext &context, Value operand, Type type) {
  return buildConvert(context, buildConvert(context, operand, type),
                      getArithmeticType(type));
}
