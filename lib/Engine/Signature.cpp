//===- Signature.cpp - A function's type, for the C API -------------------===//

#include "Signature.h"

#include "edgewise/Dialect/EW/IR/EW.h"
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

static std::vector<EwParameter> getParameters(TypeRange types,
                                              ArrayAttr attributes) {
  std::vector<EwParameter> parameters;
  // A gradient has more parameters than attributes.
  for (auto [number, type] : llvm::enumerate(types))
    parameters.push_back(
        getParameter(type, attributes && number < attributes.size()
                               ? cast<DictionaryAttr>(attributes[number])
                               : nullptr));
  return parameters;
}

Signature::Signature(func::FuncOp function, FunctionType type)
    : Signature(
          function.getName(),
          getParameters(type.getInputs(), function.getAllArgAttrs()),
          getParameters(type.getResults(), function.getAllResultAttrs())) {}

Signature::Signature(StringRef name, std::vector<EwParameter> arguments,
                     std::vector<EwParameter> results)
    : name(name), arguments(std::move(arguments)), results(std::move(results)),
      signature{this->name.c_str(), this->arguments.size(),
                this->arguments.data(), this->results.size(),
                this->results.data()} {}
