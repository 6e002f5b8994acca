//===- Canonicalize.cpp - Canonical forms of the ew dialect's ops ---------===//
//
// The canonical op has the most static types that are known, and no needless
// operand or result.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ew;

/// Replaces `op` by one with other operands and result types. Results past
/// `types` must be unused.
static void rebuild(PatternRewriter &rewriter, Operation *op,
                    ValueRange operands, TypeRange types) {
  Operation *rebuilt = clone(rewriter, op, types, operands);
  SmallVector<Value> replacements(op->getNumResults());
  for (OpResult result : rebuilt->getResults()) {
    Type oldType = op->getResult(result.getResultNumber()).getType();
    replacements[result.getResultNumber()] =
        rewriter.createOrFold<tensor::CastOp>(op->getLoc(), oldType, result);
  }
  rewriter.replaceOp(op, replacements);
}

/// Returns `value` from before a cast that only forgets extents.
static Value skipCast(Value value) {
  auto cast = value.getDefiningOp<tensor::CastOp>();
  return tensor::canFoldIntoConsumerOp(cast) ? cast.getSource() : value;
}

/// Returns `type` with its dynamic extents taken from `shape`.
static Type refine(Type type, ArrayRef<int64_t> shape) {
  auto tensorType = cast<RankedTensorType>(type);
  SmallVector<int64_t> refined(tensorType.getShape());
  for (auto [extent, known] : llvm::zip(refined, shape))
    if (ShapedType::isDynamic(extent))
      extent = known;
  return tensorType.clone(refined);
}

namespace {
using MessagePassingPattern =
    OpInterfaceRewritePattern<MessagePassingOpInterface>;

/// Absorbs casts of the operands, and gives the results the extents that follow
/// from them. Operands that contradict each other keep their casts, and fail
/// their check at run time, if the op is ever reached.
struct RefineTypes : MessagePassingPattern {
  using MessagePassingPattern::MessagePassingPattern;

  LogicalResult matchAndRewrite(MessagePassingOpInterface op,
                                PatternRewriter &rewriter) const override {
    MessagePassing roles = op.describe();
    for (NamedTensor *tensor : {&roles.atSource, &roles.onEdge,
                                &roles.atDestination, &roles.src, &roles.dst})
      if (*tensor)
        tensor->value = skipCast(tensor->value);
    FailureOr<SmallVector<int64_t>> shape = roles.inferShape(op);
    if (failed(shape))
      return rewriter.notifyMatchFailure(op, "the operands' shapes conflict");

    auto operands = llvm::map_to_vector(op->getOperands(), skipCast);
    auto types = llvm::map_to_vector(
        op->getResultTypes(), [&](Type type) { return refine(type, *shape); });
    if (llvm::equal(operands, op->getOperands()) &&
        llvm::equal(types, op->getResultTypes()))
      return rewriter.notifyMatchFailure(op, "no type can be refined");
    rebuild(rewriter, op, operands, types);
    return success();
  }
};

/// Drops an `out_size` that asks for the default.
struct DropDefaultOutSize : MessagePassingPattern {
  using MessagePassingPattern::MessagePassingPattern;

  static bool isDefault(const MessagePassing &roles) {
    if (std::optional<int64_t> size = getConstantIntValue(roles.outSize))
      return *size <= 0;
    auto dim = roles.outSize.getDefiningOp<tensor::DimOp>();
    return dim && dim.getSource() == roles.atSource.value &&
           dim.getConstantIndex() == 0;
  }

  LogicalResult matchAndRewrite(MessagePassingOpInterface op,
                                PatternRewriter &rewriter) const override {
    MessagePassing roles = op.describe();
    if (!roles.outSize || !isDefault(roles))
      return rewriter.notifyMatchFailure(op, "out_size is absent or matters");
    roles.outSize = nullptr;
    if (failed(roles.inferShape(op)))
      return rewriter.notifyMatchFailure(op, "the default does not fit");
    rebuild(rewriter, op, op->getOperands().drop_back(), op->getResultTypes());
    return success();
  }
};

struct DropUnusedCount : MessagePassingPattern {
  using MessagePassingPattern::MessagePassingPattern;

  LogicalResult matchAndRewrite(MessagePassingOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() < 2 || !op->getResult(1).use_empty())
      return rewriter.notifyMatchFailure(op, "dst_count is absent or used");
    rebuild(rewriter, op, op->getOperands(), op->getResult(0).getType());
    return success();
  }
};
} // namespace

void EWDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  patterns.add<DropDefaultOutSize, DropUnusedCount, RefineTypes>(getContext());
}
