//===- SaveForGradient.cpp - What a forward call keeps --------------------===//
//
// A framework calls a function and its gradient at different times. Unless the
// first call leaves something for the second, that must run the whole model
// again.
//
// 1. The pass builds the backward pass on a copy, to see which values it reads.
// 2. Some values are too costly to compute twice: most matmuls on nodes, sums
//    over edges, and the states of `EdgeStates.h`. Work on edges is not among
//    them, since its results are what memory cannot hold.
// 3. A minimum cut between the two finds the fewest bytes to keep.
// 4. Those tensors become further results. `--sweep-differentiate` makes them
//    arguments of the gradient.
//
//   %p = sweep.generic ins(%x, %w) { mulf, fold }
//   %y = sweep.generic ins(%p) { tanh }
//   %z = sweep.generic ins(%y, %y) { mulf }
//   return %z
//
// becomes
//
//   return %z, %y {ew.saved}
//
//===----------------------------------------------------------------------===//

#include "Backward.h"
#include "Dependences.h"
#include "Dialect/Sweep/Transforms/Fusion/FusionAnalysis.h"
#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "EdgeStates.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Matchers.h"
#include "edgewise/Dialect/Sweep/Utils/Stages.h"
#include "edgewise/Support/MinCut.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_SAVEFORGRADIENTPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// How many edges a node is taken to have, in weighing their rows.
constexpr double kGuessedDegree = 16;

/// Returns the values of `function` that its backward pass reads, or none if it
/// has no gradient. That is an error only once the gradient is asked for.
static SetVector<Value> findValuesRead(func::FuncOp function,
                                       ArrayRef<unsigned> arguments) {
  IRMapping copies;
  OwningOpRef<func::FuncOp> copy = cast<func::FuncOp>(function->clone(copies));
  ScopedDiagnosticHandler silence(function.getContext(), [](Diagnostic &) {});
  Backward backward(copy->front().getTerminator(),
                    getArguments(*copy, arguments));
  for (auto [number, result] :
       llvm::enumerate(copy->front().getTerminator()->getOperands()))
    if (holdsFloats(result.getType()))
      backward.seed(
          result, number,
          copy->front().addArgument(result.getType(), result.getLoc()));
  if (failed(backward.run()))
    return {};

  DenseMap<Value, Value> originals;
  for (auto [original, copied] : copies.getValueMap())
    originals[copied] = original;
  SetVector<Value> reached, read;
  for (unsigned number : arguments)
    reached.insert(backward.getGradient(copy->getArgument(number)));
  for (size_t next = 0; next < reached.size(); ++next) {
    if (Value original = originals.lookup(reached[next]))
      read.insert(original);
    else if (Operation *op = reached[next].getDefiningOp())
      reached.insert_range(getSources(op));
  }
  return read;
}

namespace {
class SavedValues {
public:
  explicit SavedValues(func::FuncOp function)
      : edgeRows(function), states(findEdgeStates(function, edgeRows)),
        hasEdgeMatmul(
            llvm::any_of(function.getOps<GenericOp>(), [&](GenericOp op) {
              return edgeRows.contains(op.getResult(0)) &&
                     hasLargeContraction(op);
            })) {}

  /// Returns the tensors to save, so that `read` is cheap to recompute.
  SmallVector<Value> choose(ArrayRef<Value> read);

private:
  /// Returns what it costs to save `value`, which may be without limit.
  double getWeight(Value value) const;
  bool isCostly(Value value) const;

  EdgeRows edgeRows;
  DenseSet<Value> states;
  bool hasEdgeMatmul;
};
} // namespace

double SavedValues::getWeight(Value value) const {
  auto type = dyn_cast<TensorType>(value.getType());
  Operation *op = value.getDefiningOp();
  if (!type || !holdsFloats(type) || !op || isView(op) || isStatic(value))
    return FlowNetwork::kUnlimited;
  double bytes = static_cast<double>(
      getRowBytes(value).value_or(kGuessedExtent * getElementBytes(type)));
  return edgeRows.contains(value) ? kGuessedDegree * bytes : bytes;
}

