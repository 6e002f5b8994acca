//===- SweepDerivatives.cpp - Gradients of the primitive sweeps -----------===//
//
// A gather and a sum are each other's gradient, on the same edges or their
// reverse; so no gradient scatters, and none needs atomics. A dense sweep's is
// its body run backwards, summed along the axes that the input lacks.
//
//===----------------------------------------------------------------------===//

#include "SweepDerivatives.h"

#include "ScalarDerivatives.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

static bool isExtremum(AtomicRMWKind kind) {
  using enum AtomicRMWKind;
  return llvm::is_contained({maximumf, minimumf, maxnumf, minnumf}, kind);
}

/// Returns `value` where the candidate equals the extremum, and otherwise 0.
static Value selectWinner(ImplicitLocOpBuilder &b, Value candidate,
                          Value extremum, Value value) {
  return SelectOp::create(
      b, CmpFOp::create(b, CmpFPredicate::OEQ, candidate, extremum), value,
      createScalar(b, value.getType(), 0));
}

/// Divides `cotangent` among `counts` winners. Where there is none, as in a row
/// without edges, its own derivative must not be 0 / 0.
static Value share(ImplicitLocOpBuilder &builder, Value cotangent,
                   Value counts) {
  return buildMap(
      builder, {cotangent, counts}, [](ImplicitLocOpBuilder &b, ValueRange in) {
        Value one = createScalar(b, in[1].getType(), 1);
        return DivFOp::create(b, in[0], MaximumFOp::create(b, in[1], one));
      });
}

//===----------------------------------------------------------------------===//
// Sweeps over edges
//===----------------------------------------------------------------------===//

/// Takes a count of winners and their extremum, and adds 1 if that is 0.
static Value countZero(ImplicitLocOpBuilder &b, ValueRange in) {
  Type type = in[0].getType();
  return AddFOp::create(b, in[0],
                        selectWinner(b, createScalar(b, type, 0), in[1],
                                     createScalar(b, type, 1)));
}

static Value differentiateReduce(ImplicitLocOpBuilder &builder, GenericOp op,
                                 ReduceOp reduce, Value cotangent) {
  Edges edges = *Edges::of(op.getGraph());
  auto toEdges = [&](Value rows) {
    return buildGather(builder, edges, rows, Domain::Destination);
  };
  if (reduce.getKind() == AtomicRMWKind::addf)
    return toEdges(cotangent);
  if (reduce.getTies() == Ties::None)
    return nullptr;

  Value messages = op.getInputs().front(), extrema = toEdges(op.getResult(0));
  bool tiesWithZero = reduce.getTies() == Ties::SplitWithZero;
  if (reduce.getTies() != Ties::All) {
    Value wins =
        buildMap(builder, {messages, extrema},
                 [](ImplicitLocOpBuilder &b, ValueRange in) {
                   return selectWinner(b, in[0], in[1],
                                       createScalar(b, in[0].getType(), 1));
                 });
    Value counts = buildReduce(builder, edges, wins, AtomicRMWKind::addf);
    if (tiesWithZero)
      counts = buildMap(builder, {counts, op.getResult(0)}, countZero);
    cotangent = share(builder, cotangent, counts);
  }
  return buildMap(builder, {messages, extrema, toEdges(cotangent)},
                  [&](ImplicitLocOpBuilder &b, ValueRange in) -> Value {
                    Value own = selectWinner(b, in[0], in[1], in[2]);
                    if (!tiesWithZero)
                      return own;
                    return SelectOp::create(
                        b, CmpFOp::create(b, CmpFPredicate::UNO, in[1], in[1]),
                        createFloat(b, own.getType(), NAN), own);
                  });
}

