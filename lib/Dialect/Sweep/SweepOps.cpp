//===- SweepOps.cpp - The ops around and inside sweep.generic -------------===//

#include "edgewise/Dialect/Sweep/Sweep.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

static ParseResult parseReducers(OpAsmParser &parser, ArrayAttr &reducers) {
  SmallVector<Attribute> elements;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        FailureOr<Reducer> reducer = FieldParser<Reducer>::parse(parser);
        if (succeeded(reducer))
          elements.push_back(ReducerAttr::get(parser.getContext(), *reducer));
        return ParseResult(reducer);
      }))
    return failure();
  reducers = parser.getBuilder().getArrayAttr(elements);
  return success();
}

static void printReducers(OpAsmPrinter &printer, Operation *,
                          ArrayAttr reducers) {
  printer << '[';
  llvm::interleaveComma(
      reducers.getAsValueRange<ReducerAttr>(), printer,
      [&](Reducer reducer) { printer << stringifyReducer(reducer); });
  printer << ']';
}

#define GET_OP_CLASSES
#include "edgewise/Dialect/Sweep/SweepOps.cpp.inc"

static void
addReadEffects(Operation *op,
               SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

//===----------------------------------------------------------------------===//
// GraphOp and IndexBoundOp
//===----------------------------------------------------------------------===//

LogicalResult GraphOp::verify() {
  if (!getSrc() && !getDst())
    return emitOpError("needs sources, destinations or both");
  if (!getSrc() != !getNumSources() || !getDst() != !getNumDestinations())
    return emitOpError("needs a number of nodes with each index array");
  return success();
}

OpFoldResult GraphOp::fold(FoldAdaptor) {
  return succeeded(tensor::foldTensorCast(*this)) ? getResult() : Value();
}

void GraphOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  addReadEffects(*this, effects);
}

OpFoldResult IndexBoundOp::fold(FoldAdaptor) {
  return succeeded(tensor::foldTensorCast(*this)) ? getResult() : Value();
}

void IndexBoundOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  addReadEffects(*this, effects);
}

//===----------------------------------------------------------------------===//
// EdgesOp
//===----------------------------------------------------------------------===//

static Type getResultType(Reducer reducer, Type message) {
  return reducer == Reducer::Keep
             ? PerEdgeType::get(message.getContext(), message)
             : message;
}

void EdgesOp::build(OpBuilder &builder, OperationState &state, GenericOp parent,
                    ArrayRef<Reducer> reducers,
                    function_ref<SmallVector<Value>(ValueRange)> bodyBuilder) {
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.addRegion());
  for (OpOperand *input : parent.getArgumentInputs(/*ofEdges=*/true))
    body->addArgument(getElementTypeOrSelf(input->get()), state.location);
  SmallVector<Value> messages = bodyBuilder(body->getArguments());
  YieldOp::create(builder, state.location, messages);

  SmallVector<Attribute> attributes;
  for (auto [reducer, message] : llvm::zip_equal(reducers, messages)) {
    attributes.push_back(ReducerAttr::get(builder.getContext(), reducer));
    state.addTypes(getResultType(reducer, message.getType()));
  }
  state.getOrAddProperties<Properties>().reducers =
      builder.getArrayAttr(attributes);
}

LogicalResult EdgesOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield)
    return emitOpError("must end with 'sweep.yield'");
  if (getNumResults() == 0 || getReducers().size() != getNumResults() ||
      yield.getNumOperands() != getNumResults())
    return emitOpError() << "needs a reducer and a yielded value for each of "
                            "one or more results, but has "
                         << getReducers().size() << ", "
                         << yield.getNumOperands() << " and "
                         << getNumResults();
  for (OpResult result : getResults()) {
    Type expected =
        getResultType(getReducer(result), getMessage(result).getType());
    if (result.getType() != expected)
      return emitOpError() << "result #" << result.getResultNumber()
                           << " must be " << expected << ", but is "
                           << result.getType();
    if (expected.isIntOrFloat() && expected.getIntOrFloatBitWidth() < 32)
      return emitOpError() << "reduces in 32 bits or more, but result #"
                           << result.getResultNumber() << " is " << expected;
  }
  return success();
}
