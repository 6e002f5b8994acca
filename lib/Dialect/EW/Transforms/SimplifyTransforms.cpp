//===- SimplifyTransforms.cpp - Removing needless transforms --------------===//
//
// This is a value numbering. What a tensor holds, its content, is changed by a
// cast and by nothing else; a cast back from a type that lost nothing restores
// it. Two values with one content, layout and place are the same.
//
// 1. `PropagateLayouts.cpp` runs elementwise ops in the layout that leaves the
//    least to convert.
// 2. A transform of a value from outside a loop moves out of it, and an empty
//    or splat tensor is made anew in the key that is wanted.
// 3. A transform whose result exists already is replaced by that. This finds
//    repeated conversions and round trips, however their steps are ordered.
//
//   %wide = ew.cast %x : tensor<?xf32> to tensor<?xf64>
//   %back = ew.cast %wide : tensor<?xf64> to tensor<?xf32>
//   return %back
//
// becomes
//
//   return %x
//
//===----------------------------------------------------------------------===//

#include "TransformChains.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "edgewise/Placement/KernelKeys.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <deque>

namespace mlir::ew {
#define GEN_PASS_DEF_SIMPLIFYTRANSFORMSPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

/// Returns whether casting `type` to `via` and back changes no value.
static bool survivesRoundTrip(Type type, Type via) {
  unsigned width = type.getIntOrFloatBitWidth();
  auto viaFloat = dyn_cast<FloatType>(via);
  if (isa<FloatType>(type))
    return viaFloat && via.getIntOrFloatBitWidth() > width;
  if (viaFloat)
    return viaFloat.getFPMantissaWidth() >= width;
  return via.getIntOrFloatBitWidth() >= width;
}

/// Returns whether `op` is a single transform and no more: it gives no layout
/// and no extent that its operand lacks, and drops none.
static bool isPlain(TransformOpInterface op) {
  auto to = cast<RankedTensorType>(op.getOutput().getType());
  RankedTensorType from = inLayout(op.getInput().getType(), getLayout(to));
  return !isa<ConvertOp>(op) && from.getShape() == to.getShape() &&
         getLayout(from) == getLayout(to);
}

static void replace(TransformOpInterface op, Value replacement) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getOutput().replaceAllUsesWith(
      buildConversion(builder, replacement, op.getOutput().getType()));
}

//===----------------------------------------------------------------------===//
// Rules for one transform
//===----------------------------------------------------------------------===//

/// Asks the operand for the extents, so that they keep no transform alive.
static void bypassForExtents(TransformOpInterface op) {
  std::optional<Layout> from = getLayout(op.getInput().getType());
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    std::optional<int64_t> axis = dim ? dim.getConstantIndex() : std::nullopt;
    if (!axis || *axis < 0 || *axis >= dim.getSource().getType().getRank())
      continue;
    if (isa<RelayoutOp>(op)) {
      ImplicitLocOpBuilder builder(dim.getLoc(), dim);
      dim.getIndexMutable().assign(arith::ConstantIndexOp::create(
          builder, getPermutation(*from, *getLayoutOf(op))[*axis]));
    }
    dim.getSourceMutable().assign(op.getInput());
  }
}

static bool makeAnew(TransformOpInterface op) {
  Value input = op.getInput();
  if (isa<CastOp>(op) || !isMadeAnew(input))
    return false;
  Operation *copy = OpBuilder(op).clone(*input.getDefiningOp());
  copy->removeDiscardableAttr(EWDialect::kPlaceAttrName);
  retype(copy->getResult(0), op.getOutput().getType());
  auto type = cast<ShapedType>(input.getType());
  if (isa<RelayoutOp>(op) && !type.hasStaticShape()) {
    // The dynamic extents are the last operands.
    unsigned first = copy->getNumOperands() - type.getNumDynamicDims();
    unsigned next = first;
    for (int64_t axis : getPermutation(*getLayout(type), *getLayoutOf(op)))
      if (type.isDynamicDim(axis))
        copy->setOperand(next++, input.getDefiningOp()->getOperand(
                                     first + type.getDynamicDimIndex(axis)));
  }
  replace(op, copy->getResult(0));
  return true;
}

/// Transfers the memory that a view is of, so that all its views share that.
static bool transferViewedMemory(TransformOpInterface op) {
  Operation *view = op.getInput().getDefiningOp();
  if (!isa<TransferOp>(op) || !sweep::isView(view))
    return false;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value memory = view->getOperand(0);
  Type type = op.getOutput().getType();
  memory = buildConversion(builder, memory,
                           atPlace(memory.getType(), getPlace(type)));
  Operation *copy = builder.clone(*view);
  copy->setOperand(0, memory);
  copy->getResult(0).setType(type);
  replace(op, copy->getResult(0));
  return true;
}

