//===- Differentiate.cpp - Reverse-mode differentiation of a function -----===//
//
// The backward pass is appended to the forward one, and reads its values. What
// is not needed dies, and fusion recomputes the per-edge ones.
//
// 1. `Dependences.h` finds the values that depend on the chosen arguments.
// 2. Each chosen result gets a further argument, its cotangent.
// 3. From the last op to the first, each adds to the cotangents of its
//    operands. `SweepDerivatives.h` has the rule for a sweep, and
//    `ScalarDerivatives.h` those for the ops of its body.
// 4. The function returns the cotangents of the chosen arguments.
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

#include "Dependences.h"
#include "ScalarDerivatives.h"
#include "SweepDerivatives.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_DIFFERENTIATESWEEPSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static Type getCotangentType(Value value) {
  return getArithmeticType(getElementTypeOrSelf(value));
}

/// Returns the numbers of the results that take a cotangent.
static SmallVector<unsigned> getSeededResults(func::FuncOp function,
                                              ArrayRef<unsigned> chosen) {
  if (!chosen.empty())
    return llvm::to_vector(chosen);
  return llvm::filter_to_vector(
      llvm::seq(function.getNumResults()), [&](unsigned number) {
        return holdsFloats(function.getResultTypes()[number]);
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
  if (options.withResults)
    llvm::append_range(results, type.getResults());
  for (unsigned number : options.arguments) {
    if (number >= function.getNumArguments())
      return emitError(function.getLoc())
             << "cannot differentiate by argument " << number << ": @"
             << function.getName() << " has " << function.getNumArguments()
             << ", counted from 0";
    if (!holdsFloats(inputs[number]))
      return emitError(function.getArgument(number).getLoc())
             << "cannot differentiate by argument " << number << ": it is "
             << inputs[number] << ", and only floats have gradients";
    results.push_back(inputs[number]);
  }
  return FunctionType::get(function.getContext(), inputs, results);
}

namespace {
/// Builds the backward pass of one function, before its return.
class Backward {
public:
  Backward(func::FuncOp function, ArrayRef<unsigned> arguments)
      : b(function.getLoc(), function.front().getTerminator()),
        forward(
            llvm::make_pointer_range(function.front().without_terminator())) {
    for (unsigned number : arguments)
      active.insert(function.getArgument(number));
    for (Operation *op : forward)
      if (dependsOnActive(op))
        for (Value result : op->getResults())
          if (holdsFloats(result.getType()))
            active.insert(result);
  }

  /// Takes `cotangent` as that of the function's `result`.
  void seed(Value result, unsigned number, Value cotangent);
  LogicalResult run();
  Value getGradient(BlockArgument argument);

private:
  bool dependsOnActive(Operation *op) {
    return llvm::any_of(getSources(op),
                        [&](Value source) { return active.contains(source); });
  }
  Operation *findEscapingBits(Operation *op);
  void add(Value value, Value cotangent);
  Value buildZeros(Value like);
  Value castToShapeOf(Value tensor, Value like);

  LogicalResult propagate(Operation *op, Value cotangent);
  LogicalResult propagate(GenericOp op, Value cotangent);
  LogicalResult propagateScalar(Operation *op, Value cotangent);

  ImplicitLocOpBuilder b;
  SmallVector<Operation *> forward;
  DenseSet<Value> active;
  DenseMap<Value, Value> cotangents;
};
} // namespace

void Backward::add(Value value, Value cotangent) {
  if (!cotangent || !active.contains(value))
    return;
  Value &total = cotangents[value];
  if (!total)
    total = cotangent;
  else if (!isa<TensorType>(value.getType()))
    total = arith::AddFOp::create(b, total, cotangent);
  else
    total = buildMap(b, {total, cotangent},
                     [](ImplicitLocOpBuilder &b, ValueRange in) {
                       return arith::AddFOp::create(b, in[0], in[1]);
                     });
}

Value Backward::buildZeros(Value like) {
  Value zero = createScalar(b, getCotangentType(like), 0);
  return isa<TensorType>(like.getType())
             ? buildSplat(b, buildShape(b, like), zero)
             : zero;
}

Value Backward::castToShapeOf(Value tensor, Value like) {
  Type type =
      cast<ShapedType>(like.getType()).clone(getElementTypeOrSelf(tensor));
  return b.createOrFold<tensor::CastOp>(type, tensor);
}

void Backward::seed(Value result, unsigned number, Value cotangent) {
  if (isa<TensorType>(result.getType())) {
    SmallVector<Value> shape = buildShape(b, result);
    for (auto [axis, given] : llvm::enumerate(buildShape(b, cotangent)))
      ewrt::AssertOp::create(b,
                             b.createOrFold<arith::CmpIOp>(
                                 arith::CmpIPredicate::eq, given, shape[axis]),
                             ("the cotangent of result " + Twine(number) +
                              " has the extent {0} on axis " + Twine(axis) +
                              ", but that result has {1}")
                                 .str(),
                             ValueRange{given, shape[axis]});
    // The backward pass should know the extents that the forward one knows.
    cotangent = buildReshape(b, cotangent, shape);
  }
  add(result, buildConvert(b, cotangent, getCotangentType(result)));
}

LogicalResult Backward::propagate(GenericOp op, Value cotangent) {
  // Inputs that read one tensor in one way are a single source, whose
  // cotangent covers them all.
  SmallVector<std::pair<Value, Value>> sources;
  DenseSet<std::pair<Value, Attribute>> distinct;
  for (auto [input, argument] :
       llvm::zip(op.getInputsMutable(), op.getBody()->getArguments()))
    if (distinct.insert({skipCasts(input.get()), op.getAccess(input)}).second)
      sources.emplace_back(input.get(), argument);
  SetVector<Value> scalars;
  getUsedValuesDefinedAbove(op.getRegion(), scalars);
  for (Value scalar : scalars)
    sources.emplace_back(scalar, scalar);

  for (auto [outside, inside] : sources) {
    if (!active.contains(outside))
      continue;
    FailureOr<Value> part = buildSourceCotangent(b, op, inside, cotangent);
    if (failed(part))
      return failure();
    if (*part && outside == inside)
      part = tensor::ExtractOp::create(b, *part, ValueRange()).getResult();
    add(outside, *part);
  }
  return success();
}

LogicalResult Backward::propagateScalar(Operation *op, Value cotangent) {
  if (!isScalarArithmetic(op))
    return emitNotDifferentiable(op)
           << (op->getNumRegions() || isa<ewrt::ParallelDoOp>(op)
                   ? ": gradients do not pass through control flow"
                   : "");
  for (OpOperand &operand : op->getOpOperands()) {
    if (!active.contains(operand.get()))
      continue;
    FailureOr<Value> part = buildOperandCotangent(b, operand, cotangent);
    if (failed(part))
      return failure();
    add(operand.get(), *part);
  }
  return success();
}

LogicalResult Backward::propagate(Operation *op, Value cotangent) {
  // `part` goes where `window` lies in `whole`.
  auto insert = [&](Value part, Value whole,
                    OffsetSizeAndStrideOpInterface window) {
    return tensor::InsertSliceOp::create(
        b, part, whole, window.getMixedOffsets(), window.getMixedSizes(),
        window.getMixedStrides());
  };
  if (auto generic = dyn_cast<GenericOp>(op))
    return propagate(generic, cotangent);
  Value source = op->getNumOperands() ? op->getOperand(0) : Value();
  if (isa<tensor::CastOp>(op)) {
    add(source, cotangent);
  } else if (isa<ReshapeOp>(op)) {
    add(source, buildReshape(b, cotangent, buildShape(b, source)));
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    add(source,
        insert(castToShapeOf(cotangent, slice), buildZeros(source), slice));
  } else if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    add(source, tensor::ExtractSliceOp::create(
                    b, slice.getSourceType().clone(getCotangentType(source)),
                    cotangent, slice.getMixedOffsets(), slice.getMixedSizes(),
                    slice.getMixedStrides()));
    add(slice.getDest(),
        insert(castToShapeOf(buildZeros(source), source), cotangent, slice));
  } else if (auto collective = dyn_cast<ewrt::CollectiveOp>(op)) {
    Value rows = collective.getRows() ? Value() : buildExtent(b, source, 0);
    Value part = buildCollective(b, cotangent, rows, collective.getGroup(),
                                 getCotangentType(source));
    add(source, buildReshape(b, part, buildShape(b, source)));
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    add(source, tensor::InsertOp::create(b, cotangent, buildZeros(source),
                                         extract.getIndices()));
  } else {
    return propagateScalar(op, cotangent);
  }
  return success();
}

/// Returns a bitcast by which an active value leaves `op` as integers. They get
/// no cotangent, so the gradient would silently be cut off.
Operation *Backward::findEscapingBits(Operation *op) {
  Operation *found = nullptr;
  if (!llvm::all_of(op->getResultTypes(), holdsFloats) && dependsOnActive(op))
    op->walk([&](arith::BitcastOp bitcast) { found = bitcast; });
  return found;
}

LogicalResult Backward::run() {
  for (Operation *op : llvm::reverse(forward)) {
    if (Operation *bitcast = findEscapingBits(op))
      return emitNotDifferentiable(bitcast);
    b.setLoc(op->getLoc());
    PinScope pin(&*b.getInsertionPoint(), getAssignedPlace(op));
    for (Value result : op->getResults())
      if (Value cotangent = cotangents.lookup(result))
        if (failed(propagate(op, cotangent)))
          return failure();
  }
  return success();
}

Value Backward::getGradient(BlockArgument argument) {
  Value total = cotangents.lookup(argument);
  total = buildConvert(b, total ? total : buildZeros(argument),
                       getElementTypeOrSelf(argument));
  return isa<TensorType>(total.getType()) ? castToShapeOf(total, argument)
                                          : total;
}

namespace {
struct DifferentiateSweepsPass
    : sweep::impl::DifferentiateSweepsPassBase<DifferentiateSweepsPass> {
  using Base::Base;

  void runOnOperation() override {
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
    Backward backward(function, numbers);
    Operation *end = function.front().getTerminator();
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

    SmallVector<Value> results;
    if (withResults)
      llvm::append_range(results, end->getOperands());
    for (unsigned number : numbers)
      results.push_back(backward.getGradient(function.getArgument(number)));
    end->setOperands(results);
    function.removeResAttrsAttr();
    function.setFunctionType(type->clone(function.front().getArgumentTypes(),
                                         end->getOperandTypes()));
    function->removeAttr(EWDialect::kDeclaredAttrName);
    if (*type != function.getFunctionType())
      function->setAttr(EWDialect::kDeclaredAttrName, TypeAttr::get(*type));
    return success();
  }
};
} // namespace
