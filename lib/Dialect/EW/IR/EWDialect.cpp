//===- EWDialect.cpp - The ew dialect -------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ew;

#include "edgewise/Dialect/EW/IR/EWDialect.cpp.inc"
#include "edgewise/Dialect/EW/IR/EWEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "edgewise/Dialect/EW/IR/EWAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/EW/IR/EWTypes.cpp.inc"

namespace {
struct EWInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void EWDialect::initialize() {
  addAttributes<DataAttr>();
  addTypes<PlacesType>();
  addOperations<
#define GET_OP_LIST
#include "edgewise/Dialect/EW/IR/EWOps.cpp.inc"
      >();
  addInterfaces<EWInlinerInterface>();
}

/// A misplaced or misspelt `ew.static` would silently cost speed.
static LogicalResult emitUnknownAttribute(Operation *op,
                                          NamedAttribute attribute) {
  return op->emitError() << "'" << attribute.getName().getValue()
                         << "' is not allowed here; the attributes are '"
                         << EWDialect::kStaticAttrName
                         << "', with no value, on a function's argument, and '"
                         << EWDialect::kPlaceAttrName
                         << "', a string, on an op";
}

static bool isShardAttribute(NamedAttribute attribute) {
  auto fields = dyn_cast<DenseI32ArrayAttr>(attribute.getValue());
  return attribute.getName() == EWDialect::kShardAttrName && fields &&
         fields.size() == 2 && fields[0] >= EW_WHOLE && fields[1] >= EW_VALUE &&
         fields[1] <= EW_WHOLE_ROWS;
}

LogicalResult EWDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                  unsigned,
                                                  NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  if (isShardAttribute(attribute) ||
      ((name == kStaticAttrName || name == kArrivingAttrName) &&
       isa<UnitAttr>(attribute.getValue())) ||
      (name == kExampleAttrName &&
       isa<DenseI64ArrayAttr>(attribute.getValue())))
    return success();
  return emitUnknownAttribute(op, attribute);
}

LogicalResult EWDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                     unsigned,
                                                     NamedAttribute attribute) {
  return isShardAttribute(attribute) || attribute.getName() == kSavedAttrName
             ? success()
             : emitUnknownAttribute(op, attribute);
}

/// Checks that `attribute` is a type of `op` with other encodings.
static bool isDeclaredType(Operation *op, Attribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  auto held = dyn_cast<TypeAttr>(attribute);
  auto type = held ? dyn_cast<FunctionType>(held.getValue()) : nullptr;
  return function && type &&
         type.getNumInputs() == function.getNumArguments() &&
         type.getNumResults() == function.getNumResults();
}

LogicalResult EWDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == kDeclaredAttrName && isDeclaredType(op, value))
    return success();
  auto array = dyn_cast<ArrayAttr>(value);
  ArrayRef<Attribute> places = array ? array.getValue() : ArrayRef(value);
  if (name != kPlaceAttrName ||
      !llvm::all_of(places, llvm::IsaPred<StringAttr>))
    return emitUnknownAttribute(op, attribute);
  for (Attribute place : places)
    if (StringRef text = cast<StringAttr>(place); !edgewise::parsePlace(text))
      return op->emitError(edgewise::describeBadPlace(text));
  return success();
}

FunctionType ew::getDeclaredType(FunctionOpInterface function) {
  auto own = cast<FunctionType>(function.getFunctionType());
  auto attribute =
      function->getAttrOfType<TypeAttr>(EWDialect::kDeclaredAttrName);
  if (!attribute)
    return own;
  // The shapes are the function's own, which may since have been specialised.
  auto reencode = [](TypeRange types, TypeRange encoded) {
    return llvm::map_to_vector(
        llvm::zip_equal(types, encoded), [](auto pair) -> Type {
          auto tensor = dyn_cast<RankedTensorType>(std::get<0>(pair));
          auto declared = dyn_cast<RankedTensorType>(std::get<1>(pair));
          return tensor && declared ? declared.clone(tensor.getShape())
                                    : std::get<0>(pair);
        });
  };
  auto declared = cast<FunctionType>(attribute.getValue());
  return own.clone(reencode(own.getInputs(), declared.getInputs()),
                   reencode(own.getResults(), declared.getResults()));
}

static FunctionOpInterface getFunction(Value argument) {
  return cast<FunctionOpInterface>(argument.getParentBlock()->getParentOp());
}

DenseI64ArrayAttr ew::getExample(Value argument) {
  return getFunction(argument).getArgAttrOfType<DenseI64ArrayAttr>(
      cast<BlockArgument>(argument).getArgNumber(),
      EWDialect::kExampleAttrName);
}

void ew::setExample(Value argument, ArrayRef<int64_t> numbers) {
  getFunction(argument).setArgAttr(
      cast<BlockArgument>(argument).getArgNumber(), EWDialect::kExampleAttrName,
      DenseI64ArrayAttr::get(argument.getContext(), numbers));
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

EwDType ew::getDType(Type type) {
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