/// Returns whether the matmul `op` prepares rows for the edges, and does not
/// make them narrower. Beside a matmul on those edges, it takes little time.
static bool isProjection(GenericOp op) {
  Value result = op.getResult(0);
  return llvm::all_of(getReaders(result),
                      [](Operation *reader) {
                        return reader->getNumResults() == 1 &&
                               Gather::match(reader->getResult(0));
                      }) &&
         llvm::all_of(op.getInputs(), [&](Value factor) {
           return getRowBytes(factor).value_or(INT64_MAX) <=
                  getRowBytes(result);
         });
}

bool SavedValues::isCostly(Value value) const {
  if (edgeRows.contains(value))
    return states.contains(value);
  Operation *op = value.getDefiningOp();
  auto sweep = dyn_cast<GenericOp>(op);
  if (!sweep)
    return op->getNumRegions() > 0;
  if (llvm::any_of(sweep.getInputs(),
                   [&](Value input) { return edgeRows.contains(input); }))
    return true;
  return hasLargeContraction(sweep) && !(hasEdgeMatmul && isProjection(sweep));
}

SmallVector<Value> SavedValues::choose(ArrayRef<Value> read) {
  // A value is needed if its first vertex is with the source, and is recomputed
  // if its second is too.
  FlowNetwork network;
  llvm::MapVector<Value, std::pair<unsigned, unsigned>> vertices;
  auto need = [&](unsigned by, Value value) {
    auto [entry, isNew] = vertices.try_emplace(value);
    if (isNew)
      entry->second = {network.addVertex(), network.addVertex()};
    network.addArc(by, entry->second.first, FlowNetwork::kUnlimited);
  };
  for (Value value : read)
    need(FlowNetwork::kSource, value);
  for (size_t next = 0; next < vertices.size(); ++next) {
    auto [value, own] = vertices.begin()[next];
    double weight = getWeight(value);
    network.addArc(own.first, own.second, weight);
    if (weight != FlowNetwork::kUnlimited && isCostly(value))
      network.addArc(own.second, FlowNetwork::kSink, FlowNetwork::kUnlimited);
    else if (Operation *op = value.getDefiningOp())
      for (Value source : getSources(op))
        need(own.second, source);
  }

  network.cut();
  SmallVector<Value> saved;
  for (auto [value, own] : vertices)
    if (network.isWithSource(own.first) && !network.isWithSource(own.second))
      saved.push_back(value);
  return saved;
}

/// Makes `saved` further results, at the place of the function's own.
static void appendResults(func::FuncOp function, ValueRange saved) {
  FunctionType declared = getDeclaredType(function);
  SmallVector<Type> results(declared.getResults());
  std::optional<Place> place;
  for (Type type : declared.getResults())
    place = place ? place : getEncodedPlace(type);

  Builder builder(function);
  DictionaryAttr mark = builder.getDictionaryAttr(
      builder.getNamedAttr(EWDialect::kSavedAttrName, builder.getUnitAttr()));
  for (Value value : saved) {
    (void)function.insertResult(function.getNumResults(), value.getType(),
                                mark);
    auto type = cast<RankedTensorType>(value.getType());
    results.push_back(place ? type.cloneWithEncoding(DataAttr::get(
                                  type.getContext(), std::nullopt, place))
                            : type);
  }
  Operation *end = function.front().getTerminator();
  end->insertOperands(end->getNumOperands(), saved);
  if (function->hasAttr(EWDialect::kDeclaredAttrName))
    function->setAttr(
        EWDialect::kDeclaredAttrName,
        TypeAttr::get(declared.clone(declared.getInputs(), results)));
}

namespace {
struct SaveForGradientPass
    : sweep::impl::SaveForGradientPassBase<SaveForGradientPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyOnTensors(getOperation(), getArgument())))
      return signalPassFailure();
    auto function = getOperation().lookupSymbol<func::FuncOp>(entry);
    SmallVector<unsigned> numbers(arguments.begin(), arguments.end());
    if (!function || !function.getBody().hasOneBlock() ||
        llvm::any_of(numbers, [&](unsigned number) {
          return number >= function.getNumArguments() ||
                 !holdsFloats(function.getArgumentTypes()[number]);
        })) {
      emitError(getOperation().getLoc()) << "there is no function @" << entry
                                         << " of one block whose arguments ("
                                         << ArrayRef(numbers) << ") are floats";
      return signalPassFailure();
    }
    SetVector<Value> read = findValuesRead(function, numbers);
    appendResults(function, SavedValues(function).choose(read.getArrayRef()));
  }
};
} // namespace
