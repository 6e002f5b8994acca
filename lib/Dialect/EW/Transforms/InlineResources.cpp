//===- InlineResources.cpp - Constants whose elements are resources -------===//
//
// MLIR does not check a resource against the type that names it. This pass
// does, and copies its bytes, so that later passes know one kind of constant.
//
//   arith.constant dense_resource<weight> : tensor<2xf32>
//
// becomes
//
//   arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::ew {
#define GEN_PASS_DEF_INLINERESOURCESPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

/// Code reaches its constants by offsets of 32 bits.
constexpr uint64_t kMaxResourceBytes = uint64_t{1} << 30;

/// Returns the bytes that a resource of `type` must have, if that is defined.
static std::optional<uint64_t> getResourceSize(ShapedType type) {
  Type element = type.getElementType();
  if (!type.hasStaticShape() || !element.isIntOrIndexOrFloat())
    return std::nullopt;
  unsigned bits = element.isIndex() ? IndexType::kInternalStorageBitWidth
                                    : element.getIntOrFloatBitWidth();
  uint64_t size = llvm::divideCeil(bits, CHAR_BIT);
  for (uint64_t extent : type.getShape())
    size = llvm::SaturatingMultiply(size, extent);
  return size;
}

/// Adds the bytes of the constant to `total`.
static LogicalResult inlineResource(arith::ConstantOp op, uint64_t &total) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  std::optional<uint64_t> size =
      resource ? getResourceSize(resource.getType()) : std::nullopt;
  if (!size)
    return success();

  ShapedType type = resource.getType();
  DenseResourceElementsHandle handle = resource.getRawHandle();
  if (!handle.getBlob())
    return emitError(op.getLoc())
           << "the file has no data for the resource '" << handle.getKey()
           << "'; save the program with its dialect_resources and with nothing "
              "elided, or pass this "
           << type << " as an argument";
  ArrayRef<char> bytes = handle.getBlob()->getData();
  if (bytes.size() != *size)
    return emitError(op.getLoc())
           << "the resource '" << handle.getKey() << "' has " << bytes.size()
           << " bytes, but " << type << " needs " << *size;
  total += *size;
  if (total > kMaxResourceBytes)
    return emitError(op.getLoc())
           << "with '" << handle.getKey() << "', the resources have " << total
           << " bytes, but the limit is " << kMaxResourceBytes
           << "; pass the large ones as arguments";

  // A resource has a byte for each bool, where a dense attribute has a bit.
  if (type.getElementType().isInteger(1))
    op.setValueAttr(DenseElementsAttr::get(
        type, ArrayRef<bool>(SmallVector<bool>(bytes.begin(), bytes.end()))));
  else
    op.setValueAttr(DenseElementsAttr::getFromRawBuffer(type, bytes));
  return success();
}

namespace {
struct InlineResourcesPass
    : ew::impl::InlineResourcesPassBase<InlineResourcesPass> {
  void runOnOperation() override {
    uint64_t total = 0;
    WalkResult result =
        getOperation()->walk([&](arith::ConstantOp op) -> WalkResult {
          return inlineResource(op, total);
        });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
