//===- LowerDenseOps.cpp - Lowering linalg and elementwise ops ------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

static void lowerScalarOp(LoweringContext &context, Operation *op) {
  Operation *before = op->getPrevNode();
  SmallVector<Value> results = buildArithmetic(context, op, op->getOperands());
  // Outside a sweep, a guard is an assertion.
  auto first =
      before ? std::next(before->getIterator()) : op->getBlock()->begin();
  for (Operation &built :
       llvm::make_early_inc_range(llvm::make_range(first, op->getIterator()))) {
    if (auto guard = dyn_cast<GuardOp>(built)) {
      ImplicitLocOpBuilder b(op->getLoc(), guard);
      ewrt::AssertOp::create(b, guard.getCondition(), guard.getMessage(),
                             ValueRange());
      guard.replaceAllUsesWith(guard.getValue());
      guard.erase();
    }
  }
  context.replaceOp(results);
}

static void lowerElementwise(LoweringContext &context, Operation *op) {
  SmallVector<Value> shape;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    SmallVector<Value> own = buildShape(context, operand.get());
    for (auto [axis, extent] : llvm::enumerate(shape))
      own[axis] = context.requireEqual(
          extent, own[axis],
          "needs operands of one shape, but axis " + Twine(axis) +
              " has the extents {0} and {1}");
    shape = own;
  }

  SmallVector<Value> results;
  for (unsigned result : llvm::seq(op->getNumResults())) {
    SweepBuilder sweep(context.getLoc(), shape);
    auto elements = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return isa<TensorType>(operand.getType()) ? sweep.addInput(operand)
                                                : operand;
    });
    results.push_back(sweep.buildWithResult(
        context, buildArithmetic(sweep.bodyBuilder, op, elements)[result]));
  }
  context.replaceOp(results);
}

//===----------------------------------------------------------------------===//
// linalg
//===----------------------------------------------------------------------===//

static std::optional<AtomicRMWKind> getReducer(Operation *op) {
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

namespace {
/// Lowers a structured op, to a dense sweep for each result.
class StructuredLowering {
public:
  StructuredLowering(LoweringContext &context, linalg::LinalgOp op)
      : context(context), op(op) {}

  void run();

private:
  LogicalResult checkForm();
  void buildLoopExtents();
  Value buildResult(OpOperand &init);
  /// Builds the body in `sweep`, and returns its copy of `value`.
  Value buildBody(SweepBuilder &sweep, ArrayRef<int> axisOfLoop, Value value);

  LoweringContext &context;
  linalg::LinalgOp op;
  SmallVector<Value> loopExtents;
};
} // namespace

static Access getAccess(AffineMap map) {
  return Access(AccessAttr::get(map.getContext(), Domain::Uniform, map, {}));
}

LogicalResult StructuredLowering::checkForm() {
  if (op.getNumLoops() > kMaxAxes / 2)
    return context.refuse() << "it has more than " << kMaxAxes / 2 << " loops";
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!map.dropZeroResults().isProjectedPermutation())
      return context.refuse() << "its map " << AffineMapAttr::get(map)
                              << " must give distinct loops or 0s";
    if (!op.isDpsInit(&operand))
      continue;
    for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
      if (map.isFunctionOfDim(loop) != (kind == utils::IteratorType::parallel))
        return context.refuse()
               << "its output's map " << AffineMapAttr::get(map)
               << " must use exactly the parallel loops";
  }
  return success();
}

void StructuredLowering::buildLoopExtents() {
  loopExtents.resize(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    Access access = getAccess(op.getMatchingIndexingMap(&operand));
    for (auto [axis, loop] : llvm::enumerate(access.axes)) {
      Value extent = context.extent(operand.get(), static_cast<int64_t>(axis));
      Value expected = loop == kUnit ? context.index(1) : loopExtents[loop];
      if (expected)
        extent = context.requireEqual(
            expected, extent,
            "needs the extent {0} on axis " + Twine(axis) + " of operand " +
                Twine(operand.getOperandNumber()) + ", but finds {1}");
      if (loop != kUnit)
        loopExtents[loop] = extent;
    }
  }
}

