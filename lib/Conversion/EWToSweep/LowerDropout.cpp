//===- LowerDropout.cpp - A mask from each element's number ---------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EW/IR/EW.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Mixes the bits of an integer, one to one, by the rounds of MurmurHash3's
/// finaliser.
static Value mixBits(ImplicitLocOpBuilder &b, Value bits) {
  auto constant = [&](uint32_t value) {
    return createScalar(b, b.getI32Type(), static_cast<int32_t>(value));
  };
  auto shiftIn = [&](uint32_t distance) {
    bits =
        XOrIOp::create(b, bits, ShRUIOp::create(b, bits, constant(distance)));
  };
  shiftIn(16);
  bits = MulIOp::create(b, bits, constant(0x85EBCA6B));
  shiftIn(13);
  bits = MulIOp::create(b, bits, constant(0xC2B2AE35));
  shiftIn(16);
  return bits;
}

/// Returns the low and the high half of an i64.
static std::pair<Value, Value> splitBits(ImplicitLocOpBuilder &b, Value bits) {
  Value high = ShRUIOp::create(b, bits, createScalar(b, b.getI64Type(), 32));
  return {TruncIOp::create(b, b.getI32Type(), bits),
          TruncIOp::create(b, b.getI32Type(), high)};
}

/// Follows the formula in `docs/semantics.md`.
static void lower(LoweringContext &context, DropoutOp op) {
  Type f64 = context.getF64Type(), i32 = context.getI32Type(),
       i64 = context.getI64Type();
  Value p = convertElement(context, op.getP(), f64);
  Value zero = createFloat(context, f64, 0), one = createFloat(context, f64, 1);
  Value percent = MulFOp::create(context, p, createFloat(context, f64, 100));
  context.require(
      AndIOp::create(context,
                     CmpFOp::create(context, CmpFPredicate::OGE, p, zero),
                     CmpFOp::create(context, CmpFPredicate::OLE, p, one)),
      "needs a probability from 0 to 1, but got about {0}%",
      context.createOrFold<IndexCastOp>(context.getIndexType(),
                                        convertElement(context, percent, i64)));
  Value threshold = TruncIOp::create(
      context, i32,
      convertElement(
          context,
          MulFOp::create(context, p, createFloat(context, f64, 0x1p31)), i64));
  Type type = op.getType().getElementType();
  // Where nothing is kept, an infinite scale would make the gradient NaN.
  Value scale = SelectOp::create(
      context, CmpFOp::create(context, CmpFPredicate::OEQ, p, one), zero,
      DivFOp::create(context, one, SubFOp::create(context, one, p)));
  scale = convertElement(context, scale, getArithmeticType(type));

  Value seed = op.getSeed();
  seed = seed.getType().isIndex() ? IndexCastOp::create(context, i64, seed)
                                  : convertElement(context, seed, i64);
  auto [seedLow, seedHigh] = splitBits(context, seed);
  Value firstKey = mixBits(
      context, AddIOp::create(context, seedLow, createScalar(context, i32, 1)));
  Value secondKey =
      mixBits(context, XOrIOp::create(context, seedHigh, firstKey));

  Value x = convertOperand(context, op.getX(), type);
  Value kept = buildMap(
      context, {x, buildIota(context, buildShape(context, x))},
      [&](ImplicitLocOpBuilder &b, ValueRange in) {
        auto [low, high] = splitBits(b, in[1]);
        Value bits = mixBits(b, AddIOp::create(b, low, firstKey));
        bits = mixBits(
            b, XOrIOp::create(b, bits, AddIOp::create(b, high, secondKey)));
        bits = ShRUIOp::create(b, bits, createScalar(b, i32, 1));
        Value isKept = CmpIOp::create(b, CmpIPredicate::uge, bits, threshold);
        Value scaled = MulFOp::create(b, in[0], scale);
        return SelectOp::create(b, isKept, scaled,
                                createScalar(b, scaled.getType(), 0));
      });
  context.replaceOp(buildConvert(context, kept, type));
}

bool ew::lowerDropout(LoweringContext &context, Operation *op) {
  auto dropout = dyn_cast<DropoutOp>(op);
  if (dropout)
    lower(context, dropout);
  return dropout != nullptr;
}
