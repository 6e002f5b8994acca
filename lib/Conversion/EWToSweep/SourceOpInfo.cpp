//===- SourceOpInfo.cpp - Taking layouts, places and signs out of types ---===//

#include "SourceOpInfo.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::ew;

static Labels readLabels(Operation *op) {
  Labels labels = {getOriginLocation(op), getAssignedPlace(op)};
  for (Type type : llvm::reverse(op->getResultTypes()))
    if (std::optional<Place> place = getPlaceLabel(type))
      labels.pin = place;
  if (auto transform = dyn_cast<TransformOpInterface>(op)) {
    labels.from = transform.getInput().getType();
    labels.to = transform.getOutput().getType();
  }
  if (isa<AllgatherOp, ReduceScatterOp>(op))
    labels.from = op->getOperand(0).getType();
  return labels;
}

DenseMap<Operation *, Labels> ew::eraseLabels(Operation *root) {
  DenseMap<Operation *, Labels> labels;
  SmallVector<std::pair<FunctionOpInterface, FunctionType>> functions;
  root->walk([&](Operation *op) {
    labels.try_emplace(op, readLabels(op));
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      functions.emplace_back(function, getDeclaredType(function));
  });

  AttrTypeReplacer replacer;
  replacer.addReplacement([](PlacesType type) -> Type {
    return IndexType::get(type.getContext());
  });
  replacer.addReplacement([](IntegerType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement(
      [](RankedTensorType type) -> Type { return type.dropEncoding(); });
  replacer.addReplacement([](DenseElementsAttr values) -> Attribute {
    auto type = dyn_cast<RankedTensorType>(values.getType());
    return type ? values.reshape(type.dropEncoding()) : values;
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  for (auto [function, declared] : functions)
    if (declared != function.getFunctionType())
      function->setAttr(EWDialect::kDeclaredAttrName, TypeAttr::get(declared));
  return labels;
}