Value StructuredLowering::buildBody(SweepBuilder &sweep,
                                    ArrayRef<int> axisOfLoop, Value value) {
  IRMapping mapping;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    Access access = getAccess(op.getMatchingIndexingMap(operand));
    renumber(access, axisOfLoop);
    // An accumulator stands only in the combining op, which is not copied.
    if (op.isDpsInit(operand) && op.getNumReductionLoops())
      mapping.map(argument,
                  createScalar(sweep.bodyBuilder, argument.getType(), 0));
    else
      mapping.map(argument, op.isScalar(operand)
                                ? operand->get()
                                : sweep.addInput(operand->get(), access));
  }

  for (Operation &nested : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(nested)) {
      Value iota = buildIota(context, loopExtents[index.getDim()]);
      Value position =
          sweep.addInput(iota, {Domain::Uniform, axisOfLoop[index.getDim()]});
      mapping.map(
          index.getResult(),
          IndexCastOp::create(sweep.bodyBuilder, index.getType(), position)
              .getResult());
      continue;
    }
    auto operands =
        llvm::map_to_vector(nested.getOperands(), [&](Value operand) {
          return mapping.lookupOrDefault(operand);
        });
    mapping.map(nested.getResults(),
                buildArithmetic(sweep.bodyBuilder, &nested, operands));
  }
  return mapping.lookupOrDefault(value);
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

Value StructuredLowering::buildResult(OpOperand &init) {
  // The axes are the output's loops in its order, then the reduced ones.
  Access output = getAccess(op.getMatchingIndexingMap(&init));
  auto loops = llvm::filter_to_vector(output.axes,
                                      [](int loop) { return loop != kUnit; });
  AxisSet reduced;
  for (int loop : llvm::seq<int>(static_cast<int>(op.getNumLoops()))) {
    if (!output.getAxisSet()[loop]) {
      reduced.set(loops.size());
      loops.push_back(loop);
    }
  }
  SmallVector<int> axisOfLoop(loops.size());
  SweepBuilder sweep(context.getLoc(), /*extents=*/{});
  for (int loop : loops) {
    axisOfLoop[loop] = sweep.getNumAxes();
    sweep.extents.push_back(loopExtents[loop]);
  }
  renumber(output, axisOfLoop);

  Value yielded = op.getMatchingYieldValue(&init)->get();
  if (reduced.none())
    return sweep.buildWithResult(context, buildBody(sweep, axisOfLoop, yielded),
                                 output);

  Value accumulator = op.getMatchingBlockArgument(&init);
  Operation *combiner = yielded.getDefiningOp();
  std::optional<AtomicRMWKind> kind =
      combiner ? getReducer(combiner) : std::nullopt;
  if (!kind || !yielded.hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != combiner || yielded.getType().isIndex()) {
    context.refuse()
        << "a reduction must yield its accumulator combined with one "
           "value by a sum, product, maximum, minimum, and or or";
    return nullptr;
  }
  Value term =
      buildBody(sweep, axisOfLoop,
                combiner->getOperand(combiner->getOperand(0) == accumulator));
  if (isa<linalg::ContractionOpInterface>(*op))
    term = skipRounding(term);
  term = convertElement(sweep.bodyBuilder, term,
                        getArithmeticType(term.getType()));
  Value folded = sweep.buildWithResult(
      context, buildFolds(sweep, term, *kind, reduced), output);
  // A matmul should be one sweep, for the rewrites that look for it.
  if (isa<linalg::ContractionOpInterface>(*op) && isZeros(init.get()) &&
      *kind == AtomicRMWKind::addf)
    return buildConvert(context, folded, yielded.getType());
  return buildMap(context, {folded, init.get()},
                  [&](ImplicitLocOpBuilder &b, ValueRange in) {
                    Value start = convertElement(b, in[1], in[0].getType());
                    return convertElement(
                        b, getReductionOp(*kind, b, b.getLoc(), start, in[0]),
                        in[1].getType());
                  });
}

void StructuredLowering::run() {
  if (failed(checkForm()))
    return;
  buildLoopExtents();
  SmallVector<Value> results;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (succeeded(context.getStatus()))
      results.push_back(buildResult(init));
  if (succeeded(context.getStatus()))
    context.replaceOp(results);
}

bool ew::lowerDenseOp(LoweringContext &context, Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    StructuredLowering(context, structured).run();
  else if (!OpTrait::hasElementwiseMappableTraits(op))
    return false;
  else if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    lowerElementwise(context, op);
  else
    lowerScalarOp(context, op);
  return true;
}
