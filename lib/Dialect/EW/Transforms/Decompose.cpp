//===- Decompose.cpp - The ops of other producers, in simpler ones --------===//
//
// Upstream's patterns do most of this. They are applied in walks and not
// greedily, since folding would rely on extents that are not yet checked. Each
// walk takes apart what the one before may have made.
//
//   %y = tensor.pad %x low[1] high[2] { tensor.yield %zero }
//
// becomes
//
//   %zeros = linalg.fill ins(%zero) outs(%empty)
//   %y = tensor.insert_slice %x into %zeros[1] [%n] [1]
//
// An op that no pattern takes is left for `--ew-verify-input` to report.
//
//===----------------------------------------------------------------------===//

#include "IndexToArith.h"
#include "TransposeConstants.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::ew {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  Type element = getElementTypeOrSelf(op.getInput());
  if (!op.hasPureTensorSemantics() || !isa<FloatType>(element) ||
      element != getElementTypeOrSelf(op.getOutput()))
    return failure();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (failed(results))
    return failure();
  rewriter.replaceOp(op, *results);
  return success();
}

/// Returns the source of `op` without what negative paddings cut off, as
/// PyTorch's do, and raises those to 0.
static Value cropSource(PatternRewriter &rewriter, tensor::PadOp op,
                        MutableArrayRef<OpFoldResult> low,
                        MutableArrayRef<OpFoldResult> high) {
  auto isNegative = [](OpFoldResult padding) {
    return getConstantIntValue(padding).value_or(0) < 0;
  };
  if (llvm::none_of(low, isNegative) && llvm::none_of(high, isNegative))
    return op.getSource();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), op.getSource());
  auto cut = [&](OpFoldResult &size, OpFoldResult &padding) -> OpFoldResult {
    if (!isNegative(padding))
      return b.getIndexAttr(0);
    Value amount = b.createOrFold<arith::SubIOp>(
        arith::ConstantIndexOp::create(b, 0),
        getValueOrCreateConstantIndexOp(b, b.getLoc(), padding));
    // As values, so that cutting off too much is reported like any bad slice.
    size = b.createOrFold<arith::SubIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), size), amount);
    padding = b.getIndexAttr(0);
    return amount;
  };
  SmallVector<OpFoldResult> offsets;
  for (auto [size, before, after] : llvm::zip_equal(sizes, low, high)) {
    offsets.push_back(cut(size, before));
    cut(size, after);
  }
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(b, op.getSource(), offsets, sizes,
                                        strides);
}

/// Makes a pad fit for upstream's pattern, which takes no negative padding and
/// no encoding, and trusts the result's type. A cast now checks that type.
static LogicalResult normalizePad(tensor::PadOp op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> low = op.getMixedLowPad();
  SmallVector<OpFoldResult> high = op.getMixedHighPad();
  Value source = cropSource(rewriter, op, low, high);
  auto plain = tensor::PadOp::create(rewriter, op.getLoc(),
                                     /*resultType=*/Type(), source, low, high);
  rewriter.inlineRegionBefore(op.getRegion(), plain.getRegion(),
                              plain.getRegion().end());
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getType(), plain));
  return success();
}

static LogicalResult decomposeGenerate(tensor::GenerateOp op,
                                       PatternRewriter &rewriter) {
  return linalg::rewriteInDestinationPassingStyle(rewriter, op);
}

static LogicalResult hoistDim(tensor::DimOp op, PatternRewriter &rewriter) {
  auto parent = dyn_cast<linalg::LinalgOp>(op->getParentOp());
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!parent || !axis || op.getSource().getParentBlock() == op->getBlock())
    return failure();
  rewriter.setInsertionPoint(parent);
  rewriter.replaceOpWithNewOp<tensor::DimOp>(op, op.getSource(), *axis);
  return success();
}

/// Erases the shapes that TOSA's lowering leaves behind, and the seed that some
/// releases of torch-mlir declare in every module.
static void eraseLeftovers(ModuleOp module) {
  module.walk([&](Operation *op) {
    auto global = dyn_cast<ml_program::GlobalOp>(op);
    if (global ? global.symbolKnownUseEmpty(module)
               : op->getName().getDialectNamespace() == "tosa" &&
                     op->getName().stripDialect().starts_with("const") &&
                     op->use_empty())
      op->erase();
  });
}

namespace {
struct DecomposePass : ew::impl::DecomposePassBase<DecomposePass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet wholeOps(context), pads(context), bodies(context),
        extents(context);
    wholeOps.add(decomposeSoftmax);
    wholeOps.add(normalizePad);
    ew::populateTransposeConstantPatterns(wholeOps);
    affine::populateAffineExpandIndexOpsPatterns(wholeOps);
    pads.add<linalg::DecomposePadOpPattern>(context);
    bodies.add(decomposeGenerate);
    populateAffineToStdConversionPatterns(bodies);
    ew::populateIndexToArithPatterns(bodies);
    extents.add(hoistDim);
    walks = {std::move(wholeOps), std::move(pads), std::move(bodies),
             std::move(extents)};
    return success();
  }

  void runOnOperation() override {
    eraseLeftovers(getOperation());
    for (const FrozenRewritePatternSet &patterns : walks)
      walkAndApplyPatterns(getOperation(), patterns);
  }

  SmallVector<FrozenRewritePatternSet> walks;
};
} // namespace
