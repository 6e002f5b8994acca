//===- Fuse.cpp - The order in which the rules of fusion apply ------------===//

#include "Fuser.h"
#include "edgewise/Transforms/Notes.h"
#include "edgewise/Transforms/Passes.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ew {
#define GEN_PASS_DEF_FUSESWEEPSPASS
#include "edgewise/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// What the rules share
//===----------------------------------------------------------------------===//

static bool isView(Operation *op) { return isa<ReshapeOp, tensor::CastOp>(op); }

bool ew::isLive(Operation *op) {
  SetVector<Operation *> reached;
  reached.insert(op);
  // Depth first, since a live op's first user usually leads to the end.
  for (SmallVector<Operation *> open = {op}; !open.empty();) {
    op = open.pop_back_val();
    if (!isa<GenericOp>(op) && !isView(op))
      return true;
    for (Operation *user : op->getUsers())
      if (reached.insert(user))
        open.push_back(user);
  }
  return false;
}

SetVector<Operation *> ew::getReaders(Value result) {
  SetVector<Operation *> readers;
  for (Operation *user : result.getUsers()) {
    if (isView(user))
      readers.insert_range(getReaders(user->getResult(0)));
    else if (isLive(user))
      readers.insert(user);
  }
  return readers;
}

std::optional<int64_t> ew::getRowBytes(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  ArrayRef<int64_t> features = type.getShape().drop_front(type.getRank() > 0);
  if (!ShapedType::isStaticShape(features))
    return std::nullopt;
  int64_t bits =
      type.getElementType().isIndex() ? 64 : type.getElementTypeBitWidth();
  return ShapedType::getNumElements(features) * llvm::divideCeilSigned(bits, 8);
}

bool ew::keepsRows(ImplicitLocOpBuilder &builder, Value view, Value source) {
  if (view == source)
    return true;
  if (cast<ShapedType>(view.getType()).getRank() == 0 ||
      cast<ShapedType>(source.getType()).getRank() == 0)
    return false;
  return isSameExtent(buildExtent(builder, view, 0),
                      buildExtent(builder, source, 0)) ||
         (getRowBytes(view).value_or(0) > 0 &&
          getRowBytes(view) == getRowBytes(source));
}

void ew::keepCheck(OpBuilder &builder, GenericOp op, const Draft &host) {
  assignPlace(CheckOp::create(builder,
                              getOriginLocation(op.getLoc(), "check indices"),
                              op.getGraph()),
              host.place);
}

GenericOp ew::replaceWithDraft(GenericOp op, Draft &draft) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  GenericOp built = draft.build(builder);
  op.erase();
  return built;
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Such a value must stay behind the checks of what it reads.
static bool readsElements(Value value) {
  if (!value.getDefiningOp())
    return false;
  SetVector<Operation *> slice;
  BackwardSliceOptions options;
  options.inclusive = true;
  options.omitBlockArguments = true;
  options.omitUsesFromAbove = false;
  return failed(getBackwardSlice(value, &slice, options)) ||
         llvm::any_of(slice, llvm::IsaPred<GenericOp, tensor::ExtractOp,
                                           tensor::ExtractSliceOp>);
}

void ew::shareLooseBounds(func::FuncOp function) {
  IRRewriter rewriter(function);
  function.walk([&](IndexBoundOp op) {
    if (!op.getLoose())
      return;
    for (Operation *user : op.getIndices().getUsers()) {
      auto graph = dyn_cast<GraphOp>(user);
      if (!graph || graph->getBlock() != op->getBlock() ||
          graph.getDst() != op.getIndices())
        continue;
      Value bound = graph.getNumDestinations();
      auto other = bound.getDefiningOp<IndexBoundOp>();
      if ((other && other.getLoose()) || readsElements(bound) ||
          failed(moveValueDefinitions(rewriter, bound, op)))
        continue;
      return rewriter.replaceOp(op, bound);
    }
  });
}

/// Erases the sweeps that nothing reads, and their views.
static void eraseUnread(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if ((isa<GenericOp>(op) || isView(op)) && op->use_empty())
      op->erase();
  });
}

/// Erases the checks of a graph that an earlier one has made.
static void eraseRepeatedChecks(func::FuncOp function) {
  DenseSet<std::pair<Value, Block *>> checked;
  function.walk([&](CheckOp op) {
    if (!checked.insert({op.getGraph(), op->getBlock()}).second)
      op.erase();
  });
}

namespace {
class FuseSweepsPass : public ew::impl::FuseSweepsPassBase<FuseSweepsPass> {
  using Rule = GenericOp (*)(GenericOp);

  void runOnOperation() override {
    shareLooseBounds(getOperation());
    apply(reduceRowsAsEdges);
    apply(inlineProducer, /*lastFirst=*/true);
    apply(mergeProducer);
    apply(mergeSibling);
    apply(factorOutScale);
    apply(storeInSweepOrder);
    // The copies that this has made can compute what they store.
    apply(inlineProducer, /*lastFirst=*/true);
    apply(transposeStridedInput);

    eraseRepeatedChecks(getOperation());
    getOperation().walk([](arith::MulFOp op) {
      op.setFastmath(op.getFastmath() & arith::FastMathFlags::contract);
    });
  }

  /// Applies `rule` to each sweep for as long as it changes that sweep.
  void apply(Rule rule, bool lastFirst = false) {
    SmallVector<GenericOp> ops;
    getOperation().walk([&](GenericOp op) {
      if (op.hasPureTensorSemantics() && !op.getSchedule() &&
          (!op.getGraph() || Edges::of(op.getGraph())))
        ops.push_back(op);
    });
    if (lastFirst)
      std::ranges::reverse(ops);

    bool hasChanged = false;
    for (GenericOp op : ops) {
      while (op && isLive(op)) {
        op = rule(op);
        hasChanged |= static_cast<bool>(op);
      }
    }
    if (!hasChanged)
      return;
    eraseUnread(getOperation());
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance(getOperation());
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
  }
};
} // namespace
