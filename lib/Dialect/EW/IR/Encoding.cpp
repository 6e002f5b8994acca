//===- Encoding.cpp - The layouts and places of tensors -------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::ew;

//===----------------------------------------------------------------------===//
// DataAttr
//===----------------------------------------------------------------------===//

static ParseResult parseLayout(AsmParser &parser,
                               std::optional<Layout> &layout) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  if (parser.parseKeywordOrString(&name))
    return failure();
  layout = symbolizeLayout(StringRef(name).lower());
  if (!layout)
    return parser.emitError(loc)
           << "'" << name << "' is not a layout; expected nchw or nhwc";
  return success();
}

static ParseResult parsePlace(AsmParser &parser, std::optional<Place> &place) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  if (parser.parseString(&name))
    return failure();
  place = edgewise::parsePlace(name);
  if (!place)
    return parser.emitError(loc, edgewise::describeBadPlace(name));
  return success();
}

Attribute DataAttr::parse(AsmParser &parser, Type) {
  std::optional<Layout> layout;
  std::optional<Place> place;
  auto parseField = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef field;
    if (parser.parseKeyword(&field) || parser.parseEqual())
      return failure();
    if (field == "layout" && !layout)
      return parseLayout(parser, layout);
    if (field == "place" && !place)
      return ::parsePlace(parser, place);
    return parser.emitError(loc) << "unexpected '" << field
                                 << "'; expected layout and place, once each";
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseField))
    return {};
  return get(parser.getContext(), layout, place);
}

void DataAttr::print(AsmPrinter &printer) const {
  printer << '<';
  if (getLayout())
    printer << "layout = " << stringifyLayout(*getLayout())
            << (getPlace() ? ", " : "");
  if (getPlace())
    printer << "place = \"" << formatPlace(*getPlace()) << '"';
  printer << '>';
}

LogicalResult
DataAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                         function_ref<InFlightDiagnostic()> emitError) const {
  if (getLayout() && shape.size() != 4)
    return emitError() << "the layout " << stringifyLayout(*getLayout())
                       << " is given to a tensor of rank " << shape.size()
                       << ", but layouts and relayouts are for rank 4";
  return success();
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static DataAttr getDataEncoding(Type type) {
  if (auto memref = dyn_cast<MemRefType>(type))
    return dyn_cast_if_present<DataAttr>(memref.getMemorySpace());
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? dyn_cast_if_present<DataAttr>(tensor.getEncoding()) : nullptr;
}

std::optional<Layout> ew::getLayout(Type type) {
  DataAttr encoding = getDataEncoding(type);
  return encoding ? encoding.getLayout() : std::nullopt;
}

std::optional<Place> ew::getEncodedPlace(Type type) {
  DataAttr encoding = getDataEncoding(type);
  return encoding ? encoding.getPlace() : std::nullopt;
}

RankedTensorType ew::withEncoding(Type type, std::optional<Layout> layout,
                                  std::optional<Place> place) {
  return cast<RankedTensorType>(type).cloneWithEncoding(
      layout || place ? DataAttr::get(type.getContext(), layout, place)
                      : nullptr);
}

RankedTensorType ew::atPlace(Type type, Place place) {
  if (getPlace(type) == place)
    return cast<RankedTensorType>(type);
  return withEncoding(type, getLayout(type),
                      place == kHost ? std::nullopt : std::optional(place));
}

SmallVector<int64_t> ew::getPermutation(Layout from, Layout to) {
  return llvm::map_to_vector(stringifyLayout(to), [&](char axis) {
    return static_cast<int64_t>(stringifyLayout(from).find(axis));
  });
}

RankedTensorType ew::inLayout(Type type, std::optional<Layout> layout) {
  auto tensor = cast<RankedTensorType>(type);
  std::optional<Layout> own = getLayout(type);
  if (!own || !layout || own == layout)
    return tensor;
  return withEncoding(tensor.clone(applyPermutation(
                          tensor.getShape(), getPermutation(*own, *layout))),
                      layout, getEncodedPlace(type));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

std::optional<Layout> ew::getLayoutOf(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getResults()), TypeRange(op->getOperands())})
    for (Type type : types)
      if (std::optional<Layout> layout = getLayout(type))
        return layout;
  return std::nullopt;
}

std::optional<Place> ew::getAssignedPlace(Operation *op, unsigned result) {
  Attribute name = op->getDiscardableAttr(EWDialect::kPlaceAttrName);
  if (auto names = dyn_cast_if_present<ArrayAttr>(name))
    name = result < names.size() ? names[result] : Attribute();
  return name ? edgewise::parsePlace(cast<StringAttr>(name).getValue())
              : std::nullopt;
}

void ew::assignPlace(Operation *op, std::optional<Place> place) {
  if (place)
    op->setDiscardableAttr(
        EWDialect::kPlaceAttrName,
        StringAttr::get(op->getContext(), formatPlace(*place)));
}

Type ew::withAnyRows(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() == 0)
    return type;
  return RankedTensorType::Builder(tensor).setShape(
      llvm::to_vector(llvm::concat<const int64_t>(
          ArrayRef(ShapedType::kDynamic), tensor.getShape().drop_front())));
}
