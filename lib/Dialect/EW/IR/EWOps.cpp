//===- EWOps.cpp - The ew dialect's ops -----------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

/// Parses `type` or `(type, type)`.
static ParseResult parseReduceResults(OpAsmParser &parser, Type &out,
                                      Type &dstCount) {
  if (failed(parser.parseOptionalLParen()))
    return parser.parseType(out);
  if (parser.parseType(out) ||
      (succeeded(parser.parseOptionalComma()) && parser.parseType(dstCount)))
    return failure();
  return parser.parseRParen();
}

static void printReduceResults(OpAsmPrinter &printer, Operation *, Type out,
                               Type dstCount) {
  if (dstCount)
    printer << '(' << out << ", " << dstCount << ')';
  else
    printer << out;
}

/// Parses `type` or `(type)`.
static ParseResult parseResult(OpAsmParser &parser, Type &out) {
  bool hasParentheses = succeeded(parser.parseOptionalLParen());
  return failure(parser.parseType(out) ||
                 (hasParentheses && parser.parseRParen()));
}

static void printResult(OpAsmPrinter &printer, Operation *, Type out) {
  printer << out;
}

/// The type of a device's name is never spelt out.
static ParseResult parseNameType(OpAsmParser &parser, Type &type) {
  type = RankedTensorType::get(
      ShapedType::kDynamic,
      parser.getBuilder().getIntegerType(8, /*isSigned=*/false));
  return success();
}

static void printNameType(OpAsmPrinter &, Operation *, Type) {}

/// Parses `world`, which is held as an empty list, or a list of ranks.
static ParseResult parseGroup(OpAsmParser &parser, DenseI32ArrayAttr &group) {
  SmallVector<int32_t> ranks;
  if (failed(parser.parseOptionalKeyword("world")) &&
      (parser.parseLSquare() || parser.parseCommaSeparatedList([&] {
        return parser.parseInteger(ranks.emplace_back());
      }) ||
       parser.parseRSquare()))
    return failure();
  group = parser.getBuilder().getDenseI32ArrayAttr(ranks);
  return success();
}

static void printGroup(OpAsmPrinter &printer, Operation *,
                       ArrayRef<int32_t> group) {
  if (group.empty())
    printer << "world";
  else
    printer << '[' << group << ']';
}

#define GET_OP_CLASSES
#include "edgewise/Dialect/EW/IR/EWOps.cpp.inc"

MessagePassing SendUERecvOp::describe() {
  return {.atSource = {getX(), "x"},
          .onEdge = {getY(), "y"},
          .src = {getSrc(), "src"},
          .dst = {getDst(), "dst"},
          .outSize = getOutSize(),
          .message = getMessage(),
          .reduce = getReduce(),
          .ties = getTies()};
}

MessagePassing SendURecvOp::describe() {
  return {.atSource = {getX(), "x"},
          .src = {getSrc(), "src"},
          .dst = {getDst(), "dst"},
          .outSize = getOutSize(),
          .reduce = getReduce(),
          .ties = getTies()};
}

MessagePassing SegmentReduceOp::describe() {
  return {.onEdge = {getData(), "data"},
          .dst = {getIds(), "ids"},
          .outSize = getOutSize(),
          .reduce = getReduce(),
          .ties = getTies()};
}

MessagePassing SendUVOp::describe() {
  return {.atSource = {getX(), "x"},
          .atDestination = {getY(), "y"},
          .src = {getSrc(), "src"},
          .dst = {getDst(), "dst"},
          .message = getMessage()};
}

MessagePassing GatherOp::describe() {
  return {.atSource = {getX(), "x"}, .src = {getIndex(), "index"}};
}

LogicalResult EdgeSoftmaxOp::verify() {
  MessagePassing roles = {.onEdge = {getLogits(), "logits"},
                          .dst = {getDst(), "dst"}};
  return roles.verify(*this);
}

LogicalResult DropoutOp::verify() {
  if (failed(verifyCompatibleShape(
          inLayout(getX().getType(), getLayoutOf(*this)), getType())))
    return emitOpError() << "has a result of type " << getType()
                         << ", but its operand is " << getX().getType();
  return success();
}

static LogicalResult verifyCollective(Operation *op, ArrayRef<int32_t> group) {
  DenseSet<int64_t> members;
  for (int32_t rank : group)
    if (rank < 0 || !members.insert(rank).second)
      return op->emitOpError()
             << "has rank " << rank << (rank < 0 ? "" : " twice")
             << " in its group; ranks must be distinct, and 0 or more";
  RankedTensorType block =
      inLayout(op->getOperand(0).getType(), getLayoutOf(op));
  auto result = cast<RankedTensorType>(op->getResult(0).getType());
  if (block.getElementType() != result.getElementType() ||
      failed(verifyCompatibleShape(block.getShape().drop_front(),
                                   result.getShape().drop_front())))
    return op->emitOpError() << "takes " << block << " to " << result
                             << ", but only the number of rows can change";
  return success();
}

LogicalResult AllgatherOp::verify() {
  return verifyCollective(*this, getGroup());
}

LogicalResult ReduceScatterOp::verify() {
  if (getType().getElementType().isInteger(1))
    return emitOpError("cannot sum i1; cast it to a number");
  return verifyCollective(*this, getGroup());
}
