//===- LowerTransformOps.cpp - Lowering casts and relayouts ---------------===//
//
// Each is a dense sweep, which fusion joins with its neighbours. A transfer is
// dropped: the ops around it have their pins, and are given the transfers that
// they need once all have their places.
//
//===----------------------------------------------------------------------===//

#include "LoweringContext.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Like `convertElement`, with bool and ui8. `value` is signless.
static Value castElement(ImplicitLocOpBuilder &b, Value value, Type from,
                         Type to) {
  if (from == to)
    return value;
  Type i32 = b.getI32Type();
  if (from.isInteger(1) || from.isUnsignedInteger())
    value = ExtUIOp::create(b, i32, value);
  bool isFloat = isa<FloatType>(from);
  if (to.isInteger(1)) {
    value = convertElement(b, value, getArithmeticType(value.getType()));
    Value zero = createScalar(b, value.getType(), 0);
    if (isFloat)
      return CmpFOp::create(b, CmpFPredicate::UNE, value, zero);
    return CmpIOp::create(b, CmpIPredicate::ne, value, zero);
  }
  if (!to.isUnsignedInteger())
    return convertElement(b, value, to);
  if (isFloat) {
    value = MaxSIOp::create(b, convertElement(b, value, i32),
                            createScalar(b, i32, 0));
    value = MinSIOp::create(b, value, createScalar(b, i32, UINT8_MAX));
  }
  return convertElement(b, value, b.getI8Type());
}

bool ew::lowerTransformOp(LoweringContext &context, Operation *op) {
  auto transform = dyn_cast<TransformOpInterface>(op);
  if (!transform)
    return false;
  Type from = context.getSourceInfo().from, to = context.getSourceInfo().to;
  Differences differences(from, to);
  Value source = skipCasts(transform.getInput());
  if (!differences.elementType && !differences.layout) {
    context.replaceOp(source);
    return true;
  }

  SmallVector<Value> shape = buildShape(context, source);
  SweepBuilder sweep(context.getLoc(), shape);
  Access access = Access::getIdentity(Domain::Uniform, sweep.getNumAxes());
  if (differences.layout) {
    for (auto [axis, own] :
         llvm::enumerate(getPermutation(*getLayout(from), *getLayout(to)))) {
      sweep.extents[axis] = shape[own];
      access.axes[own] = static_cast<int>(axis);
    }
  }
  context.replaceOp(sweep.buildWithResult(
      context,
      castElement(sweep.bodyBuilder, sweep.addInput(source, access),
                  getElementTypeOrSelf(from), getElementTypeOrSelf(to))));
  return true;
}
