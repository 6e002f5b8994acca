//===- UnifyRows.cpp - Views and slices that keep every row ---------------===//
//
// A program may take the number of edges from any tensor that has it. Where a
// check has shown that number to equal the rows of a view's own source, the
// view takes it from there, and later rules can see that it keeps the rows.
//
//   ewrt.assert (%rowsOfE == %rowsOfSrc)
//   %view = sweep.reshape %gathered[%rowsOfE, %heads, %width]
//
// becomes
//
//   %view = sweep.reshape %gathered[%rowsOfSrc, %heads, %width]
//
//===----------------------------------------------------------------------===//

#include "SimplifyRules.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::sweep;

/// Tells extents apart, whichever `tensor.dim` asks for them.
using ExtentKey = std::pair<Value, int64_t>;

static ExtentKey getKey(Value extent) {
  auto dim = extent.getDefiningOp<tensor::DimOp>();
  if (dim && dim.getConstantIndex())
    return {dim.getSource(), *dim.getConstantIndex()};
  return {extent, -1};
}

/// Returns the operand that gives a view or a slice its dynamic number of rows.
static OpOperand *findRowsOperand(Operation *op) {
  if (!isa<ReshapeOp, tensor::ExtractSliceOp>(op) ||
      cast<ShapedType>(op->getOperand(0).getType()).getRank() == 0)
    return nullptr;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice.isDynamicSize(0) ? &slice.getSizesMutable()[0] : nullptr;
  // The view of an argument, such as a cotangent, is what tells its rows.
  auto view = cast<ReshapeOp>(op);
  return view.getExtents().empty() || isa<BlockArgument>(view.getSource())
             ? nullptr
             : &view.getExtentsMutable()[0];
}

void sweep::unifyRows(func::FuncOp function) {
  llvm::EquivalenceClasses<ExtentKey> equal;
  function.walk([&](Operation *op) {
    if (auto check = dyn_cast<ewrt::AssertOp>(op)) {
      auto comparison = check.getCondition().getDefiningOp<arith::CmpIOp>();
      if (comparison && comparison.getPredicate() == arith::CmpIPredicate::eq &&
          check->getParentOp() == function)
        equal.unionSets(getKey(comparison.getLhs()),
                        getKey(comparison.getRhs()));
    } else if (OpOperand *rows = findRowsOperand(op)) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      Value own = buildExtent(builder, op->getOperand(0), 0);
      if (!getConstantIntValue(own) && !getConstantIntValue(rows->get()) &&
          equal.isEquivalent(getKey(own), getKey(rows->get())))
        rows->set(own);
    }
  });
}
