//===- ExpandArithmetic.cpp - Arithmetic that targets lack ----------------===//
//
// Targets differ in the functions and types that they have, and in how those
// round. So these are spelled out, the same for every target:
//
// 1. f64 is narrowed to f16 and bf16 through an f32 that is rounded to odd,
//    which avoids rounding twice.
// 2. `VectorMath.h` expands `exp` and its like into polynomials, and upstream's
//    patterns expand conversions of bf16 into integer arithmetic.
// 3. The type bf16 is replaced by i16.
//
//   %wide = arith.extf %x : bf16 to f32
//
// becomes
//
//   %bits = arith.extui %x : i16 to i32
//   %high = arith.shli %bits, %c16
//   %wide = arith.bitcast %high : i32 to f32
//
//===----------------------------------------------------------------------===//

#include "VectorMath.h"
#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::ew {
#define GEN_PASS_DEF_EXPANDARITHMETICPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

/// Returns whether `product` is `value` times a positive, finite constant.
static bool isScaled(Value product, Value value) {
  APFloat factor(0.0);
  return matchPattern(product, m_Op<arith::MulFOp>(matchers::m_Val(value),
                                                   m_ConstantFloat(&factor))) &&
         factor.isFiniteNonZero() && !factor.isNegative();
}

/// The two sides of a leaky ReLU are NaN together and have one sign. So their
/// maximum is a plain selection: one instruction on x86, in place of six.
static LogicalResult selectLeakyMaximum(arith::MaximumFOp op,
                                        PatternRewriter &rewriter) {
  Value left = op.getLhs(), right = op.getRhs();
  if (!isScaled(left, right) && !isScaled(right, left))
    return failure();
  rewriter.replaceOpWithNewOp<arith::SelectOp>(
      op,
      arith::CmpFOp::create(rewriter, op.getLoc(), arith::CmpFPredicate::OGT,
                            left, right),
      left, right);
  return success();
}

static LogicalResult eraseStopGradient(ew::StopGradientOp op,
                                       PatternRewriter &rewriter) {
  rewriter.replaceOp(op, op.getX());
  return success();
}

namespace {
struct ExpandArithmeticPass
    : ew::impl::ExpandArithmeticPassBase<ExpandArithmeticPass> {
  void runOnOperation() override {
    getOperation()->walk([](arith::TruncFOp op) {
      if (getElementTypeOrSelf(op.getIn()).isF64() &&
          !getElementTypeOrSelf(op.getType()).isF32()) {
        ImplicitLocOpBuilder builder(op.getLoc(), op);
        op.getInMutable().assign(sweep::roundToOddF32(builder, op.getIn()));
      }
    });

    RewritePatternSet patterns(&getContext());
    patterns.add(selectLeakyMaximum);
    patterns.add(eraseStopGradient);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateExpandBFloat16Patterns(patterns);
    ew::codegen::populateVectorMathPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));

    Type i16 = IntegerType::get(&getContext(), 16);
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](BFloat16Type) { return i16; });
    replacer.addReplacement([&](FloatAttr value) -> std::optional<Attribute> {
      if (!value.getType().isBF16())
        return std::nullopt;
      return IntegerAttr::get(i16, value.getValue().bitcastToAPInt());
    });
    replacer.addReplacement(
        [&](DenseElementsAttr values) -> std::optional<Attribute> {
          if (!values.getElementType().isBF16())
            return std::nullopt;
          return values.bitcast(i16);
        });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
  }
};
} // namespace
