//===- FusionRules.cpp - What the rules of fusion share -------------------===//

#include "FusionRules.h"

#include "edgewise/Dialect/EW/Utils/Provenance.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

bool ew::isFusable(GenericOp op) {
  return op.hasPureTensorSemantics() && !op.getSchedule() &&
         (!op.getGraph() || Edges::of(op.getGraph()));
}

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
  return ShapedType::getNumElements(features) * getElementBytes(type);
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
