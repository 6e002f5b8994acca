//===- LowerReductions.cpp - Structured ops with reduction loops ----------===//
//
// Each result that is used takes the first of these forms that fits it:
//
// 1. A fold, if it combines its accumulator with one value by a sum, a maximum
//    or the like.
// 2. A selection, such as an argmax, which is a few folds.
// 3. An `scf.for` that runs the body on one slice after another. That is right
//    for any body, but takes a kernel's launch for each step.
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Folds
//===----------------------------------------------------------------------===//

std::optional<AtomicRMWKind> ew::matchCombiner(Operation *op) {
  if (!op)
    return std::nullopt;
  using enum AtomicRMWKind;
  auto is = [](AtomicRMWKind kind) {
    return [=](Operation *) { return kind; };
  };
  return TypeSwitch<Operation *, std::optional<AtomicRMWKind>>(op)
      .Case<AddFOp>(is(addf))
      .Case<AddIOp>(is(addi))
      .Case<MulFOp>(is(mulf))
      .Case<MulIOp>(is(muli))
      .Case<MaximumFOp>(is(maximumf))
      .Case<MinimumFOp>(is(minimumf))
      .Case<MaxNumFOp>(is(maxnumf))
      .Case<MinNumFOp>(is(minnumf))
      .Case<MaxSIOp>(is(maxs))
      .Case<MinSIOp>(is(mins))
      .Case<MaxUIOp>(is(maxu))
      .Case<MinUIOp>(is(minu))
      .Case<AndIOp>(is(andi))
      .Case<OrIOp>(is(ori))
      .Default(std::nullopt);
}

/// A contraction of f16 or bf16 forms its products in f32 and rounds once.
static Value skipRounding(Value term) {
  auto rounding = term.getDefiningOp<TruncFOp>();
  return rounding && rounding.getIn().getDefiningOp<MulFOp>() ? rounding.getIn()
                                                              : term;
}

static bool isZeros(Value tensor) {
  auto splat = skipCasts(tensor).getDefiningOp<GenericOp>();
  if (!splat || splat.getNumResults() != 1)
    return false;
  Value element = splat.getYieldedValues().front();
  while (auto narrowing = element.getDefiningOp<TruncFOp>())
    element = narrowing.getIn();
  return matchPattern(element, m_AnyZeroFloat());
}

/// Returns the result for `init` if it is a fold, and otherwise null.
static Value lowerFold(const LoopNest &nest, OpOperand &init) {
  Value accumulator = nest.op.getMatchingBlockArgument(&init);
  Value next = nest.op.getMatchingYieldValue(&init)->get();
  // A select may skip some iterations, as TOSA's do those of NaNs.
  auto mask = next.getDefiningOp<SelectOp>();
  bool skipsIfTrue = mask && mask.getTrueValue() == accumulator;
  if (mask) {
    if (nest.isCarried(mask.getCondition()) ||
        (!skipsIfTrue && mask.getFalseValue() != accumulator))
      return nullptr;
    next = skipsIfTrue ? mask.getFalseValue() : mask.getTrueValue();
  }
  Operation *combiner = next.getDefiningOp();
  std::optional<AtomicRMWKind> kind = matchCombiner(combiner);
  if (!kind || accumulator.getType().isIndex() ||
      !llvm::is_contained(combiner->getOperands(), accumulator))
    return nullptr;
  Value term = combiner->getOperand(combiner->getOperand(0) == accumulator);
  if (nest.isCarried(term))
    return nullptr;

  LoopTensor output = nest.getInit(init);
  LoopSweep sweep(nest, output.getLoops(), nest.getReducedLoops());
  bool isContraction = isa<linalg::ContractionOpInterface>(*nest.op);
  term = sweep.get(term);
  if (isContraction)
    term = skipRounding(term);
  ImplicitLocOpBuilder &body = sweep.getBuilder();
  term = convertElement(body, term, getArithmeticType(term.getType()));
  if (mask) {
    Value neutral =
        getIdentityValue(*kind, term.getType(), body, body.getLoc());
    term = SelectOp::create(body, sweep.get(mask.getCondition()),
                            skipsIfTrue ? neutral : term,
                            skipsIfTrue ? term : neutral);
  }
  Value folded = sweep.build(sweep.fold(term, *kind), output.axes).tensor;
  // A matmul should be one sweep, for the rewrites that look for it.
  if (isContraction && isZeros(init.get()) && *kind == AtomicRMWKind::addf)
    return buildConvert(nest.context, folded, accumulator.getType());
  return buildMap(nest.context, {folded, init.get()},
                  [&](ImplicitLocOpBuilder &b, ValueRange in) {
                    Value start = convertElement(b, in[1], in[0].getType());
                    return convertElement(
                        b, getReductionOp(*kind, b, b.getLoc(), start, in[0]),
                        in[1].getType());
                  });
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Returns all results, from a loop over the reduced iterations in their order.
static ValueRange lowerToLoop(const LoopNest &nest) {
  LoweringContext &context = nest.context;
  linalg::LinalgOp op = nest.op;
  SmallVector<int> reduced = nest.getReducedLoops();
  Value count = buildCount(context, nest.getExtents(reduced));
  auto loop = scf::ForOp::create(context, context.index(0), count,
                                 context.index(1), op.getDpsInits());
  OpBuilder::InsertionGuard guard(context);
  context.setInsertionPointToStart(loop.getBody());
  auto yield = scf::YieldOp::create(context, loop.getRegionIterArgs());
  context.setInsertionPoint(yield);

  LoopNest step = nest;
  Value rest = loop.getInductionVar();
  for (int inner : llvm::reverse(llvm::drop_begin(reduced))) {
    step.fixed[inner] = RemUIOp::create(context, rest, nest.extents[inner]);
    rest = DivUIOp::create(context, rest, nest.extents[inner]);
  }
  step.fixed[reduced.front()] = rest;
  for (auto [accumulator, carried] :
       llvm::zip_equal(op.getRegionOutputArgs(), loop.getRegionIterArgs()))
    step.reads[accumulator].tensor = carried;

  PinScope pin(yield, context.getSourceInfo().pin);
  for (auto [init, next] :
       llvm::zip_equal(op.getDpsInitsMutable(), yield.getResultsMutable())) {
    LoopTensor output = nest.getInit(init);
    LoopSweep sweep(step, output.getLoops());
    Value element = sweep.get(op.getMatchingYieldValue(&init)->get());
    next.set(context.createOrFold<tensor::CastOp>(
        init.get().getType(), sweep.build(element, output.axes).tensor));
  }
  return loop.getResults();
}

SmallVector<Value> ew::lowerReductions(const LoopNest &nest) {
  SmallVector<Value> results;
  ValueRange looped;
  for (OpOperand &init : nest.op.getDpsInitsMutable()) {
    // Nothing is built for the argmax that torch-mlir puts in each softmax.
    bool isSpare =
        !nest.op->use_empty() && nest.op.getTiedOpResult(&init).use_empty();
    Value result = isSpare ? init.get() : lowerFold(nest, init);
    if (!result)
      result = lowerSelection(nest, init);
    if (!result && looped.empty())
      looped = lowerToLoop(nest);
    results.push_back(result ? result : looped[results.size()]);
  }
  return results;
}
