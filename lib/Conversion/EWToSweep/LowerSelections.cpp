//===- LowerSelections.cpp - Argmax and its like, as folds ----------------===//
//
// A selection keeps a value of the iteration whose key has led so far:
//
//   %leads = arith.cmpf ogt, %key, %best
//   %nextBest = arith.maximumf %key, %best    // or a select by %leads
//   %nextKept = arith.select %leads, %value, %kept
//
// Folds find the best key, then the iteration that has it, and then the value
// there. That is the result if it leads the initial key. Ties and NaNs come out
// as they would one iteration after another.
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

namespace {
/// What a key of NaN does.
enum class NaNRule {
  Loses,
  /// The first one leads for good, as in TOSA.
  Wins,
  /// It does not lead, and nor does any later key, as in torch-mlir.
  Stops,
};

/// The test of whether `key` leads the accumulator `best`.
struct Contest {
  Value key;
  Value best;
  AtomicRMWKind extremum;
  bool lastWinsTies;
  NaNRule nanRule = NaNRule::Loses;
};
} // namespace

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Returns the contest of `left > right`, or of `left >= right`.
static Contest getContest(const LoopNest &nest, Value left, Value right,
                          bool orEqual, AtomicRMWKind maximum,
                          AtomicRMWKind minimum) {
  if (nest.isCarried(left))
    return {right, left, minimum, orEqual};
  return {left, right, maximum, orEqual};
}

static std::optional<Contest> matchComparison(const LoopNest &nest, CmpIOp op) {
  using enum CmpIPredicate;
  using enum AtomicRMWKind;
  CmpIPredicate predicate = op.getPredicate();
  if (predicate == eq || predicate == ne || op.getLhs().getType().isIndex())
    return std::nullopt;
  bool isLess = llvm::is_contained({slt, sle, ult, ule}, predicate);
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  return getContest(nest, op.getOperand(isLess), op.getOperand(!isLess),
                    llvm::is_contained({sle, sge, ule, uge}, predicate),
                    isSigned ? maxs : maxu, isSigned ? mins : minu);
}

static std::optional<Contest> matchComparison(const LoopNest &nest, CmpFOp op,
                                              ArrayRef<CmpFPredicate> allowed) {
  using enum CmpFPredicate;
  CmpFPredicate predicate = op.getPredicate();
  if (!llvm::is_contained(allowed, predicate))
    return std::nullopt;
  bool isLess = llvm::is_contained({OLT, OLE, ULT}, predicate);
  return getContest(nest, op.getOperand(isLess), op.getOperand(!isLess),
                    predicate == OLE || predicate == OGE,
                    AtomicRMWKind::maximumf, AtomicRMWKind::minimumf);
}

static std::optional<Contest> matchTest(const LoopNest &nest, Value leads) {
  using enum CmpFPredicate;
  if (auto test = leads.getDefiningOp<CmpIOp>())
    return matchComparison(nest, test);
  if (auto test = leads.getDefiningOp<CmpFOp>())
    return matchComparison(nest, test, {OGT, OGE, OLT, OLE});

  // The key is greater or NaN, and the best is no NaN.
  auto both = leads.getDefiningOp<AndIOp>();
  auto test = both ? both.getLhs().getDefiningOp<CmpFOp>() : nullptr;
  auto isNumber = both ? both.getRhs().getDefiningOp<CmpFOp>() : nullptr;
  std::optional<Contest> contest =
      test && isNumber ? matchComparison(nest, test, {UGT, ULT}) : std::nullopt;
  if (!contest || isNumber.getPredicate() != ORD ||
      llvm::count(isNumber.getOperands(), contest->best) != 2)
    return std::nullopt;
  contest->nanRule = NaNRule::Wins;
  return contest;
}

