//===- Provenance.cpp - What `--explain` needs to know --------------------===//
//
// A reason is a `FusedLoc` whose metadata is a string. An origin is one whose
// metadata is an array of three: the op's name, its layout and its change. A
// fusion record is one whose metadata is a dictionary.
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
  auto fused = loc->findInstanceOf<FusedLocWith<StringAttr>>();
  return fused ? fused.getMetadata().getValue() : "";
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
    auto fused = dyn_cast<FusedLocWith<ArrayAttr>>(nested);
    if (!fused || fused.getMetadata().size() != 3 ||
        !llvm::all_of(fused.getMetadata(), llvm::IsaPred<StringAttr>))
      return WalkResult::advance();
    auto fields =
        llvm::to_vector(fused.getMetadata().getAsValueRange<StringAttr>());
    origins.push_back({nested, fields[0], symbolizeLayout(fields[1]), fields[2],
                       getReason(nested)});
    return WalkResult::skip();
  });
  return origins;
}

Location ew::withFusionRecord(Location loc, const FusionRecord &record) {
  Builder builder(loc.getContext());
  NamedAttrList fields;
  fields.append("number", builder.getI64IntegerAttr(record.number));
  fields.append("stored", builder.getStrArrayAttr(
                              llvm::to_vector_of<StringRef>(record.whyStored)));
  fields.append("apart", builder.getStringAttr(record.whyApart));
  if (record.sibling)
    fields.append("sibling", builder.getI64IntegerAttr(*record.sibling));
  return FusedLoc::get(loc.getContext(), {loc},
                       fields.getDictionary(loc.getContext()));
}

std::optional<FusionRecord> ew::getFusionRecord(Location loc) {
  auto fused = loc->findInstanceOf<FusedLocWith<DictionaryAttr>>();
  if (!fused)
    return std::nullopt;
  // A program's own locations may hold any metadata.
  DictionaryAttr fields = fused.getMetadata();
  auto number = fields.getAs<IntegerAttr>("number");
  auto stored = fields.getAs<ArrayAttr>("stored");
  auto apart = fields.getAs<StringAttr>("apart");
  if (!number || !stored || !apart ||
      !llvm::all_of(stored, llvm::IsaPred<StringAttr>))
    return std::nullopt;

  FusionRecord record = {number.getValue().getSExtValue()};
  for (StringRef reason : stored.getAsValueRange<StringAttr>())
    record.whyStored.push_back(reason.str());
  if (auto sibling = fields.getAs<IntegerAttr>("sibling"))
    record.sibling = sibling.getValue().getSExtValue();
  record.whyApart = apart.str();
  return record;
}
