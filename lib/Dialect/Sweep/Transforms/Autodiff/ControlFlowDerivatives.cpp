//===- ControlFlowDerivatives.cpp - Gradients of scf.if and scf.for -------===//
//
// The gradient of a branch is another on the same condition. Each side computes
// its forward values again, and then runs backwards.
//
// That of a loop counts the iterations down. Each takes its carried values from
// a tape, computes its forward values again, and runs backwards:
//
//   %y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) { f(%h, %w) }
//
// has the gradient
//
//   %y, %tape = scf.for ... { f(%h, %w), insert %h into %tape }
//   %dx, %dw = scf.for %k = %c0 to %n step %c1 iter_args(%dh = %dy, %sum = 0) {
//     %h = extract %tape[%n - 1 - %k]
//     yield df/dh(%h, %w, %dh), %sum + df/dw(%h, %w, %dh)
//   }
//
//===----------------------------------------------------------------------===//

#include "Backward.h"
#include "Dependences.h"
#include "LoopTape.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::sweep;

/// Returns the type in which control flow carries the cotangent of `value`.
static Type getCarriedType(Value value) {
  auto tensor = dyn_cast<TensorType>(value.getType());
  return tensor ? tensor.clone(getCotangentType(value))
                : getCotangentType(value);
}

/// Returns `cotangent`, or zeros if that is null, in that type.
static Value buildCarried(ImplicitLocOpBuilder &b, Value cotangent, Value of) {
  if (!cotangent)
    cotangent = buildZeroCotangent(b, of);
  return isa<TensorType>(of.getType())
             ? b.createOrFold<tensor::CastOp>(getCarriedType(of), cotangent)
             : cotangent;
}

/// Returns `value` with the extents that are known of `like`, which it has.
static Value viewLike(ImplicitLocOpBuilder &b, Value value, Value like) {
  return value && isa<TensorType>(like.getType())
             ? buildReshape(b, value, buildShape(b, like))
             : value;
}

/// Copies `block` under `mapping`, and runs it backwards from the `seeds` of
/// its yielded values. Returns the cotangent of each of `inputs`, or null.
static FailureOr<SmallVector<Value>>
buildPullback(ImplicitLocOpBuilder &b, Block &block, IRMapping mapping,
              ArrayRef<Value> inputs, ArrayRef<Value> seeds) {
  // One input may be a view of another, and must still count as its own.
  SmallVector<Value> variables;
  for (Value input : inputs) {
    variables.push_back(VariableOp::create(b, mapping.lookupOrDefault(input)));
    mapping.map(input, variables.back());
  }
  for (Operation &op : block.without_terminator())
    b.clone(op, mapping);

  Backward backward(&*b.getInsertionPoint(), variables);
  for (auto [yielded, seed] :
       llvm::zip_equal(block.back().getOperands(), seeds)) {
    Value own = mapping.lookupOrDefault(yielded);
    backward.add(own, viewLike(b, seed, own));
  }
  if (failed(backward.run()))
    return failure();
  auto cotangents = llvm::map_to_vector(
      variables, [&](Value variable) { return backward.finish(variable); });
  for (Value variable : variables)
    eraseVariable(variable.getDefiningOp<VariableOp>());
  return cotangents;
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

LogicalResult Backward::propagate(scf::IfOp op, ArrayRef<Value> seeds) {
  SetVector<Value> inputs;
  for (Region &region : op->getRegions())
    for (auto [yielded, seed] :
         llvm::zip_equal(region.front().back().getOperands(), seeds))
      if (seed)
        inputs.insert_range(findReachedInputs(yielded, region));
  inputs.remove_if([&](Value input) { return !active.contains(input); });
  if (inputs.empty())
    return success();

  auto reverse =
      scf::IfOp::create(b, llvm::map_to_vector(inputs, getCarriedType),
                        op.getCondition(), /*withElseRegion=*/true);
  for (auto [forward, own] :
       llvm::zip_equal(op->getRegions(), reverse->getRegions())) {
    auto inner = ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), &own.front());
    Operation *yield = scf::YieldOp::create(inner);
    inner.setInsertionPoint(yield);
    FailureOr<SmallVector<Value>> parts =
        buildPullback(inner, forward.front(), {}, inputs.getArrayRef(), seeds);
    if (failed(parts))
      return failure();
    for (auto [part, input] : llvm::zip_equal(*parts, inputs))
      part = buildCarried(inner, part, input);
    yield->setOperands(*parts);
    eraseDeadOps(own.front());
  }
  for (auto [input, part] : llvm::zip_equal(inputs, reverse.getResults()))
    add(input, viewLike(b, part, input));
  return success();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