static FailureOr<Value> differentiateOverEdges(ImplicitLocOpBuilder &builder,
                                               GenericOp op, Value cotangent) {
  if (std::optional<Gather> gather = Gather::match(op.getResult(0)))
    return buildReduce(builder,
                       gather->domain == Domain::Source
                           ? gather->edges.reverse()
                           : gather->edges,
                       cotangent, AtomicRMWKind::addf);
  if (std::optional<Reduction> reduction = Reduction::match(op.getResult(0));
      reduction && (reduction->reduce.getKind() == AtomicRMWKind::addf ||
                    isExtremum(reduction->reduce.getKind())))
    return differentiateReduce(builder, op, reduction->reduce, cotangent);
  return emitNotDifferentiable(op) << " once it is fused";
}

//===----------------------------------------------------------------------===//
// Dense sweeps
//===----------------------------------------------------------------------===//

/// Removes the folds that end the body of `sweep`, and returns their kind.
static AtomicRMWKind stripFolds(SweepBuilder &sweep) {
  AtomicRMWKind kind = AtomicRMWKind::addf;
  while (auto fold = sweep.outputs[0].value.getDefiningOp<FoldOp>()) {
    kind = fold.getKind();
    sweep.outputs[0].value = fold.getValue();
    fold.erase();
  }
  return kind;
}

/// Builds, in `sweep`, the cotangent of each term that `op` folds. Tied extrema
/// share it equally.
static FailureOr<Value> buildTermCotangent(ImplicitLocOpBuilder &builder,
                                           GenericOp op, SweepBuilder &sweep,
                                           Value cotangent) {
  AxisSet folded = sweep.getFoldedAxes();
  Access output = sweep.outputs[0].access;
  AtomicRMWKind kind = stripFolds(sweep);
  if (kind == AtomicRMWKind::addf)
    return sweep.addInput(cotangent, output);
  if (!isExtremum(kind))
    return emitError(op.getLoc(),
                     "cannot differentiate a product along an axis");

  auto keepWinners = [&](SweepBuilder &own, Value value) {
    return selectWinner(own.bodyBuilder, own.outputs[0].value,
                        own.addInput(op.getResult(0), output), value);
  };
  SweepBuilder counting(op);
  stripFolds(counting);
  Value wins = keepWinners(
      counting, createScalar(counting.bodyBuilder,
                             counting.outputs[0].value.getType(), 1));
  Value counts = counting.buildWithResult(
      builder, buildFolds(counting, wins, AtomicRMWKind::addf, folded), output);
  return keepWinners(sweep,
                     sweep.addInput(share(builder, cotangent, counts), output));
}

/// Runs the body of `sweep` backwards from `value`. Returns the cotangent of
/// `source`, or null.
static FailureOr<Value> backpropagate(SweepBuilder &sweep,
                                      ArrayRef<Operation *> ops, Value value,
                                      Value cotangent, Value source) {
  DenseSet<Value> active = {source};
  for (Operation *op : ops) {
    if (isa<ew::StopGradientOp>(op) ||
        llvm::none_of(op->getOperands(),
                      [&](Value own) { return active.contains(own); }))
      continue;
    if (isa<BitcastOp>(op))
      return emitNotDifferentiable(op);
    for (Value result : op->getResults())
      if (isa<FloatType>(result.getType()))
        active.insert(result);
  }

  if (!active.contains(value))
    return Value();

  DenseMap<Value, Value> cotangents = {{value, cotangent}};
  for (Operation *op : llvm::reverse(ops)) {
    if (llvm::none_of(op->getResults(),
                      [&](Value own) { return cotangents.contains(own); }))
      continue;
    sweep.bodyBuilder.setLoc(op->getLoc());
    for (OpOperand &operand : op->getOpOperands()) {
      if (!active.contains(operand.get()))
        continue;
      FailureOr<Value> part = buildOperandCotangent(
          sweep.bodyBuilder, operand, cotangents.lookup(op->getResult(0)));
      if (failed(part))
        return failure();
      Value &total = cotangents[operand.get()];
      total = total ? AddFOp::create(sweep.bodyBuilder, total, *part) : *part;
    }
  }
  return cotangents.lookup(source);
}

