//===- Sweep.h - The sweep dialect ------------------------------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_IR_SWEEP_H
#define EDGEWISE_DIALECT_SWEEP_IR_SWEEP_H

#include "edgewise/Dialect/EW/IR/Encoding.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "edgewise/Dialect/Sweep/IR/SweepDialect.h.inc"
#include "edgewise/Dialect/Sweep/IR/SweepEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepTypes.h.inc"

#define GET_OP_CLASSES
#include "edgewise/Dialect/Sweep/IR/SweepOps.h.inc"

namespace mlir::sweep {

/// The most feature axes that a sweep may have.
constexpr unsigned kMaxAxes = 32;

/// Where the rows of a buffer lie in a wider one, in elements.
struct Window {
  int64_t offset;
  int64_t rowStride;
};

/// Returns the window that a memref `type` is, if its rows are each contiguous
/// and lie at a static distance. A contiguous buffer is none.
std::optional<Window> getWindow(Type type);

void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

} // namespace mlir::sweep

#endif // EDGEWISE_DIALECT_SWEEP_IR_SWEEP_H