namespace {
/// What a gradient flows through in a loop. Any other value gets no cotangent,
/// since one of 0 could still make a NaN.
struct LoopFlow {
  LoopFlow(scf::ForOp op, ArrayRef<Value> seeds, const DenseSet<Value> &active);

  /// The numbers of carried values.
  SmallVector<unsigned> carried;
  SetVector<Value> captured;
};
} // namespace

LoopFlow::LoopFlow(scf::ForOp op, ArrayRef<Value> seeds,
                   const DenseSet<Value> &active) {
  auto reached = llvm::map_to_vector(op.getYieldedValues(), [&](Value own) {
    return findReachedInputs(own, op.getRegion());
  });
  auto isActive = [&](Value value) { return active.contains(value); };
  unsigned count = op.getNumResults();
  BitVector varies(count), matters(count);
  for (unsigned number : llvm::seq(count)) {
    varies[number] = isActive(op.getInitArgs()[number]) ||
                     llvm::any_of(reached[number], isActive);
    matters[number] = static_cast<bool>(seeds[number]);
  }
  // One iteration's value reaches others in the next.
  for (size_t known = 0;
       std::exchange(known, varies.count() + matters.count()) != known;)
    for (unsigned to : llvm::seq(count))
      for (unsigned from : llvm::seq(count))
        if (reached[to].contains(op.getRegionIterArg(from))) {
          varies[to] = varies[to] || varies[from];
          matters[from] = matters[from] || matters[to];
        }

  varies &= matters;
  for (unsigned number : varies.set_bits()) {
    carried.push_back(number);
    captured.insert_range(llvm::make_filter_range(reached[number], isActive));
  }
}

FailureOr<scf::ForOp> Backward::propagate(scf::ForOp op,
                                          ArrayRef<Value> seeds) {
  LoopFlow flow(op, seeds, active);
  if (flow.carried.empty())
    return op;

  // The reverse loop carries cotangents, and then sums for the captured values.
  SmallVector<Value> inputs, outside, starts;
  for (unsigned number : flow.carried) {
    inputs.push_back(op.getRegionIterArg(number));
    outside.push_back(op.getInitArgs()[number]);
    starts.push_back(buildCarried(b, seeds[number], outside.back()));
  }
  for (Value value : flow.captured) {
    inputs.push_back(value);
    outside.push_back(value);
    starts.push_back(buildCarried(b, /*cotangent=*/nullptr, value));
  }

  LoopTape tape(op);
  auto reverse = scf::ForOp::create(
      b, arith::ConstantIndexOp::create(b, 0), tape.getTripCount(),
      arith::ConstantIndexOp::create(b, 1), starts);
  auto inner = ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), reverse.getBody());
  Operation *yield = scf::YieldOp::create(inner);
  inner.setInsertionPoint(yield);
  SmallVector<Value> ownSeeds(seeds.size());
  for (auto [number, seed] :
       llvm::zip_first(flow.carried, reverse.getRegionIterArgs()))
    ownSeeds[number] = seed;
  FailureOr<SmallVector<Value>> parts = buildPullback(
      inner, *op.getBody(), tape.buildReads(inner, reverse.getInductionVar()),
      inputs, ownSeeds);
  if (failed(parts))
    return failure();
  for (auto [position, part, sum] :
       llvm::enumerate(*parts, reverse.getRegionIterArgs())) {
    if (position >= flow.carried.size())
      part = buildCotangentSum(inner, part, sum);
    part = buildCarried(inner, part, outside[position]);
  }
  yield->setOperands(*parts);
  eraseDeadOps(*reverse.getBody());

  for (auto [value, part] : llvm::zip_equal(outside, reverse.getResults()))
    add(value, part);
  scf::ForOp recording = tape.record();
  if (recording != op) {
    op->dropAllReferences();
    op->remove();
    replaced.push_back(op);
  }
  return recording;
}
