//===- SweepDialect.cpp - The sweep dialect, its types and attributes -----===//

#include "edgewise/Dialect/Sweep/IR/Sweep.h"

#include "edgewise/Runtime/ABI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::sweep;

#include "edgewise/Dialect/Sweep/IR/SweepDialect.cpp.inc"
#include "edgewise/Dialect/Sweep/IR/SweepEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepTypes.cpp.inc"

void SweepDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "edgewise/Dialect/Sweep/IR/SweepAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "edgewise/Dialect/Sweep/IR/SweepTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "edgewise/Dialect/Sweep/IR/SweepOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// AccessAttr
//===----------------------------------------------------------------------===//

LogicalResult AccessAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Domain, AffineMap map,
                                 ArrayRef<unsigned> stretch) {
  if (map.getNumDims() > kMaxAxes)
    return emitError() << "a sweep has at most " << kMaxAxes
                       << " feature axes, but this one has "
                       << map.getNumDims();
  SmallVector<unsigned> axes;
  bool isValid = map.getNumSymbols() == 0;
  for (AffineExpr result : map.getResults()) {
    if (result == 0)
      continue;
    auto axis = dyn_cast<AffineDimExpr>(result);
    isValid &= axis && !llvm::is_contained(axes, axis.getPosition());
    if (isValid)
      axes.push_back(axis.getPosition());
  }
  if (!isValid)
    return emitError() << "expected a map to 0s and distinct axes, but got "
                       << AffineMapAttr::get(map);
  for (unsigned axis : stretch)
    if (!llvm::is_contained(axes, axis))
      return emitError() << "axis " << axis << " stretches, but "
                         << AffineMapAttr::get(map) << " does not use it";
  return success();
}

AccessAttr AccessAttr::parseBare(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  FailureOr<Domain> domain = FieldParser<Domain>::parse(parser);
  AffineMap map;
  if (failed(domain) || parser.parseAffineMap(map))
    return {};
  SmallVector<unsigned> stretch;
  if (succeeded(parser.parseOptionalKeyword("stretch")) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(stretch.emplace_back());
      }))
    return {};
  return parser.getChecked<AccessAttr>(loc, parser.getContext(), *domain, map,
                                       stretch);
}

void AccessAttr::printBare(AsmPrinter &printer) const {
  printer.getStream() << stringifyDomain(getDomain()) << ' ' << getMap();
  if (!getStretch().empty())
    printer << " stretch [" << getStretch() << ']';
}

Attribute AccessAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  AccessAttr access = parseBare(parser);
  return !access || parser.parseGreater() ? Attribute() : access;
}

void AccessAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printBare(printer);
  printer << '>';
}

//===----------------------------------------------------------------------===//
// ScheduleAttr
//===----------------------------------------------------------------------===//

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   Traversal, unsigned lanes, unsigned vectors,
                                   unsigned prefetch, bool, unsigned threads) {
  constexpr unsigned kMaxLanes = 64, kMaxVectors = 32;
  if (!llvm::isPowerOf2_32(lanes) || lanes > kMaxLanes)
    return emitError() << "lanes must be a power of two up to " << kMaxLanes
                       << ", but is " << lanes;
  if (vectors < 1 || vectors > kMaxVectors)
    return emitError() << "vectors must be between 1 and " << kMaxVectors
                       << ", but is " << vectors;
  if (threads > kEwrtWarpSize || threads & (threads - 1))
    return emitError() << "threads must be a power of two up to "
                       << kEwrtWarpSize << ", but is " << threads;
  if (prefetch > kEwrtLookahead)
    return emitError() << "prefetch must be at most " << kEwrtLookahead
                       << ", but is " << prefetch;
  return success();
}
