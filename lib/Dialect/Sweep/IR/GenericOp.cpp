//===- GenericOp.cpp - The sweep.generic op -------------------------------===//

#include "edgewise/Dialect/EW/IR/Effects.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

std::optional<Window> sweep::getWindow(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!memref || memref.getLayout().isIdentity() || memref.getRank() == 0 ||
      failed(memref.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || !ShapedType::isStaticShape(strides) ||
      !memref.areTrailingDimsContiguous(memref.getRank() - 1))
    return std::nullopt;
  return Window{offset, strides.front()};
}

bool GenericOp::isInTile() { return isa<TiledOp>((*this)->getParentOp()); }

void GenericOp::getEffects(ew::Effects &effects) {
  ew::addArrayEffects(*this, effects);
}

//===----------------------------------------------------------------------===//
// Parsing and printing
//===----------------------------------------------------------------------===//

/// Parses `keyword(%array at access : type, ...)`, and returns how many.
static FailureOr<int32_t> parseArrays(OpAsmParser &parser, StringRef keyword,
                                      OperationState &state,
                                      SmallVectorImpl<Attribute> &accesses) {
  size_t before = accesses.size();
  auto parseArray = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand array;
    if (parser.parseOperand(array) || parser.parseKeyword("at"))
      return failure();
    accesses.push_back(AccessAttr::parseBare(parser));
    Type type;
    return failure(!accesses.back() || parser.parseColonType(type) ||
                   parser.resolveOperand(array, type, state.operands));
  };
  if (parser.parseKeyword(keyword) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseArray))
    return failure();
  return static_cast<int32_t>(accesses.size() - before);
}

ParseResult GenericOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  OpAsmParser::UnresolvedOperand graph;
  OptionalParseResult hasGraph = parser.parseOptionalOperand(graph);
  if (hasGraph.has_value() &&
      (*hasGraph ||
       parser.resolveOperand(graph, GraphType::get(parser.getContext()),
                             state.operands)))
    return failure();
  SmallVector<OpAsmParser::UnresolvedOperand> extents;
  if (parser.parseKeyword("extents") ||
      parser.parseOperandList(extents, AsmParser::Delimiter::Paren) ||
      parser.resolveOperands(extents, parser.getBuilder().getIndexType(),
                             state.operands))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("schedule")) &&
      parser.parseCustomAttributeWithFallback(properties.schedule))
    return failure();

  SmallVector<Attribute> accesses;
  FailureOr<int32_t> numInputs = parseArrays(parser, "ins", state, accesses);
  if (failed(numInputs))
    return failure();
  FailureOr<int32_t> numOutputs = parseArrays(parser, "outs", state, accesses);
  if (failed(numOutputs))
    return failure();
  properties.accesses = parser.getBuilder().getArrayAttr(accesses);
  properties.operandSegmentSizes = {hasGraph.has_value(),
                                    static_cast<int32_t>(extents.size()),
                                    *numInputs, *numOutputs};
  for (Value output : ArrayRef(state.operands).take_back(*numOutputs))
    if (isa<TensorType>(output.getType()))
      state.addTypes(output.getType());

  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion()));
}

