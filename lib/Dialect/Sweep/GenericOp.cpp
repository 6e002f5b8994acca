//===- GenericOp.cpp - The sweep.generic op -------------------------------===//

#include "edgewise/Dialect/Sweep/Analysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

void GenericOp::build(OpBuilder &builder, OperationState &state, Value graph,
                      ValueRange inputs, ValueRange outputs,
                      ArrayRef<AccessAttr> accesses) {
  auto resultTypes =
      llvm::filter_to_vector(outputs.getTypes(), llvm::IsaPred<TensorType>);
  build(builder, state, resultTypes, graph, inputs, outputs,
        builder.getArrayAttr(llvm::to_vector_of<Attribute>(accesses)),
        /*schedule=*/nullptr);
  Block &body = state.regions.front()->emplaceBlock();
  for (auto [input, access] : llvm::zip(inputs, accesses))
    if (!access.variesByEdge())
      body.addArgument(getElementTypeOrSelf(input), state.location);
}

SmallVector<OpOperand *> GenericOp::getArgumentInputs(bool ofEdges) {
  SmallVector<OpOperand *> inputs;
  for (OpOperand &input : getInputsMutable())
    if (getAccess(input).variesByEdge() == ofEdges)
      inputs.push_back(&input);
  return inputs;
}

OpOperand &GenericOp::getInput(BlockArgument argument) {
  bool ofEdges = argument.getOwner() != getBody();
  return *getArgumentInputs(ofEdges)[argument.getArgNumber()];
}

std::optional<std::pair<OpOperand *, unsigned>>
GenericOp::findExtent(unsigned axis) {
  std::optional<std::pair<OpOperand *, unsigned>> found;
  for (OpOperand &array : getArrays()) {
    std::optional<unsigned> own = getAccess(array).getOperandAxis(axis);
    if (!own || getAccess(array).stretches(axis))
      continue;
    found = {&array, *own};
    if (!cast<ShapedType>(array.get().getType()).isDynamicDim(*own))
      break;
  }
  return found;
}

void GenericOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &array : getArrays()) {
    if (!isa<MemRefType>(array.get().getType()))
      continue;
    if (isDpsInit(&array))
      effects.emplace_back(MemoryEffects::Write::get(), &array);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &array);
  }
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
  if (parser.parseOperand(graph) ||
      parser.resolveOperand(graph, GraphType::get(parser.getContext()),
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
  properties.operandSegmentSizes = {1, *numInputs, *numOutputs};
  for (Value output : ArrayRef(state.operands).take_back(*numOutputs))
    if (isa<TensorType>(output.getType()))
      state.addTypes(output.getType());

  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion()));
}

void GenericOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getGraph();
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
    return op.emitOpError() << "operand #" << array.getOperandNumber() << ", "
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
      memref && !memref.getLayout().isIdentity())
    return emitError() << "must be contiguous";

  if (op.isDpsInit(&array) &&
      (!access.getStretch().empty() || access.getDomain() == Domain::Source ||
       access.getDomain() == Domain::Uniform))
    return emitError() << "is an output, so it must be at the destination or "
                          "the edge, and cannot stretch";
  return success();
}

static LogicalResult verifyExtents(GenericOp op) {
  for (unsigned axis : llvm::seq(op.getNumAxes())) {
    auto source = op.findExtent(axis);
    if (!source)
      return op.emitOpError()
             << "has no operand that gives the extent of axis " << axis;
    auto sourceType = cast<ShapedType>(source->first->get().getType());
    for (OpOperand &array : op.getArrays()) {
      std::optional<unsigned> own = op.getAccess(array).getOperandAxis(axis);
      auto type = cast<ShapedType>(array.get().getType());
      if (!own ||
          (op.getAccess(array).stretches(axis) && type.getDimSize(*own) == 1))
        continue;
      if (failed(verifyCompatibleDims(
              {sourceType.getDimSize(source->second), type.getDimSize(*own)})))
        return op.emitOpError() << "has operands that disagree on axis " << axis
                                << ": " << sourceType << " and " << type;
    }
  }
  return success();
}

static LogicalResult verifyBlock(GenericOp op, Block &block) {
  auto expected = llvm::map_to_vector(
      op.getArgumentInputs(/*ofEdges=*/&block != op.getBody()),
      [](OpOperand *input) { return getElementTypeOrSelf(input->get()); });
  if (!llvm::equal(block.getArgumentTypes(), expected))
    return block.getParentOp()->emitOpError()
           << "must have arguments of the types (" << TypeRange(expected)
           << "), but has (" << TypeRange(block.getArguments()) << ")";

  auto isScalar = [](Type type) { return type.isSignlessIntOrIndexOrFloat(); };
  for (Operation &nested : block) {
    if (auto edges = dyn_cast<EdgesOp>(nested)) {
      if (failed(verifyBlock(op, *edges.getBody())))
        return failure();
    } else if (!isa<DegreeOp, GuardOp, YieldOp>(nested) &&
               !((nested.hasTrait<OpTrait::ConstantLike>() ||
                  OpTrait::hasElementwiseMappableTraits(&nested)) &&
                 llvm::all_of(nested.getResultTypes(), isScalar))) {
      return nested.emitOpError("is not elementwise arithmetic on scalars, so "
                                "it cannot stand in a sweep");
    }
  }
  return success();
}

static LogicalResult verifyYield(GenericOp op) {
  auto yield = dyn_cast<YieldOp>(op.getBody()->back());
  if (!yield || yield.getNumOperands() != op.getOutputs().size())
    return op.emitOpError() << "must end with a 'sweep.yield' of "
                            << op.getOutputs().size() << " values";
  AxisAnalysis analysis(op);
  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), yield.getValues())) {
    AccessAttr access = op.getAccess(output);
    Type expected = getElementTypeOrSelf(output.get());
    if (access.getDomain() == Domain::Edge)
      expected = PerEdgeType::get(op.getContext(), expected);
    if (value.getType() != expected)
      return yield.emitOpError()
             << "must yield " << expected << " for " << access
             << ", but yields " << value.getType();
    if ((analysis.getAxes(value) & ~getAxes(access)).any())
      return yield.emitOpError()
             << "yields a value that varies along an axis which " << access
             << " lacks";
  }
  return success();
}

LogicalResult GenericOp::verifyRegions() {
  if (getOutputs().empty() || getAccesses().size() != getArrays().size())
    return emitOpError("needs an output, and an access for each operand");
  for (OpOperand &array : getArrays())
    if (failed(verifyArray(*this, array)))
      return failure();
  if (failed(verifyExtents(*this)) || failed(verifyBlock(*this, *getBody())) ||
      failed(verifyYield(*this)))
    return failure();

  ScheduleAttr schedule = getScheduleAttr();
  if (schedule && !supportsTraversal(*this, schedule.getTraversal()))
    return emitOpError() << "cannot run with the traversal '"
                         << stringifyTraversal(schedule.getTraversal()) << "'";
  return success();
}
