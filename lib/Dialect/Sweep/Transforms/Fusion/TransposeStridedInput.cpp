//===- TransposeStridedInput.cpp - Inputs that vectors can load -----------===//
//
// Vectors run along a sweep's last free axis. An input that is stored along
// another axis, and is read for every row or edge, is transposed once:
//
//   sweep.generic ins(%g (i, j, k) -> (i, k), %w (i, j, k) -> (j, k))
//
// becomes
//
//   %t = sweep.generic ins(%w (k, j) -> (j, k))
//   sweep.generic ins(%g (i, j, k) -> (i, k), %t (i, j, k) -> (k, j))
//
//===----------------------------------------------------------------------===//

#include "FusionRules.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

GenericOp sweep::transposeStridedInput(GenericOp op) {
  SweepBuilder sweep(op);
  AxisSet free = sweep.getFreeAxes(), trees;
  for (auto fold : sweep.body->getOps<FoldOp>())
    trees[fold.getAxis()] = trees[fold.getAxis()] || fold.getTree();
  // Free axes come first, and vectors run along the last of them.
  int last = static_cast<int>(free.count()) - 1;

  for (SweepBuilder::Input &input : sweep.inputs) {
    Access &access = input.access;
    AxisSet axes = access.getAxisSet();
    bool isReread = op.getGraph() || (free & ~axes).any();
    if (last < 0 || !axes[last] || (axes & trees).any() || !isReread ||
        access.domain != Domain::Uniform || access.stretch.any() ||
        access.axes.back() == last || access.axes.back() == kUnit)
      continue;

    SmallVector<int> order = llvm::filter_to_vector(
        access.axes, [&](int axis) { return axis != last && axis != kUnit; });
    order.push_back(last);
    SweepBuilder copy(getOriginLocation(op.getLoc(), kTranspositionName),
                      /*extents=*/{});
    copy.place = sweep.place;
    SmallVector<int> numbers(sweep.getNumAxes(), kUnit);
    for (int axis : order) {
      numbers[axis] = copy.getNumAxes();
      copy.extents.push_back(sweep.extents[axis]);
    }
    renumber(access, numbers);
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    input.tensor =
        copy.buildWithResult(builder, copy.addInput(input.tensor, access));
    access.axes = order;
    return replaceWithSweep(op, sweep);
  }
  return nullptr;
}