static void hoistOutOfLoops(TransformOpInterface op) {
  Region *source = op.getInput().getParentRegion();
  for (Operation *holder = op; holder->getParentRegion() != source;) {
    holder = holder->getParentOp();
    if (isa<LoopLikeOpInterface>(holder))
      op->moveBefore(holder);
  }
}

//===----------------------------------------------------------------------===//
// Value numbering
//===----------------------------------------------------------------------===//

/// Moves `value`, which transforms make from something that `user` can see, out
/// of the regions that `user` is not in.
static void makeVisible(Value value, Operation *user) {
  auto op = value.getDefiningOp<TransformOpInterface>();
  if (!op || op->getParentRegion()->isAncestor(user->getParentRegion()))
    return;
  makeVisible(op.getInput(), user);
  while (!op->getParentRegion()->isAncestor(user->getParentRegion()))
    op->moveBefore(op->getParentOp());
}

namespace {
class Numbering {
public:
  /// Numbers the result of `op`. Returns whether that replaces it.
  bool visit(TransformOpInterface op);

private:
  struct Content {
    Type elementType;
    /// What it was cast from, if anything.
    const Content *source;
  };

  const Content *getContent(Value value);
  const Content *getCast(const Content *content, Type type);
  /// Returns the first value that has held `content` as `value` does.
  Value getHolder(const Content *content, Value value);
  bool shorten(TransformOpInterface op);

  std::deque<Content> contents;
  DenseMap<Value, const Content *> contentOf;
  DenseMap<std::pair<const Content *, Type>, const Content *> casts;
  DenseMap<std::pair<const Content *, Type>, Value> holders;
};
} // namespace

const Numbering::Content *Numbering::getContent(Value value) {
  const Content *&content = contentOf[value];
  if (!content) {
    content = &contents.emplace_back(getElementTypeOrSelf(value), nullptr);
    getHolder(content, value);
  }
  return content;
}

const Numbering::Content *Numbering::getCast(const Content *content,
                                             Type type) {
  if (content->elementType == type)
    return content;
  if (content->source && content->source->elementType == type &&
      survivesRoundTrip(type, content->elementType))
    return content->source;
  const Content *&result = casts[{content, type}];
  return result ? result : result = &contents.emplace_back(type, content);
}

Value Numbering::getHolder(const Content *content, Value value) {
  Type type = value.getType();
  Type key = withEncoding(type, getLayout(type), getPlace(type));
  return holders.try_emplace({content, key}, value).first->second;
}

/// Takes a shorter way from an earlier form of the same content, where the
/// steps in between serve nothing else.
bool Numbering::shorten(TransformOpInterface op) {
  Value output = op.getOutput();
  unsigned numSteps = 0;
  for (auto step = op;
       step && isPlain(step) && (step == op || step->hasOneUse());
       step = step.getInput().getDefiningOp<TransformOpInterface>()) {
    Value start = step.getInput();
    ++numSteps;
    if (contentOf.lookup(start) == contentOf.lookup(output) &&
        Differences(start.getType(), output.getType()).count() < numSteps) {
      replace(op, start);
      return true;
    }
  }
  return false;
}

bool Numbering::visit(TransformOpInterface op) {
  Value output = op.getOutput();
  const Content *content =
      getCast(getContent(op.getInput()), getElementTypeOrSelf(output));
  contentOf[output] = content;
  Value holder = getHolder(content, output);
  if (holder == output)
    return shorten(op);
  makeVisible(holder, op);
  replace(op, holder);
  return true;
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static void eraseUnused(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() &&
        (isa<sweep::ReshapeOp, tensor::CastOp, TransformOpInterface>(op) ||
         (op->getNumResults() == 1 && isMadeAnew(op->getResult(0)))))
      op->erase();
  });
}

static bool simplifyOnce(Operation *root) {
  SmallVector<TransformOpInterface> ops;
  root->walk([&](TransformOpInterface op) { ops.push_back(op); });
  if (ops.empty())
    return false;
  Numbering numbering;
  bool hasChanged = false;
  for (TransformOpInterface op : ops) {
    if (!isPlain(op)) {
      replace(op, op.getInput());
      hasChanged = true;
      continue;
    }
    bypassForExtents(op);
    hoistOutOfLoops(op);
    hasChanged |=
        makeAnew(op) || transferViewedMemory(op) || numbering.visit(op);
  }
  eraseUnused(root);
  return hasChanged;
}

void ew::simplifyTransforms(Operation *root) {
  auto simplify = [&] {
    while (simplifyOnce(root))
      ;
  };
  simplify();
  if (carryLayouts(root))
    simplify();
}

namespace {
struct SimplifyTransformsPass
    : ew::impl::SimplifyTransformsPassBase<SimplifyTransformsPass> {
  void runOnOperation() override { simplifyTransforms(getOperation()); }
};
} // namespace
