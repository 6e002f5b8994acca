//===- Differentiate.cpp - Reverse-mode differentiation of a function -----===//
//
// The backward pass is appended to the forward one, and reads its values. What
// is not needed dies, and fusion recomputes the per-edge ones.
//
// 1. `Dependences.h` finds the values that depend on the chosen arguments.
// 2. Each chosen result gets a further argument, its cotangent.
// 3. From the last op to the first, each adds to the cotangents of its
//    operands. `SweepDerivatives.h` has the rule for a sweep, and
//    `ScalarDerivatives.h` those for the ops of its body. The rules give the
//    same kinds of ops that they take, so a gradient can be differentiated
//    again.
// 4. The function returns the cotangents of the chosen arguments.
// 5. Each result that `--sweep-save-for-gradient` has added becomes a further
//    argument, so that what computed it dies. The rest of the forward pass is
//    done as late as it can be.
//
// The transpose of a gather is a sum on the reversed graph, so
//
//   %g = sweep.graph from %src in %n
//   %y = sweep.generic %g ins(%x at source) outs(... at edge)
//
// has the gradient
//
//   %r = sweep.graph to %src in %n
//   %dx = sweep.generic %r ins(%dy at edge) outs(... at destination) {
//     sweep.reduce addf
//   }
//
//===----------------------------------------------------------------------===//

#include "Backward.h"
#include "Dependences.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "edgewise/Dialect/Sweep/Utils/Stages.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_DIFFERENTIATESWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Each order multiplies the length of a function.
constexpr size_t kMaxDifferentiatedOps = 100'000;

/// Returns the numbers of the results that take a cotangent.
static SmallVector<unsigned> getSeededResults(func::FuncOp function,
                                              ArrayRef<unsigned> chosen) {
  if (!chosen.empty())
    return llvm::to_vector(chosen);
  return llvm::filter_to_vector(
      llvm::seq(function.getNumResults()), [&](unsigned number) {
        return holdsFloats(function.getResultTypes()[number]) &&
               !isSavedResult(function, number);
      });
}

FailureOr<FunctionType>
sweep::getGradientType(func::FuncOp function,
                       const DifferentiateSweepsPassOptions &options) {
  FunctionType type = getDeclaredType(function);
  SmallVector<Type> inputs(type.getInputs()), results;
  for (unsigned number : getSeededResults(function, options.seededResults)) {
    if (number >= type.getNumResults() || !holdsFloats(type.getResult(number)))
      return emitError(function.getLoc())
             << "cannot differentiate result " << number << ": @"
             << function.getName() << " returns (" << type.getResults()
             << "), counted from 0, and only floats have gradients";
    inputs.push_back(type.getResult(number));
  }
  if (inputs.size() == function.getNumArguments())
    return emitError(function.getLoc())
           << "@" << function.getName()
           << " has no float result to differentiate";
  for (auto [number, result] : llvm::enumerate(type.getResults())) {
    if (isSavedResult(function, number))
      inputs.push_back(result);
    else if (options.withResults)
      results.push_back(result);
  }
  for (unsigned number : options.arguments) {
    if (number >= function.getNumArguments())
      return emitError(function.getLoc())
             << "cannot differentiate by argument " << number << ": @"
             << function.getName() << " has " << function.getNumArguments()
             << ", counted from 0";
    if (!holdsFloats(inputs[number]))
      return emitError(function.isExternal()
                           ? function.getLoc()
                           : function.getArgument(number).getLoc())
             << "cannot differentiate by argument " << number << ": it is "
             << inputs[number] << ", and only floats have gradients";
    results.push_back(inputs[number]);
  }
  return FunctionType::get(function.getContext(), inputs, results);
}

/// Gives `function` a further argument, which stands for the tensor `saved`.
static LogicalResult takeAsArgument(func::FuncOp function, Value saved) {
  if (failed(function.insertArgument(function.getNumArguments(),
                                     saved.getType(), {}, saved.getLoc())))
    return failure();
  ImplicitLocOpBuilder b(saved.getLoc(), saved.getContext());
  b.setInsertionPointAfterValue(saved);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(saved.getUses()));
  Value value = b.createOrFold<tensor::CastOp>(
      saved.getType(),
      buildCheckedView(b, function.getArguments().back(), saved,
                       "a saved tensor", "the forward pass has"));
  for (OpOperand *use : uses)
    use->set(value);
  return success();
}

/// Moves what is left of the forward pass to where it is first needed.
/// Otherwise the tensors of every layer would be recomputed at the start, and
/// live at once.
static void recomputeLate(ArrayRef<Operation *> forward) {
  for (Operation *op : llvm::reverse(forward)) {
    if (isOpTriviallyDead(op)) {
      op->erase();
      continue;
    }
    if (!isMemoryEffectFree(op) ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      continue;
    auto users = llvm::map_to_vector(op->getUsers(), [&](Operation *user) {
      return op->getBlock()->findAncestorOpInBlock(*user);
    });
    op->moveBefore(
        *llvm::min_element(users, std::mem_fn(&Operation::isBeforeInBlock)));
  }
}

namespace {
struct DifferentiateSweepsPass
    : sweep::impl::DifferentiateSweepsPassBase<DifferentiateSweepsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyOnTensors(getOperation(), getArgument())))
      return signalPassFailure();
    auto function = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!function || !function.getBody().hasOneBlock()) {
      emitError(getOperation().getLoc())
          << "there is no function @" << entry << " of one block";
      return signalPassFailure();
    }
    SmallVector<unsigned> numbers(arguments.begin(), arguments.end());
    if (numbers.empty())
      for (BlockArgument argument : function.getArguments())
        if (holdsFloats(argument.getType()))
          numbers.push_back(argument.getArgNumber());
    if (failed(differentiate(function, numbers)))
      signalPassFailure();
  }

  LogicalResult differentiate(func::FuncOp function,
                              ArrayRef<unsigned> numbers) {
    FailureOr<FunctionType> type =
        getGradientType(function, {entry, llvm::to_vector(numbers), withResults,
                                   llvm::to_vector(seededResults)});
    if (failed(type))
      return failure();
    if (function.front().getOperations().size() > kMaxDifferentiatedOps)
      return emitError(function.getLoc())
             << "cannot differentiate @" << function.getName()
             << " again: it has grown to more than " << kMaxDifferentiatedOps
             << " ops";
    Operation *end = function.front().getTerminator();
    Backward backward(end, getArguments(function, numbers));
    ArrayRef<Operation *> forward = backward.getForwardOps();
    for (unsigned number : getSeededResults(function, seededResults)) {
      Value result = end->getOperand(number);
      if (failed(function.insertArgument(function.getNumArguments(),
                                         result.getType(), {},
                                         function.getLoc())))
        return failure();
      backward.seed(result, number, function.getArguments().back());
    }
    if (failed(backward.run()))
      return failure();

    SmallVector<Value> results, saved;
    for (auto [number, result] : llvm::enumerate(end->getOperands())) {
      if (isSavedResult(function, number))
        saved.push_back(result);
      else if (withResults)
        results.push_back(result);
    }
    for (unsigned number : numbers)
      results.push_back(backward.getGradient(function.getArgument(number)));
    end->setOperands(results);
    for (Value value : saved)
      if (failed(takeAsArgument(function, value)))
        return failure();
    if (!saved.empty())
      recomputeLate(forward);
    function.removeResAttrsAttr();
    setSignature(function, *type);
    return success();
  }
};
} // namespace
