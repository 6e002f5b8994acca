//===- Signature.cpp - A function's type, for the C API -------------------===//

#include "Signature.h"

#include "edgewise/Dialect/EW/EW.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

static EwParameter getParameter(Type type, DictionaryAttr attributes) {
  EwParameter parameter = {};
  parameter.dtype = getDType(getElementTypeOrSelf(type));
  parameter.isStatic =
      attributes && attributes.contains(EWDialect::kStaticAttrName);
  parameter.place = getPlace(type);
  if (auto shard = attributes ? attributes.getAs<DenseI32ArrayAttr>(
                                    EWDialect::kShardAttrName)
                              : nullptr) {
    parameter.split = shard[0];
    parameter.role = static_cast<EwRole>(shard[1]);
  }
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    for (int64_t extent : tensor.getShape())
      parameter.shape[parameter.rank++] =
          ShapedType::isDynamic(extent) ? int64_t{EW_DYNAMIC} : extent;
  return parameter;
}

Signature::Signature(func::FuncOp function, FunctionType type)
    : name(function.getName()) {
  for (auto [number, input] : llvm::enumerate(type.getInputs()))
    arguments.push_back(
        getParameter(input, number < function.getNumArguments()
                                ? function.getArgAttrDict(number)
                                : nullptr));
  for (auto [number, result] : llvm::enumerate(type.getResults()))
    results.push_back(
        getParameter(result, number < function.getNumResults()
                                 ? function.getResultAttrDict(number)
                                 : nullptr));
  signature = {name.c_str(), arguments.size(), arguments.data(), results.size(),
               results.data()};
}
