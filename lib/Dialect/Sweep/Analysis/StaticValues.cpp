//===- StaticValues.cpp - Work that depends only on static arguments ------===//

#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Returns whether `value` is an extent with one value for the whole call.
static bool isExtentOfCall(Value value) {
  if (auto dim = value.getDefiningOp<tensor::DimOp>();
      dim && dim.getConstantIndex())
    return isa<func::FuncOp>(dim.getSource().getParentBlock()->getParentOp());
  return value.getType().isIndex() &&
         isa<func::FuncOp>(value.getParentBlock()->getParentOp());
}

std::optional<StaticSlice> sweep::findStaticSlice(Value value) {
  StaticSlice slice;
  bool readsArgument = false;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value current = reached[next];
    if (isStaticArgument(current)) {
      readsArgument = true;
      continue;
    }
    if (matchPattern(current, m_Constant()))
      continue;
    if (isExtentOfCall(current)) {
      slice.key.insert(current);
      continue;
    }
    Operation *op = current.getDefiningOp();
    if (!op || !isMemoryEffectFree(op) ||
        (op->getNumRegions() && !isa<GenericOp>(op)))
      return std::nullopt;
    if (isa<TensorType>(current.getType()))
      slice.ops.insert(op);
    reached.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), reached);
  }
  if (!readsArgument)
    return std::nullopt;
  slice.ops = topologicalSort(slice.ops);
  return slice;
}
