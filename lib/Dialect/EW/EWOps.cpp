//===- EWOps.cpp - The ew dialect's ops -----------------------------------===//

#include "edgewise/Dialect/EW/EW.h"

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

#define GET_OP_CLASSES
#include "edgewise/Dialect/EW/EWOps.cpp.inc"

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
