//===- SourceOpInfo.cpp - Taking layouts, places and signs out of types ---===//

#include "SourceOpInfo.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::ew;

static SourceOpInfo readSourceInfo(Operation *op) {
  SourceOpInfo encoding = {getOriginLocation(op), getAssignedPlace(op)};
  for (Type type : llvm::reverse(op->getResultTypes()))
    if (std::optional<Place> place = getEncodedPlace(type))
      encoding.pin = place;
  if (auto transform = dyn_cast<TransformOpInterface>(op)) {
    encoding.from = transform.getInput().getType();
    encoding.to = transform.getOutput().getType();
  }
  if (isa<AllgatherOp, ReduceScatterOp>(op))
    encoding.from = op->getOperand(0).getType();
  return encoding;
}

DenseMap<Operation *, SourceOpInfo> ew::stripEncodings(Operation *root) {
  DenseMap<Operation *, SourceOpInfo> encoding;
  SmallVector<std::pair<FunctionOpInterface, FunctionType>> functions;
  root->walk([&](Operation *op) {
    encoding.try_emplace(op, readSourceInfo(op));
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
  return encoding;
}