/// Returns all axes, starting with those of `access` in its order, which is how
/// an output must have them.
static SmallVector<int> putAxesFirst(const Access &access, int numAxes) {
  SmallVector<int> order(llvm::make_filter_range(
      access.axes, [](int axis) { return axis != kUnit; }));
  for (int axis : llvm::seq(numAxes))
    if (!access.getAxisSet()[axis])
      order.push_back(axis);
  return order;
}

/// Sums `gradient` along each axis where `input` has turned out to stretch:
/// that axis is viewed as the input's extent times the rest, and the rest is
/// folded.
static Value sumStretched(ImplicitLocOpBuilder &builder, Value gradient,
                          Value input, const Access &access) {
  for (auto [own, axis] : llvm::enumerate(access.axes)) {
    if (axis == kUnit || !access.stretch[axis])
      continue;
    SmallVector<Value> shape = buildShape(builder, gradient);
    Value extent = buildExtent(builder, input, static_cast<int64_t>(own));
    Value rest = DivSIOp::create(
        builder, shape[own],
        MaxSIOp::create(builder, extent, ConstantIndexOp::create(builder, 1)));
    shape[own] = extent;
    int numAxes = static_cast<int>(shape.size());
    SweepBuilder sweep(builder.getLoc(), shape);
    sweep.extents.push_back(rest);
    Access read = Access::getIdentity(Domain::Uniform, numAxes);
    read.axes.insert(read.axes.begin() + own + 1, numAxes);
    shape.insert(shape.begin() + own + 1, rest);
    Value element =
        sweep.addInput(buildReshape(builder, gradient, shape), read);
    gradient = sweep.buildWithResult(
        builder,
        buildFolds(sweep, element, AtomicRMWKind::addf, AxisSet().set(numAxes)),
        Access::getIdentity(Domain::Uniform, numAxes));
  }
  return gradient;
}

static FailureOr<Value> differentiateDense(ImplicitLocOpBuilder &builder,
                                           GenericOp op, Value source,
                                           Value cotangent) {
  SweepBuilder sweep(op);
  SweepBuilder::Input input = {source, {Domain::Uniform, {}}};
  if (auto argument = dyn_cast<BlockArgument>(source);
      argument && argument.getOwner() == op.getBody()) {
    OpOperand &operand = op.getInputsMutable()[argument.getArgNumber()];
    input = {operand.get(), Access(op.getAccess(operand))};
    source = sweep.addInput(input.tensor, input.access);
  }

  FailureOr<Value> term = buildTermCotangent(builder, op, sweep, cotangent);
  if (failed(term))
    return failure();
  if (sweep.getFoldedAxes().any())
    return emitNotDifferentiable(op) << " once it is fused";
  auto ops = llvm::to_vector(llvm::make_pointer_range(*sweep.body));
  FailureOr<Value> gradient =
      backpropagate(sweep, ops, sweep.outputs[0].value, *term, source);
  if (failed(gradient) || !*gradient)
    return gradient;

  sweep.outputs = {{*gradient, input.access}};
  sweep.outputs[0].access.stretch.reset();
  sweep.keepAxes(putAxesFirst(input.access, sweep.getNumAxes()));
  Access output = sweep.outputs[0].access;
  sweep.bodyBuilder.setLoc(op.getLoc());
  sweep.removeDeadCode();
  Value sum =
      buildFolds(sweep, *gradient, AtomicRMWKind::addf, ~output.getAxisSet());
  return sumStretched(builder, sweep.buildWithResult(builder, sum, output),
                      input.tensor, input.access);
}

FailureOr<Value> sweep::buildSourceCotangent(ImplicitLocOpBuilder &builder,
                                             GenericOp op, Value source,
                                             Value cotangent) {
  if (op.getNumResults() != 1)
    return emitNotDifferentiable(op) << " once it is fused";
  if (op.getGraph())
    return differentiateOverEdges(builder, op, cotangent);
  return differentiateDense(builder, op, source, cotangent);
}
