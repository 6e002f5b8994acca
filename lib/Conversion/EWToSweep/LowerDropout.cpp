//===- LowerDropout.cpp - A mask that is computed from each element's number
//===//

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
static void lower(Lowering &l, DropoutOp op) {
  Type f64 = l.getF64Type(), i32 = l.getI32Type(), i64 = l.getI64Type();
  Value p = convertElement(l, op.getP(), f64);
  Value zero = createFloat(l, f64, 0), one = createFloat(l, f64, 1);
  Value percent = MulFOp::create(l, p, createFloat(l, f64, 100));
  l.require(AndIOp::create(l, CmpFOp::create(l, CmpFPredicate::OGE, p, zero),
                           CmpFOp::create(l, CmpFPredicate::OLE, p, one)),
            "needs a probability from 0 to 1, but got about {0}%",
            l.createOrFold<IndexCastOp>(l.getIndexType(),
                                        convertElement(l, percent, i64)));
  Value threshold = TruncIOp::create(
      l, i32,
      convertElement(l, MulFOp::create(l, p, createFloat(l, f64, 0x1p31)),
                     i64));
  Type type = op.getType().getElementType();
  Value scale =
      convertElement(l, DivFOp::create(l, one, SubFOp::create(l, one, p)),
                     getArithmeticType(type));

  Value seed = op.getSeed();
  seed = seed.getType().isIndex() ? IndexCastOp::create(l, i64, seed)
                                  : convertElement(l, seed, i64);
  auto [seedLow, seedHigh] = splitBits(l, seed);
  Value firstKey =
      mixBits(l, AddIOp::create(l, seedLow, createScalar(l, i32, 1)));
  Value secondKey = mixBits(l, XOrIOp::create(l, seedHigh, firstKey));

  Value x = convertOperand(l, op.getX(), type);
  Value kept = buildMap(
      l, {x, buildIota(l, buildShape(l, x))},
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
  l.replaceOp(buildConvert(l, kept, type));
}

bool ew::lowerDropout(Lowering &lowering, Operation *op) {
  auto dropout = dyn_cast<DropoutOp>(op);
  if (dropout)
    lower(lowering, dropout);
  return dropout != nullptr;
}
