//===- EWDialect.cpp - The ew dialect -------------------------------------===//

#include "edgewise/Dialect/EW/EW.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::ew;

#include "edgewise/Dialect/EW/EWDialect.cpp.inc"
#include "edgewise/Dialect/EW/EWEnums.cpp.inc"

namespace {
struct EWInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void EWDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "edgewise/Dialect/EW/EWOps.cpp.inc"
      >();
  addInterfaces<EWInlinerInterface>();
}

/// A misplaced or misspelt `ew.static` would silently cost speed.
static LogicalResult emitUnknownAttribute(Operation *op,
                                          NamedAttribute attribute) {
  return op->emitError() << "'" << attribute.getName().getValue()
                         << "' is not allowed here; the only attribute is '"
                         << EWDialect::kStaticAttrName
                         << "', with no value, on a function's argument";
}

LogicalResult EWDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                  unsigned,
                                                  NamedAttribute attribute) {
  if (attribute.getName() == kStaticAttrName &&
      isa<UnitAttr>(attribute.getValue()))
    return success();
  return emitUnknownAttribute(op, attribute);
}

LogicalResult EWDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                     unsigned,
                                                     NamedAttribute attribute) {
  return emitUnknownAttribute(op, attribute);
}

LogicalResult EWDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  return emitUnknownAttribute(op, attribute);
}

bool ew::isStaticArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return false;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function && function.getArgAttr(argument.getArgNumber(),
                                         EWDialect::kStaticAttrName);
}
