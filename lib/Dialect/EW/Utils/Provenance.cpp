//===- Provenance.cpp - What `--explain` needs to know --------------------===//
//
// A reason is a `FusedLoc` whose metadata is a string. An origin is one whose
// metadata is an array of three: the op's name, its layout and its change.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/Utils/Provenance.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

Location ew::withReason(Location loc, const Twine &reason) {
  return FusedLoc::get(loc.getContext(), {loc},
                       StringAttr::get(loc.getContext(), reason));
}

StringRef ew::getReason(Location loc) {
  auto note = loc->findInstanceOf<FusedLocWith<StringAttr>>();
  return note ? note.getMetadata().getValue() : "";
}

Location ew::getOriginLocation(Operation *op) {
  std::optional<Layout> layout = getLayoutOf(op);
  std::string change;
  llvm::raw_string_ostream stream(change);
  if (auto cast = dyn_cast<CastOp>(op))
    stream << "cast " << getElementTypeOrSelf(cast.getSource()) << " -> "
           << getElementTypeOrSelf(cast.getType());
  else if (auto relayout = dyn_cast<RelayoutOp>(op))
    stream << "relayout "
           << stringifyLayout(*getLayout(relayout.getSource().getType()))
           << " -> " << stringifyLayout(*layout);
  return FusedLoc::get(op->getContext(), {op->getLoc()},
                       Builder(op).getStrArrayAttr(
                           {op->getName().stripDialect(),
                            layout ? stringifyLayout(*layout) : "", change}));
}

Location ew::getOriginLocation(Location loc, StringRef name) {
  return FusedLoc::get(
      loc.getContext(), {loc},
      Builder(loc.getContext()).getStrArrayAttr({name, "", ""}));
}

SmallVector<Origin> ew::getOrigins(Location loc) {
  SmallVector<Origin> origins;
  loc->walk([&](Location nested) {
    auto note = dyn_cast<FusedLocWith<ArrayAttr>>(nested);
    if (!note || note.getMetadata().size() != 3 ||
        !llvm::all_of(note.getMetadata(), llvm::IsaPred<StringAttr>))
      return WalkResult::advance();
    auto fields =
        llvm::to_vector(note.getMetadata().getAsValueRange<StringAttr>());
    origins.push_back({nested, fields[0], symbolizeLayout(fields[1]), fields[2],
                       getReason(nested)});
    return WalkResult::skip();
  });
  return origins;
}
