//===- EWRT.h - The ewrt dialect --------------------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EWRT_IR_EWRT_H
#define EDGEWISE_DIALECT_EWRT_IR_EWRT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "edgewise/Dialect/EWRT/IR/EWRTDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/EWRT/IR/EWRTTypes.h.inc"

#define GET_OP_CLASSES
#include "edgewise/Dialect/EWRT/IR/EWRTOps.h.inc"

namespace mlir::ewrt {

void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

/// Returns the type of every kernel: `(call, captures, task) -> ()`.
FunctionType getKernelType(MLIRContext *context);

/// Returns the symbol of the code for the function `name`. The prefix keeps a
/// user's names apart from those of the runtime and the C library.
inline std::string getEntrySymbol(StringRef name) {
  return ("ew." + name).str();
}

} // namespace mlir::ewrt

#endif // EDGEWISE_DIALECT_EWRT_IR_EWRT_H
