//===- TransformOps.cpp - Changes of type, layout and place ---------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::ew;

Differences::Differences(Type from, Type to)
    : elementType(getElementTypeOrSelf(from) != getElementTypeOrSelf(to)),
      layout(getLayout(from) && getLayout(to) &&
             getLayout(from) != getLayout(to)),
      place(getPlace(from) != getPlace(to)) {}

/// Checks that transforms can take a value of one type to the other.
static LogicalResult
verifyConvertible(Type from, Type to,
                  function_ref<InFlightDiagnostic()> emitError) {
  if (from == to)
    return success();
  if (!isa<RankedTensorType>(from) || !isa<RankedTensorType>(to))
    return emitError() << "cannot convert " << from << " to " << to
                       << ": only tensors are converted";
  RankedTensorType expected = inLayout(from, getLayout(to));
  if (failed(verifyCompatibleShape(expected, to)))
    return emitError() << "cannot convert " << from << " to " << to
                       << ": the result has the shape "
                       << formatShape(expected.getShape());
  if (!Differences(from, to).elementType)
    return success();
  for (Type type : {getElementTypeOrSelf(from), getElementTypeOrSelf(to)})
    if (!isCastable(type))
      return emitError() << "cannot cast " << type
                         << "; casts are among i1, i8, ui8, i16, i32, i64, "
                            "f16, bf16, f32 and f64";
  return success();
}

bool ew::isCastable(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         type.isUnsignedInteger(8) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

/// Checks a transform that may change only `duty`, or anything if that is null.
static LogicalResult verifyTransform(TransformOpInterface op,
                                     bool Differences::*duty) {
  Type from = op.getInput().getType(), to = op.getOutput().getType();
  Differences others(from, to);
  if (duty)
    others.*duty = false;
  if (!duty || !others.any())
    return verifyConvertible(from, to, [&] { return op->emitOpError(); });

  InFlightDiagnostic error = op->emitOpError("has one duty, but also changes ");
  if (others.elementType)
    error << "the element type from " << getElementTypeOrSelf(from) << " to "
          << getElementTypeOrSelf(to);
  else if (others.layout)
    error << "the layout from " << stringifyLayout(*getLayout(from)) << " to "
          << stringifyLayout(*getLayout(to));
  else
    error << "the place from " << formatPlace(getPlace(from)) << " to "
          << formatPlace(getPlace(to));
  return error << "; 'ew.convert' does several";
}

LogicalResult CastOp::verify() {
  return verifyTransform(*this, &Differences::elementType);
}

LogicalResult RelayoutOp::verify() {
  for (RankedTensorType type : {getSource().getType(), getType()}) {
    if (type.getRank() != 4)
      return emitOpError() << "is given " << type << ", of rank "
                           << type.getRank() << ", but layouts are for rank 4";
    if (!getLayout(type))
      return emitOpError()
             << "is given " << type
             << ", but needs the layout nchw or nhwc on both sides";
  }
  return verifyTransform(*this, &Differences::layout);
}

LogicalResult TransferOp::verify() {
  return verifyTransform(*this, &Differences::place);
}

LogicalResult ConvertOp::verify() { return verifyTransform(*this, nullptr); }

static OpFoldResult foldIdentity(TransformOpInterface op) {
  return op.getInput().getType() == op.getOutput().getType() ? op.getInput()
                                                             : Value();
}

OpFoldResult CastOp::fold(FoldAdaptor) { return foldIdentity(*this); }
OpFoldResult RelayoutOp::fold(FoldAdaptor) { return foldIdentity(*this); }
OpFoldResult TransferOp::fold(FoldAdaptor) { return foldIdentity(*this); }
OpFoldResult ConvertOp::fold(FoldAdaptor) { return foldIdentity(*this); }

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  auto callee = symbolTable.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls " << getCalleeAttr()
                         << ", but there is no such function";

  auto verifyAll = [&](StringRef noun, TypeRange from,
                       TypeRange to) -> LogicalResult {
    if (from.size() != to.size())
      return emitOpError() << "has " << getNumOperands() << " operands and "
                           << getNumResults() << " results, but "
                           << getCalleeAttr() << " is "
                           << callee.getFunctionType();
    for (auto [index, one, other] : llvm::enumerate(from, to))
      if (failed(verifyConvertible(one, other, [&, number = index] {
            return emitOpError() << noun << " " << number << ": ";
          })))
        return failure();
    return success();
  };
  return failure(
      failed(
          verifyAll("operand", getOperandTypes(), callee.getArgumentTypes())) ||
      failed(verifyAll("result", callee.getResultTypes(), getResultTypes())));
}
