//===- Effects.h - The memory effects of ops on buffers ---------*- C++ -*-===//

#ifndef EDGEWISE_DIALECT_EW_IR_EFFECTS_H
#define EDGEWISE_DIALECT_EW_IR_EFFECTS_H

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::ew {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// An op writes its outputs, reads its other memrefs, and allocates those that
/// it returns. On tensors it has no effects.
void addArrayEffects(Operation *op, Effects &effects);

} // namespace mlir::ew

#endif // EDGEWISE_DIALECT_EW_IR_EFFECTS_H
