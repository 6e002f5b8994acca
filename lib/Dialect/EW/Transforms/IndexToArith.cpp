//===- IndexToArith.cpp - The index dialect as arith ----------------------===//

#include "IndexToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"

using namespace mlir;

template <typename From, typename To>
static LogicalResult renameOp(From op, PatternRewriter &rewriter) {
  // The index dialect also casts to signed and unsigned integers.
  if (!op->getOperand(0).getType().isSignlessIntOrIndex() ||
      !op.getType().isSignlessIntOrIndex())
    return failure();
  rewriter.replaceOpWithNewOp<To>(op, op->getResultTypes(), op->getOperands());
  return success();
}

static LogicalResult convertComparison(index::CmpOp op,
                                       PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(
      op, *arith::symbolizeCmpIPredicate(stringifyEnum(op.getPred())),
      op.getLhs(), op.getRhs());
  return success();
}

template <typename Op>
static LogicalResult convertConstant(Op op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, cast<TypedAttr>(op.getValueAttr()));
  return success();
}

static LogicalResult convertSizeOf(index::SizeOfOp op,
                                   PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(
      op, IndexType::kInternalStorageBitWidth);
  return success();
}

void ew::populateIndexToArithPatterns(RewritePatternSet &patterns) {
  patterns.add(renameOp<index::AddOp, arith::AddIOp>);
  patterns.add(renameOp<index::SubOp, arith::SubIOp>);
  patterns.add(renameOp<index::MulOp, arith::MulIOp>);
  patterns.add(renameOp<index::DivSOp, arith::DivSIOp>);
  patterns.add(renameOp<index::DivUOp, arith::DivUIOp>);
  patterns.add(renameOp<index::CeilDivSOp, arith::CeilDivSIOp>);
  patterns.add(renameOp<index::CeilDivUOp, arith::CeilDivUIOp>);
  patterns.add(renameOp<index::FloorDivSOp, arith::FloorDivSIOp>);
  patterns.add(renameOp<index::RemSOp, arith::RemSIOp>);
  patterns.add(renameOp<index::RemUOp, arith::RemUIOp>);
  patterns.add(renameOp<index::MaxSOp, arith::MaxSIOp>);
  patterns.add(renameOp<index::MaxUOp, arith::MaxUIOp>);
  patterns.add(renameOp<index::MinSOp, arith::MinSIOp>);
  patterns.add(renameOp<index::MinUOp, arith::MinUIOp>);
  patterns.add(renameOp<index::ShlOp, arith::ShLIOp>);
  patterns.add(renameOp<index::ShrSOp, arith::ShRSIOp>);
  patterns.add(renameOp<index::ShrUOp, arith::ShRUIOp>);
  patterns.add(renameOp<index::AndOp, arith::AndIOp>);
  patterns.add(renameOp<index::OrOp, arith::OrIOp>);
  patterns.add(renameOp<index::XOrOp, arith::XOrIOp>);
  patterns.add(renameOp<index::CastSOp, arith::IndexCastOp>);
  patterns.add(renameOp<index::CastUOp, arith::IndexCastUIOp>);
  patterns.add(convertComparison);
  patterns.add(convertConstant<index::BoolConstantOp>);
  patterns.add(convertConstant<index::ConstantOp>);
  patterns.add(convertSizeOf);
}
