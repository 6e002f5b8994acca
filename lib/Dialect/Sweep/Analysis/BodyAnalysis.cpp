//===- BodyAnalysis.cpp - Facts about a sweep -----------------------------===//

#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Access
//===----------------------------------------------------------------------===//

Access::Access(AccessAttr attribute) : domain(attribute.getDomain()) {
  for (AffineExpr result : attribute.getMap().getResults()) {
    auto axis = dyn_cast<AffineDimExpr>(result);
    axes.push_back(axis ? static_cast<int>(axis.getPosition()) : kUnit);
  }
  for (unsigned axis : attribute.getStretch())
    stretch.set(axis);
}

Access Access::getIdentity(Domain domain, int numAxes) {
  return {domain, llvm::to_vector(llvm::seq(numAxes))};
}

AccessAttr Access::getAttr(MLIRContext *context, unsigned numAxes) const {
  SmallVector<AffineExpr> results;
  SmallVector<unsigned> stretched;
  for (int axis : axes) {
    results.push_back(axis == kUnit ? getAffineConstantExpr(0, context)
                                    : getAffineDimExpr(axis, context));
    if (axis != kUnit && stretch[axis])
      stretched.push_back(axis);
  }
  return AccessAttr::get(
      context, domain, AffineMap::get(numAxes, 0, results, context), stretched);
}

AxisSet Access::getAxisSet() const {
  AxisSet set;
  for (int axis : axes)
    if (axis != kUnit)
      set.set(axis);
  return set;
}

bool Access::isAscending() const {
  return llvm::is_sorted(
      llvm::filter_to_vector(axes, [](int axis) { return axis != kUnit; }));
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

bool sweep::isScalarArithmetic(Operation *op) {
  return (op->hasTrait<OpTrait::ConstantLike>() ||
          OpTrait::hasElementwiseMappableTraits(op)) &&
         llvm::all_of(op->getResultTypes(), [](Type type) {
           return type.isSignlessIntOrIndexOrFloat();
         });
}

BodyAnalysis::BodyAnalysis(GenericOp op) {
  bool isTotal = getRequiredTraversal(op) == Traversal::Total;
  for (auto [argument, input] :
       llvm::zip_equal(op.getBody()->getArguments(), op.getInputsMutable())) {
    Access access(op.getAccess(input));
    facts[argument] = {access.getAxisSet(),
                       access.domain == Domain::Destination
                           ? isTotal
                           : access.domain != Domain::Uniform};
  }

  for (Operation &nested : op.getBody()->without_terminator()) {
    Facts joined;
    for (Value operand : nested.getOperands()) {
      Facts own = facts.lookup(operand);
      joined.axes |= own.axes;
      joined.varies |= own.varies;
      joined.numPasses = std::max(joined.numPasses, own.numPasses);
    }
    if (isa<ReduceOp>(nested)) {
      joined.varies = false;
      numPasses = std::max(numPasses, ++joined.numPasses);
    } else if (auto fold = dyn_cast<FoldOp>(nested)) {
      joined.axes.reset(fold.getAxis());
      foldedAxes.set(fold.getAxis());
    }
    for (Value result : nested.getResults())
      facts[result] = joined;
  }

  for (auto [output, value] :
       llvm::zip_equal(op.getOutputsMutable(), op.getYieldedValues())) {
    freeAxes |= Access(op.getAccess(output)).getAxisSet();
    if (isPerEdge(op.getDomain(output)))
      numPasses = std::max(numPasses, getNumPassesBefore(value) + 1);
  }
}

//===----------------------------------------------------------------------===//
// Traversals
//===----------------------------------------------------------------------===//

Traversal sweep::getRequiredTraversal(GenericOp op) {
  if (!op.getGraph())
    return Traversal::Dense;
  if (op.getDomain(op.getArrays().back()) == Domain::Uniform)
    return Traversal::Total;
  bool needsRows =
      llvm::any_of(*op.getBody(), llvm::IsaPred<DegreeOp, ReduceOp>) ||
      (op.hasArrayIn(Domain::Slot) && !op.isInTile()) ||
      llvm::any_of(op.getOutputsMutable(), [&](OpOperand &output) {
        return op.getDomain(output) == Domain::Destination;
      });
  return needsRows ? Traversal::Grouped : Traversal::Edges;
}

static bool dependsOnDegree(ReduceOp reduce) {
  DenseSet<Value> derived;
  for (Operation &op : *reduce->getBlock())
    if (isa<DegreeOp>(op) || llvm::any_of(op.getOperands(), [&](Value operand) {
          return derived.contains(operand);
        }))
      derived.insert_range(op.getResults());
  return derived.contains(reduce);
}

/// The only output must be able to hold the only accumulator, and messages
/// cannot use the degree, which is not known until all edges are seen.
static bool supportsDirectTraversal(GenericOp op) {
  auto reductions = op.getBody()->getOps<ReduceOp>();
  if (!llvm::hasSingleElement(reductions) || op.getOutputs().size() != 1)
    return false;
  ReduceOp reduce = *reductions.begin();
  BodyAnalysis analysis(op);
  return op.getDomain(op.getArrays().back()) == Domain::Destination &&
         reduce.getType() == getElementTypeOrSelf(op.getOutputs().front()) &&
         analysis.getAxes(reduce) == analysis.getFreeAxes() &&
         !op.hasArrayIn(Domain::Slot) && !op.isInTile() &&
         !dependsOnDegree(reduce);
}

bool sweep::supportsTraversal(GenericOp op, Traversal traversal) {
  Traversal required = getRequiredTraversal(op);
  if (traversal == Traversal::Direct)
    return required == Traversal::Grouped && supportsDirectTraversal(op);
  return traversal == required;
}
