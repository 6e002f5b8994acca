//===- EW.h - The ew dialect ------------------------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EW_H
#define EDGEWISE_DIALECT_EW_IR_EW_H

#include "edgewise/Dialect/EW/IR/MessagePassing.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "edgewise/Dialect/EW/IR/EWDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "edgewise/Dialect/EW/IR/EWAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/EW/IR/EWTypes.h.inc"

#define GET_OP_CLASSES
#include "edgewise/Dialect/EW/IR/EWOps.h.inc"

namespace mlir::ew {

/// Returns whether `value` is a function's argument marked `{ew.static}`.
bool isStaticArgument(Value value);

/// Returns the `ew.example` of a function's argument, or null.
DenseI64ArrayAttr getExample(Value argument);
void setExample(Value argument, ArrayRef<int64_t> numbers);

/// Returns the type of `function` with the element types and encodings that it
/// was written with.
FunctionType getDeclaredType(FunctionOpInterface function);

/// Returns how the runtime names an element type.
EwDType getDType(Type type);

/// Returns whether `ew.cast` takes elements of `type`.
bool isCastable(Type type);

/// The transforms that it takes to get from one tensor type to another.
struct Differences {
  Differences(Type from, Type to);

  unsigned count() const { return elementType + layout + place; }
  bool any() const { return count() > 0; }

  bool elementType;
  bool layout;
  bool place;
};

void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_IR_EW_H
