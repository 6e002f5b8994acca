//===- LowerAssertions.cpp - Lowering cf.assert ---------------------------===//
//
// Upstream's lowering aborts the process. Here an assertion fails the call.
//
// In the body of a structured op, it becomes a sweep of its own that finds the
// first iteration where it fails. So it holds back no fusion, and stays in a
// gradient that does not need the op's results.
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Returns the message of `op`, with nothing in it that would be taken for a
/// value's placeholder.
static std::string getMessage(cf::AssertOp op) {
  std::string message;
  for (StringRef rest = op.getMsg(); !rest.empty(); rest = rest.drop_front()) {
    message += rest[0];
    if (rest.size() > 2 && rest[0] == '{' && llvm::isDigit(rest[1]) &&
        rest[2] == '}')
      message += ' ';
  }
  return message;
}

/// Returns a tensor of integers over just `loops` that `condition` depends on.
static Value findTestedIntegers(const LoopNest &nest, Value condition,
                                ArrayRef<int> loops) {
  for (Value source : nest.findSources(condition))
    if (LoopTensor read = nest.reads.lookup(source);
        read.tensor && read.getLoops() == loops &&
        source.getType().isIntOrIndex() && !source.getType().isInteger(1))
      return read.tensor;
  return nullptr;
}

/// Fails the call, and says what is known about the iteration at `position`.
static void buildFailure(const LoopNest &nest, cf::AssertOp op,
                         ArrayRef<int> loops, Value position) {
  LoweringContext &context = nest.context;
  std::string message = getMessage(op);
  SmallVector<Value> values;
  auto append = [&](StringRef words, Value value) {
    message += (words + " {" + Twine(values.size()) + "}").str();
    values.push_back(castInteger(context, value, context.getIndexType()));
  };
  if (!loops.empty())
    append(", at position", position);
  if (Value integers = findTestedIntegers(nest, op.getArg(), loops)) {
    append(", where the element is",
           tensor::ExtractOp::create(context, buildFlat(context, integers),
                                     position));
    if (auto test = op.getArg().getDefiningOp<CmpIOp>();
        test && test.getRhs().getParentBlock() != op->getBlock())
      append(" and the bound is", test.getRhs());
  }
  ImplicitLocOpBuilder b(op.getLoc(), context);
  ewrt::AssertOp::create(b, ConstantIntOp::create(b, 0, /*width=*/1), message,
                         values);
}

void ew::lowerAssertion(const LoopNest &nest, cf::AssertOp op) {
  LoweringContext &context = nest.context;
  AxisSet varying = nest.findLoops(op.getArg());
  SmallVector<int> loops = listLoops(varying);
  LoopSweep sweep(nest, /*kept=*/{}, loops);
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  Value holds = sweep.get(op.getArg());
  Value own = loops.empty() ? createScalar(b, b.getI64Type(), 0)
                            : sweep.getPosition(loops);
  Value failing = SelectOp::create(
      b, holds, createScalar(b, b.getI64Type(), INT64_MAX), own);
  Value first =
      sweep.build(sweep.fold(failing, AtomicRMWKind::mins), {}).tensor;

  Value position = castInteger(
      context, tensor::ExtractOp::create(context, first, ValueRange()),
      context.getIndexType());
  Value fails =
      context.compare(CmpIPredicate::ne, position, context.index(INT64_MAX));
  // If any other loop is empty, the body never runs.
  for (auto [loop, extent] : llvm::enumerate(nest.extents))
    if (!varying[loop])
      fails = context.createOrFold<AndIOp>(
          fails, context.compare(CmpIPredicate::ne, extent, context.index(0)));

  auto branch = scf::IfOp::create(context, fails, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(context);
  context.setInsertionPointToStart(branch.thenBlock());
  buildFailure(nest, op, loops, position);
}

bool ew::lowerAssertion(LoweringContext &context, Operation *op) {
  auto assertion = dyn_cast<cf::AssertOp>(op);
  if (!assertion)
    return false;
  ewrt::AssertOp::create(context, assertion.getArg(), getMessage(assertion),
                         ValueRange());
  context.replaceOp({});
  return true;
}