void GenericOp::print(OpAsmPrinter &printer) {
  if (getGraph())
    printer << ' ' << getGraph();
  printer << " extents(" << getExtents() << ')';
  if (ScheduleAttr schedule = getScheduleAttr()) {
    printer << " schedule ";
    printer.printStrippedAttrOrType(schedule);
  }
  auto printArrays = [&](StringRef keyword, MutableOperandRange arrays) {
    printer.printNewline();
    printer << "    " << keyword << '(';
    llvm::interleave(
        arrays,
        [&](OpOperand &array) {
          printer << array.get() << " at ";
          getAccess(array).printBare(printer);
          printer << " : " << array.get().getType();
        },
        [&] {
          printer << ',';
          printer.printNewline();
          printer.getStream().indent(5 + keyword.size());
        });
    printer << ')';
  };
  printArrays("ins", getInputsMutable());
  printArrays("outs", getOutputsMutable());
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << ' ';
  printer.printRegion(getRegion());
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static LogicalResult verifyArray(GenericOp op, OpOperand &array) {
  AccessAttr access = op.getAccess(array);
  auto type = cast<ShapedType>(array.get().getType());
  auto emitError = [&] {
    return op.emitOpError() << "array #" << op.getArrayNumber(array) << ", "
                            << type << " at " << access << ", ";
  };

  AffineMap map = access.getMap();
  if (map.getNumDims() != op.getNumAxes())
    return emitError() << "must have a map of " << op.getNumAxes() << " axes";
  unsigned numRowAxes = access.getDomain() == Domain::Uniform ? 0 : 1;
  if (type.getRank() != numRowAxes + map.getNumResults())
    return emitError() << "must have rank " << numRowAxes + map.getNumResults();
  for (auto [extent, result] : llvm::zip_equal(
           type.getShape().drop_front(numRowAxes), map.getResults()))
    if (result == 0 && ShapedType::isStatic(extent) && extent != 1)
      return emitError() << "must have extent 1 where its map gives 0";
  if (auto memref = dyn_cast<MemRefType>(type);
      memref && !memref.getLayout().isIdentity() && !getWindow(memref))
    return emitError() << "must be contiguous within each row";

  auto tiled = dyn_cast<TiledOp>(op->getParentOp());
  bool hasRow = tiled && tiled.getOneDestination() && op.isDpsInput(&array) &&
                access.getDomain() == Domain::Destination;
  if (!op.getGraph() && access.getDomain() != Domain::Uniform && !hasRow)
    return emitError() << "must be uniform, as there is no graph";

  if (!op.isDpsInit(&array))
    return success();
  if (access.getDomain() == Domain::Lookup)
    return emitError() << "is an output, so it cannot be looked up";
  if (!access.getStretch().empty() || access.getDomain() == Domain::Source ||
      !Access(access).isAscending())
    return emitError() << "is an output, so it cannot be at the source, "
                          "stretch or reorder the axes";
  if ((access.getDomain() == Domain::Uniform) !=
      (op.getDomain(op.getArrays().back()) == Domain::Uniform))
    return emitError() << "must be uniform exactly if the other outputs are";
  return success();
}

static bool isTable(GenericOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == op.getBody() &&
         op.getDomain(op.getArrays()[argument.getArgNumber()]) ==
             Domain::Lookup;
}

static LogicalResult verifyBody(GenericOp op) {
  auto getElementTypes = [](ValueRange arrays) {
    return llvm::map_to_vector(
        arrays, [](Value array) { return getElementTypeOrSelf(array); });
  };
  Block &body = *op.getBody();
  auto yield = body.empty() ? nullptr : dyn_cast<sweep::YieldOp>(body.back());
  SmallVector<Type> taken = getElementTypes(op.getInputs());
  SmallVector<Type> yielded = getElementTypes(op.getOutputs());
  if (!llvm::equal(body.getArgumentTypes(), taken) || !yield ||
      !llvm::equal(yield.getOperandTypes(), yielded))
    return op.emitOpError() << "needs a body that takes (" << TypeRange(taken)
                            << ") and yields (" << TypeRange(yielded) << ")";

  for (Operation &nested : body) {
    if (isa<DegreeOp, ReduceOp>(nested) && !op.getGraph())
      return nested.emitOpError("needs a graph");
    if (auto fold = dyn_cast<FoldOp>(nested);
        fold && fold.getAxis() >= op.getNumAxes())
      return nested.emitOpError() << "is over axis " << fold.getAxis()
                                  << ", but there are " << op.getNumAxes();
    for (OpOperand &operand : nested.getOpOperands())
      if (isTable(op, operand.get()) !=
          (isa<LookupOp>(nested) && operand.getOperandNumber() == 0))
        return nested.emitOpError("must use an input at lookup as the table of "
                                  "a 'sweep.lookup', and nothing else so");
    if (!isa<DegreeOp, FoldOp, GuardOp, LookupOp, ReduceOp, sweep::YieldOp>(
            nested) &&
        !isScalarArithmetic(&nested))
      return nested.emitOpError("is not elementwise arithmetic on scalars, so "
                                "it cannot stand in a sweep");
  }
  return success();
}

static LogicalResult verifyVariation(GenericOp op) {
  BodyAnalysis analysis(op);
  AxisSet folded = analysis.getFoldedAxes();
  for (auto reduce : op.getBody()->getOps<ReduceOp>())
    if ((analysis.getAxes(reduce) & ~analysis.getFreeAxes()).any())
      return reduce.emitOpError("varies along an axis that no output has");
  for (auto lookup : op.getBody()->getOps<LookupOp>())
    if (analysis.getAxes(lookup.getIndex()).any())
      return lookup.emitOpError("has an index that varies along an axis");
  if ((folded & analysis.getFreeAxes()).any())
    return op.emitOpError("folds an axis that an output has");

  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), op.getYieldedValues())) {
    AccessAttr access = op.getAccess(output);
    if ((analysis.getAxes(value) & ~Access(access).getAxisSet()).any() ||
        (analysis.variesByEdge(value) && !isPerEdge(access.getDomain())))
      return op.emitOpError()
             << "yields a value that varies where " << access << " does not";
  }
  if (getRequiredTraversal(op) == Traversal::Total &&
      (analysis.getNumPasses() != 1 ||
       !op.getBody()->getOps<DegreeOp>().empty() ||
       (op.hasArrayIn(Domain::Slot) && !op.isInTile())))
    return op.emitOpError("has uniform outputs, so it must pass over the edges "
                          "once, without their grouping");
  return success();
}

LogicalResult GenericOp::verifyRegions() {
  if (getOutputs().empty() || getAccesses().size() != getArrays().size())
    return emitOpError("needs an output, and an access for each array");
  for (OpOperand &array : getArrays())
    if (failed(verifyArray(*this, array)))
      return failure();
  if (failed(verifyBody(*this)) || failed(verifyVariation(*this)))
    return failure();

  ScheduleAttr schedule = getScheduleAttr();
  if (schedule && !supportsTraversal(*this, schedule.getTraversal()))
    return emitOpError() << "cannot run with the traversal '"
                         << stringifyTraversal(schedule.getTraversal()) << "'";
  return success();
}
