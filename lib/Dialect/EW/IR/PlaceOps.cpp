//===- PlaceOps.cpp - Finding places and working on them ------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

LogicalResult GetPlacesOp::verify() {
  if (!edgewise::parsePlaceKind(getKind()) &&
      !getKind().equals_insensitive("auto"))
    return emitOpError() << "is given the type '" << getKind()
                         << "'; expected cpu, cuda, gpu or auto";
  if (int64_t count = getCountAttr().getInt(); count < 0)
    return emitOpError() << "is given the count " << count
                         << "; it must be positive, or 0 for all";
  return success();
}

LogicalResult DevicePropertiesOp::verify() {
  if (!edgewise::parsePlace(getPlace()))
    return emitError(edgewise::describeBadPlace(getPlace()));
  return success();
}

void DevicePropertiesOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  static constexpr StringLiteral kNames[] = {"name",
                                             "major",
                                             "minor",
                                             "total_memory",
                                             "multi_processor_count",
                                             "warp_size",
                                             "max_threads_per_block",
                                             "shared_memory_per_block"};
  for (auto [result, name] : llvm::zip_equal(getResults(), kNames))
    setName(result, name);
}

//===----------------------------------------------------------------------===//
// ParallelDoOp
//===----------------------------------------------------------------------===//

ParseResult ParallelDoOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand places;
  SmallVector<OpAsmParser::Argument> parts;
  auto parsePart = [&]() -> ParseResult {
    OpAsmParser::Argument &part = parts.emplace_back();
    OpAsmParser::UnresolvedOperand whole;
    Type type;
    if (parser.parseArgument(part) || parser.parseEqual() ||
        parser.parseOperand(whole) || parser.parseColonType(type))
      return failure();
    part.type = withAnyRows(type);
    return parser.resolveOperand(whole, type, state.operands);
  };
  return failure(
      parser.parseOperand(places) ||
      parser.resolveOperand(places, PlacesType::get(parser.getContext()),
                            state.operands) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parsePart) ||
      parser.parseOptionalArrowTypeList(state.types) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion(), parts));
}

void ParallelDoOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getPlaces() << " (";
  llvm::interleaveComma(llvm::zip_equal(getBody()->getArguments(), getInputs()),
                        printer, [&](auto pair) {
                          auto [part, whole] = pair;
                          printer << part << " = " << whole << " : "
                                  << whole.getType();
                        });
  printer << ')';
  printer.printOptionalArrowTypeList(getResultTypes());
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs());
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult ParallelDoOp::verifyRegions() {
  auto parts = llvm::map_to_vector(getInputs().getTypes(), withAnyRows);
  if (!llvm::equal(getBody()->getArgumentTypes(), parts))
    return emitOpError() << "needs a body that takes (" << TypeRange(parts)
                         << ")";
  auto yield =
      getBody()->empty() ? nullptr : dyn_cast<YieldOp>(getBody()->back());
  auto results = llvm::map_to_vector(getResultTypes(), withAnyRows);
  if (!yield ||
      !llvm::equal(llvm::map_range(yield.getOperandTypes(), withAnyRows),
                   results))
    return emitOpError() << "needs a body that ends in an 'ew.yield' of ("
                         << TypeRange(results) << "), with any rows";
  return success();
}
