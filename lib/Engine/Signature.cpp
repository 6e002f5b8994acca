//===- Signature.cpp - A function's type, for the C API -------------------===//

#include "Signature.h"

#include "edgewise/Dialect/EW/EW.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

static EwDType getDType(Type type) {
  if (type.isF16())
    return EW_F16;
  if (type.isBF16())
    return EW_BF16;
  if (type.isF32())
    return EW_F32;
  if (type.isF64())
    return EW_F64;
  if (type.isInteger(1))
    return EW_BOOL;
  if (type.isInteger(8))
    return type.isUnsignedInteger() ? EW_UI8 : EW_I8;
  if (type.isInteger(16))
    return EW_I16;
  return type.isInteger(32) ? EW_I32 : EW_I64;
}

static EwParameter getParameter(Type type, bool isStatic) {
  EwParameter parameter = {};
  parameter.dtype = getDType(getElementTypeOrSelf(type));
  parameter.isStatic = isStatic;
  parameter.place = getPlace(type);
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    for (int64_t extent : tensor.getShape())
      parameter.shape[parameter.rank++] =
          ShapedType::isDynamic(extent) ? int64_t{EW_DYNAMIC} : extent;
  return parameter;
}

Signature::Signature(func::FuncOp function, FunctionType type)
    : name(function.getName()) {
  for (auto [number, input] : llvm::enumerate(type.getInputs()))
    arguments.push_back(getParameter(
        input, number < function.getNumArguments() &&
                   isStaticArgument(function.getArgument(number))));
  for (Type result : type.getResults())
    results.push_back(getParameter(result, /*isStatic=*/false));
  signature = {name.c_str(), arguments.size(), arguments.data(), results.size(),
               results.data()};
}