/// Matches the test `leads`, and the update of the accumulator that it reads.
static std::optional<Contest> matchContest(const LoopNest &nest, Value leads) {
  std::optional<Contest> contest = matchTest(nest, leads);
  if (!contest || nest.isCarried(contest->key) ||
      !llvm::is_contained(nest.op.getRegionOutputArgs(), contest->best))
    return std::nullopt;
  OpOperand *init =
      nest.op.getMatchingOpOperand(cast<BlockArgument>(contest->best));
  Operation *update =
      nest.op.getMatchingYieldValue(init)->get().getDefiningOp();
  if (isa_and_nonnull<SelectOp>(update) &&
      llvm::equal(update->getOperands(),
                  ArrayRef{leads, contest->key, contest->best}))
    return contest;

  if (matchCombiner(update) != contest->extremum ||
      !llvm::is_contained(update->getOperands(), contest->key) ||
      !llvm::is_contained(update->getOperands(), contest->best))
    return std::nullopt;
  if (contest->nanRule == NaNRule::Loses &&
      isa<FloatType>(contest->key.getType()))
    contest->nanRule = NaNRule::Stops;
  return contest;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static Value buildIdentity(ImplicitLocOpBuilder &b, AtomicRMWKind kind,
                           Type type) {
  return getIdentityValue(kind, type, b, b.getLoc());
}

static Value buildIsNaN(ImplicitLocOpBuilder &b, Value value) {
  return CmpFOp::create(b, CmpFPredicate::UNO, value, value);
}

namespace {
/// Builds the folds of one selection.
class Selector {
public:
  Selector(const LoopNest &nest, const Contest &contest, LoopTensor init)
      : nest(nest), contest(contest), init(std::move(init)),
        kept(this->init.getLoops()), reduced(nest.getReducedLoops()) {}

  /// Returns the result, which `update` gives in each iteration.
  Value build(SelectOp update);

private:
  /// Folds `value` over the iterations where `counts` holds, if it is given.
  LoopTensor fold(LoopSweep &sweep, AtomicRMWKind kind, Value value,
                  Value counts);
  /// Returns whether the current key takes part, or null if all do.
  Value buildCompetes(LoopSweep &sweep);
  LoopTensor buildFirstNaN();
  LoopTensor buildBest();
  LoopTensor buildWinner(const LoopTensor &best);
  LoopTensor buildValueAt(const LoopTensor &winner, Value value);

  AtomicRMWKind getTieBreaker() const {
    return contest.lastWinsTies ? AtomicRMWKind::maxs : AtomicRMWKind::mins;
  }

  const LoopNest &nest;
  const Contest &contest;
  LoopTensor init;
  SmallVector<int> kept, reduced;
  LoopTensor firstNaN;
};
} // namespace

LoopTensor Selector::fold(LoopSweep &sweep, AtomicRMWKind kind, Value value,
                          Value counts) {
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  value = value.getType().isIndex()
              ? castInteger(b, value, b.getI64Type())
              : convertElement(b, value, getArithmeticType(value.getType()));
  if (counts)
    value = SelectOp::create(b, counts, value,
                             buildIdentity(b, kind, value.getType()));
  return sweep.build(sweep.fold(value, kind), kept);
}

Value Selector::buildCompetes(LoopSweep &sweep) {
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  if (contest.nanRule == NaNRule::Wins ||
      !isa<FloatType>(contest.key.getType()))
    return nullptr;
  if (contest.nanRule == NaNRule::Loses) {
    Value key = sweep.get(contest.key);
    return CmpFOp::create(b, CmpFPredicate::ORD, key, key);
  }
  Value position = sweep.getPosition(reduced);
  return CmpIOp::create(b, CmpIPredicate::slt, position, sweep.read(firstNaN));
}

LoopTensor Selector::buildFirstNaN() {
  LoopSweep sweep(nest, kept, reduced);
  Value isNaN = buildIsNaN(sweep.getBuilder(), sweep.get(contest.key));
  return fold(sweep, AtomicRMWKind::mins, sweep.getPosition(reduced), isNaN);
}

LoopTensor Selector::buildBest() {
  LoopSweep sweep(nest, kept, reduced);
  Value key = sweep.get(contest.key);
  return fold(sweep, contest.extremum, key, buildCompetes(sweep));
}

LoopTensor Selector::buildWinner(const LoopTensor &best) {
  LoopSweep sweep(nest, kept, reduced);
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  Value key = sweep.get(contest.key), target = sweep.read(best), wins;
  key = convertElement(b, key, target.getType());
  if (isa<FloatType>(key.getType()))
    wins = CmpFOp::create(b, CmpFPredicate::OEQ, key, target);
  else
    wins = CmpIOp::create(b, CmpIPredicate::eq, key, target);
  if (contest.nanRule == NaNRule::Wins)
    wins = OrIOp::create(b, wins, buildIsNaN(b, key));
  else if (contest.nanRule == NaNRule::Stops)
    wins = AndIOp::create(b, wins, buildCompetes(sweep));
  return fold(sweep, getTieBreaker(), sweep.getPosition(reduced), wins);
}

LoopTensor Selector::buildValueAt(const LoopTensor &winner, Value value) {
  if (llvm::hasSingleElement(reduced) && matchLoopIndex(value) == reduced[0])
    return winner;
  LoopSweep sweep(nest, kept, reduced);
  Value position = sweep.getPosition(reduced);
  Value isWinner = CmpIOp::create(sweep.getBuilder(), CmpIPredicate::eq,
                                  position, sweep.read(winner));
  return fold(sweep,
              isa<FloatType>(value.getType()) ? AtomicRMWKind::addf
                                              : AtomicRMWKind::ori,
              sweep.get(value), isWinner);
}

Value Selector::build(SelectOp update) {
  if (contest.nanRule == NaNRule::Stops)
    firstNaN = buildFirstNaN();
  LoopTensor best = buildBest(), winner = buildWinner(best);
  LoopTensor values = buildValueAt(winner, update.getTrueValue());

  // The body's own test decides between the winner and the initial value.
  LoopSweep sweep(nest, kept);
  ImplicitLocOpBuilder &b = sweep.getBuilder();
  sweep.substitute(contest.key,
                   convertElement(b, sweep.read(best), contest.key.getType()));
  Value none = buildIdentity(b, getTieBreaker(), b.getI64Type());
  Value isFound =
      CmpIOp::create(b, CmpIPredicate::ne, sweep.read(winner), none);
  Value leads = AndIOp::create(b, isFound, sweep.get(update.getCondition()));
  Value value = isa<FloatType>(update.getType())
                    ? convertElement(b, sweep.read(values), update.getType())
                    : castInteger(b, sweep.read(values), update.getType());
  return sweep
      .build(SelectOp::create(b, leads, value, sweep.read(init)), init.axes)
      .tensor;
}

Value ew::lowerSelection(const LoopNest &nest, OpOperand &init) {
  auto update =
      nest.op.getMatchingYieldValue(&init)->get().getDefiningOp<SelectOp>();
  if (!update ||
      update.getFalseValue() != nest.op.getMatchingBlockArgument(&init) ||
      nest.isCarried(update.getTrueValue()))
    return nullptr;
  std::optional<Contest> contest = matchContest(nest, update.getCondition());
  return contest ? Selector(nest, *contest, nest.getInit(init)).build(update)
                 : nullptr;
}
