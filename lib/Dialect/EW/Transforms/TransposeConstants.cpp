//===- TransposeConstants.cpp - Weights that are transposed once ----------===//

#include "TransposeConstants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

static DenseElementsAttr transposeMatrix(DenseElementsAttr matrix) {
  // So many rows stay in the cache while their columns are read.
  constexpr int64_t kRowsAtOnce = 16;
  ShapedType type = matrix.getType();
  int64_t rows = type.getDimSize(0), columns = type.getDimSize(1);
  int64_t bytes = type.getElementTypeBitWidth() / CHAR_BIT;
  ArrayRef<char> from = matrix.getRawData();
  std::vector<char> to(from.size());
  for (int64_t first = 0; first < rows; first += kRowsAtOnce)
    for (int64_t column : llvm::seq(columns))
      for (int64_t row : llvm::seq(first, std::min(first + kRowsAtOnce, rows)))
        std::copy_n(&from[(row * columns + column) * bytes], bytes,
                    &to[(column * rows + row) * bytes]);
  return DenseElementsAttr::getFromRawBuffer(type.clone({columns, rows}), to);
}

static LogicalResult foldTranspose(linalg::TransposeOp op,
                                   PatternRewriter &rewriter) {
  DenseFPElementsAttr matrix;
  if (!op.hasPureTensorSemantics() || !op.getInput().hasOneUse() ||
      !matchPattern(op.getInput(), m_Constant(&matrix)) || matrix.isSplat() ||
      matrix.empty() || matrix.getType().getElementTypeBitWidth() % CHAR_BIT ||
      op.getPermutation() != ArrayRef<int64_t>{1, 0})
    return failure();
  ArrayRef<int64_t> shape = matrix.getType().getShape();
  if (op.getInit().getType() != matrix.getType().clone({shape[1], shape[0]}))
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, transposeMatrix(matrix));
  return success();
}

void ew::populateTransposeConstantPatterns(RewritePatternSet &patterns) {
  patterns.add(foldTranspose);
}
