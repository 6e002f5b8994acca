//===- PropagateLayouts.cpp - Choosing the layouts of elementwise ops -----===//
//
// An elementwise op can run in either layout. Choosing them is the problem that
// choosing devices is: a value costs a relayout if the op that makes it and the
// ops that read it are not all in one layout.
//
//===----------------------------------------------------------------------===//

#include "TransformChains.h"
#include "edgewise/Placement/KernelKeys.h"
#include "edgewise/Support/AssignmentSolver.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::ew;

/// Breaks ties in favour of the layout that was written.
constexpr double kCostOfChange = 1e-6;
/// How much dearer a relayout is for each loop around it.
constexpr double kLoopWeight = 10;

static bool hasLayout(Value value) {
  return getLayout(value.getType()).has_value();
}

/// The other operands of a `linalg.generic`, such as a bias, may broadcast.
static bool isPointwise(linalg::LinalgOp op) {
  bool isGeneric = isa<linalg::GenericOp>(op);
  return op.getNumReductionLoops() == 0 &&
         (isGeneric || !op.hasIndexSemantics()) &&
         llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return hasLayout(operand.get())
                      ? op.getMatchingIndexingMap(&operand).isIdentity()
                      : op.isScalar(&operand) ||
                            (isGeneric && !op.isDpsInit(&operand));
         });
}

static bool runsInEitherLayout(Operation *op) {
  std::optional<Layout> layout = getLayoutOf(op);
  if (!layout)
    return false;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  auto agrees = [&](Type type) {
    return getLayout(type) ? getLayout(type) == layout
                           : structured || !isa<TensorType>(type);
  };
  return llvm::all_of(op->getOperandTypes(), agrees) &&
         llvm::all_of(op->getResultTypes(), agrees) &&
         (structured ? isPointwise(structured)
                     : isa<CastOp, TransferOp>(op) ||
                           OpTrait::hasElementwiseMappableTraits(op));
}

static void changeLayout(Operation *op, Layout layout) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    // Interchanging the loops keeps the identities.
    AffineMap order = AffineMap::getPermutationMap(
        getPermutation(layout, *getLayoutOf(op)), op->getContext());
    SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
    for (auto [map, operand] : llvm::zip_equal(maps, op->getOperands()))
      if (!hasLayout(operand))
        map = map.compose(order);
    generic.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
    generic.walk([&](linalg::IndexOp index) {
      index.setDim(order.getDimPosition(index.getDim()));
    });
  }

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (Value value = operand.get(); hasLayout(value))
      operand.set(
          buildConversion(builder, value, inLayout(value.getType(), layout)));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type written = result.getType();
    result.setType(inLayout(written, layout));
    Value back = buildConversion(builder, result, written);
    result.replaceAllUsesExcept(back, back.getDefiningOp());
  }
}

namespace {
class LayoutProblem {
public:
  explicit LayoutProblem(ArrayRef<Operation *> ops);

  std::vector<unsigned> solve() const { return solver.solve(); }

private:
  unsigned getNode(Operation *op, Value value) const {
    return nodes.lookup_or(
        op, fixed[llvm::to_underlying(*getLayout(value.getType()))]);
  }
  void addNet(Value value);
  void addReaders(Value value, SmallVectorImpl<unsigned> &members) const;

  AssignmentSolver solver{2};
  DenseMap<Operation *, unsigned> nodes;
  /// Stand for all that must be in one layout.
  std::array<unsigned, 2> fixed = {};
  DenseSet<Value> covered;
};
} // namespace

LayoutProblem::LayoutProblem(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    std::array costs = {kCostOfChange, kCostOfChange};
    costs[llvm::to_underlying(*getLayoutOf(op))] = 0;
    nodes[op] = solver.addNode(costs);
  }
  fixed = {solver.addFixedNode(0), solver.addFixedNode(1)};
  for (Operation *op : ops) {
    for (Value value : op->getOperands())
      addNet(value);
    for (Value value : op->getResults())
      addNet(value);
  }
}

void LayoutProblem::addNet(Value value) {
  while (auto relayout = value.getDefiningOp<RelayoutOp>())
    value = relayout.getSource();
  if (!hasLayout(value) || isMadeAnew(value) || !covered.insert(value).second)
    return;
  SmallVector<unsigned> members = {getNode(value.getDefiningOp(), value)};
  addReaders(value, members);
  auto cost = static_cast<double>(getElementBytes(value.getType()));
  for (Operation *holder = value.getParentRegion()->getParentOp(); holder;
       holder = holder->getParentOp())
    cost *= isa<LoopLikeOpInterface>(holder) ? kLoopWeight : 1;
  solver.addNet(members, {cost, cost});
}

void LayoutProblem::addReaders(Value value,
                               SmallVectorImpl<unsigned> &members) const {
  for (Operation *user : value.getUsers()) {
    if (auto relayout = dyn_cast<RelayoutOp>(user))
      addReaders(relayout, members);
    else if (!isa<tensor::DimOp>(user))
      members.push_back(getNode(user, value));
  }
}

bool ew::carryLayouts(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (runsInEitherLayout(op))
      ops.push_back(op);
  });
  bool hasChanged = false;
  for (auto [op, choice] : llvm::zip(ops, LayoutProblem(ops).solve())) {
    if (auto layout = static_cast<Layout>(choice); layout != getLayoutOf(op)) {
      changeLayout(op, layout);
      hasChanged = true;
    }
  }
  return hasChanged;
}
