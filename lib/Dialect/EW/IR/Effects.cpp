//===- Effects.cpp - The memory effects of ops on buffers -----------------===//

#include "edgewise/Dialect/EW/IR/Effects.h"

#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

void ew::addArrayEffects(Operation *op, Effects &effects) {
  auto filler = dyn_cast<DestinationStyleOpInterface>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (filler && filler.isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  }
  for (OpResult result : op->getOpResults())
    if (isa<MemRefType>(result.getType()))
      effects.emplace_back(MemoryEffects::Allocate::get(), result);
}
