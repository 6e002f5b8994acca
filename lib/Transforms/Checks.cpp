//===- Checks.cpp - Building run-time checks of extents -------------------===//

#include "edgewise/Transforms/Checks.h"

#include "edgewise/Dialect/EWRT/EWRT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ew;

void CheckBuilder::require(Value condition, const Twine &message,
                           ValueRange values) {
  if (matchPattern(condition, m_One()))
    return;
  std::string text =
      ("'" + op->getName().getStringRef() + "' " + message).str();
  if (!matchPattern(condition, m_Zero())) {
    ewrt::AssertOp::create(builder, op->getLoc(), condition, text, values);
    return;
  }

  for (auto [field, value] : llvm::enumerate(values)) {
    std::optional<int64_t> known = getConstantIntValue(value);
    std::string placeholder = "{" + std::to_string(field) + "}";
    if (size_t at = text.find(placeholder); at != std::string::npos)
      text.replace(at, placeholder.size(),
                   known ? std::to_string(*known) : "?");
  }
  if (succeeded(status))
    status = emitError(op->getLoc(), text);
}

void CheckBuilder::requireEqual(Value left, Value right, const Twine &message) {
  require(builder.createOrFold<arith::CmpIOp>(
              op->getLoc(), arith::CmpIPredicate::eq, left, right),
          message, {left, right});
}
