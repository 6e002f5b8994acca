//===- SplitConcats.cpp - Concatenations move down to their readers -------===//
//
// A sweep that reads a concatenation of the features of edges is copied for
// each part. If its result has that axis, the copies' results are joined in
// turn. If it sums along that axis, they are added. That splits a linear map:
//
//   concat(%a, %b) @ %w
//
// becomes
//
//   %a @ %w[0:64] + %b @ %w[64:128]
//
// The partial sums stay in f32, since a rounding to f16 is a later sweep.
//
//===----------------------------------------------------------------------===//

#include "SimplifyRules.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Slices.h"

using namespace mlir;
using namespace mlir::sweep;

/// Bounds the copies of one op.
constexpr size_t kMaxParts = 16;

namespace {
class Splitter {
public:
  explicit Splitter(func::FuncOp function) : edgeRows(function) {}

  /// Replaces `op` if it reads a concatenation, and returns whether it has.
  bool split(Operation *op);

private:
  /// Matches a concatenation of the features of edges.
  std::optional<Concat> match(Value tensor) const;
  Value buildByParts(ImplicitLocOpBuilder &builder, ReshapeOp op);
  Value buildByParts(ImplicitLocOpBuilder &builder, GenericOp op);

  EdgeRows edgeRows;
};
} // namespace

std::optional<Concat> Splitter::match(Value tensor) const {
  std::optional<Concat> concat = edgeRows.contains(skipCasts(tensor))
                                     ? Concat::match(tensor)
                                     : std::nullopt;
  return concat && concat->getAxis() > 0 ? concat : std::nullopt;
}

Value Splitter::buildByParts(ImplicitLocOpBuilder &builder, ReshapeOp op) {
  std::optional<Concat> concat = match(op.getSource());
  if (!concat)
    return nullptr;
  SmallVector<Value> from = buildShape(builder, op.getSource()), parts;
  std::optional<int64_t> axis;
  for (const Concat::Part &part : concat->parts) {
    SmallVector<Value> shape(op.getExtents());
    std::optional<AxisRange> range = mapRange(part.range, from, shape);
    if (!range || range->axis != axis.value_or(range->axis))
      return nullptr;
    axis = range->axis;
    shape[*axis] = arith::ConstantIndexOp::create(builder, range->size);
    parts.push_back(buildReshape(builder, part.tensor, shape));
  }
  return buildConcat(builder, parts, *axis);
}

/// Returns how the result of `op` combines terms, if it is their sum along all
/// its folded axes.
static std::optional<arith::AtomicRMWKind> matchSum(GenericOp op) {
  auto last = op.getYieldedValues().front().getDefiningOp<FoldOp>();
  if (!last || (last.getKind() != arith::AtomicRMWKind::addf &&
                last.getKind() != arith::AtomicRMWKind::addi))
    return std::nullopt;
  for (auto fold : op.getBody()->getOps<FoldOp>())
    if (fold.getKind() != last.getKind() ||
        !llvm::all_of(fold->getUsers(), llvm::IsaPred<FoldOp, sweep::YieldOp>))
      return std::nullopt;
  return last.getKind();
}

Value Splitter::buildByParts(ImplicitLocOpBuilder &builder, GenericOp op) {
  // The parts of every input that is joined along one axis of the sweep.
  SmallVector<AxisRange> ranges;
  for (OpOperand &input : op.getInputsMutable()) {
    std::optional<Concat> concat = match(input.get());
    if (!concat)
      continue;
    Access access(op.getAccess(input));
    int axis = access.axes[concat->getAxis() - access.getNumRowAxes()];
    if (canRestrict(op, axis) && (ranges.empty() || ranges[0].axis == axis))
      for (const Concat::Part &part : concat->parts)
        ranges.push_back(part.range.along(axis));
  }
  if (ranges.empty())
    return nullptr;

  int64_t axis = ranges[0].axis;
  ranges = cutAxis(ranges, *getConstantIntValue(op.getExtents()[axis]));
  Access output(op.getAccess(op.getArrays().back()));
  std::optional<arith::AtomicRMWKind> sum = matchSum(op);
  if (ranges.size() > kMaxParts || (!output.getAxisSet()[axis] && !sum))
    return nullptr;

  auto parts = llvm::map_to_vector(ranges, [&](AxisRange range) {
    return buildRestricted(builder, op, range);
  });
  if (output.getAxisSet()[axis])
    return buildConcat(builder, parts,
                       output.getNumRowAxes() + (llvm::find(output.axes, axis) -
                                                 output.axes.begin()));
  Value total = parts.front();
  for (Value part : llvm::drop_begin(parts))
    total = buildMap(builder, {total, part},
                     [&](ImplicitLocOpBuilder &b, ValueRange in) {
                       return getReductionOp(*sum, b, b.getLoc(), in[0], in[1]);
                     });
  return total;
}

bool Splitter::split(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  PinScope pin(op, ew::getAssignedPlace(op));
  Value replacement;
  if (auto view = dyn_cast<ReshapeOp>(op))
    replacement = buildByParts(builder, view);
  else if (auto sweep = dyn_cast<GenericOp>(op))
    replacement = buildByParts(builder, sweep);
  if (!replacement)
    return false;
  if (edgeRows.contains(op->getResult(0)))
    edgeRows.insert(replacement);
  replaceTensor(builder, op->getResult(0), replacement);
  return true;
}

bool sweep::splitConcats(func::FuncOp function) {
  SmallVector<Operation *> ops = getTensorOps(function);
  if (llvm::none_of(ops, llvm::IsaPred<tensor::InsertSliceOp>))
    return false;
  Splitter splitter(function);
  bool hasChanged = false;
  for (Operation *op : ops)
    hasChanged |= splitter.split(op);
  return hasChanged;
}
