//===- EW.h - The ew dialect ------------------------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_EW_H
#define EDGEWISE_DIALECT_EW_EW_H

#include "edgewise/Dialect/EW/MessagePassing.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "edgewise/Dialect/EW/EWDialect.h.inc"

#define GET_OP_CLASSES
#include "edgewise/Dialect/EW/EWOps.h.inc"

namespace mlir::ew {

/// Returns whether `value` is a function's argument marked `{ew.static}`.
bool isStaticArgument(Value value);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_EW_H
