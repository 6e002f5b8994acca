//===- InsertTransforms.cpp - Bringing operands to their readers' keys ----===//
//
// A kernel's key is the element type, layout and place that it runs in. The
// pass walks the ops from the top:
//
// 1. `KernelKeys.h` finds the op's key, and its results take that key's place.
// 2. Each operand that differs from the key is converted right before the op.
//    `TransformChains.h` orders the steps, so that the narrow type travels.
// 3. At the end, `SimplifyTransforms.cpp` removes the needless ones. So step 2
//    makes no effort to avoid any.
//
// If @kernel takes f32 on the host, and %x is f16 on a GPU,
//
//   ew.call @kernel(%x)
//
// becomes
//
//   %0 = ew.transfer %x
//   %1 = ew.cast %0
//   func.call @kernel(%1)
//
//===----------------------------------------------------------------------===//

#include "TransformChains.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Placement/KernelKeys.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ew {
#define GEN_PASS_DEF_INSERTTRANSFORMSPASS
#include "edgewise/Dialect/EW/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

namespace {
class Inserter {
public:
  void visit(Operation *op);

private:
  /// Returns the type that the readers of `value` were written for.
  Type getWrittenType(Value value) const {
    return written.lookup_or(value, value.getType());
  }
  void moveTo(Value value, Place place);
  void bring(OpOperand &operand, Type type, const Twine &reason);
  void bringAll(MutableArrayRef<OpOperand> operands, TypeRange types,
                const Twine &what);
  /// Brings the values that `sender` passes on in the control flow of `op`.
  void bringCarried(Operation *op, Operation *sender, StringRef what);
  Value getGraphAt(sweep::GraphOp graph, Place place);

  void visitKernel(Operation *op);
  void visitFunction(func::FuncOp function);
  void visitControlFlow(Operation *op);
  void visitCall(ew::CallOp call);
  void visitChain(TransformOpInterface op);

  DenseMap<Value, Type> written;
  DenseMap<std::pair<Operation *, int64_t>, Value> graphs;
  SymbolTableCollection symbols;
};
} // namespace

void Inserter::moveTo(Value value, Place place) {
  if (!isa<TensorType>(value.getType()) || getPlace(value.getType()) == place)
    return;
  written.try_emplace(value, value.getType());
  retype(value, atPlace(value.getType(), place));
}

void Inserter::bring(OpOperand &operand, Type type, const Twine &reason) {
  if (operand.get().getType() == type)
    return;
  Operation *reader = operand.getOwner();
  ImplicitLocOpBuilder builder(withReason(reader->getLoc(), reason), reader);
  operand.set(buildConversion(builder, operand.get(), type));
}

void Inserter::bringAll(MutableArrayRef<OpOperand> operands, TypeRange types,
                        const Twine &what) {
  for (auto [index, operand, type] : llvm::enumerate(operands, types))
    bring(operand, type, "for " + what + " " + Twine(index));
}

/// A graph is grouped where its indices are, so each place has its own.
Value Inserter::getGraphAt(sweep::GraphOp graph, Place place) {
  if (getAssignedPlace(graph) == place)
    return graph;
  Value &known = graphs[{graph, std::bit_cast<int64_t>(place)}];
  if (known)
    return known;
  Operation *copy = OpBuilder(graph).clone(*graph);
  assignPlace(copy, place);
  known = copy->getResult(0);
  for (OpOperand &end : copy->getOpOperands())
    if (isa<TensorType>(end.get().getType()))
      bring(end, atPlace(end.get().getType(), place),
            "for the edges of a graph");
  return known;
}

void Inserter::visitKernel(Operation *op) {
  KernelKey key = getKey(op);
  // No encoding of its result would show such a pin.
  if (key.place == kHost && getTraits(op).site == Site::Anywhere &&
      llvm::none_of(op->getResultTypes(), getEncodedPlace))
    assignPlace(op, getPinnedPlace(op));
  auto types =
      llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &operand) {
        Type type = getWrittenType(operand.get());
        return isa<TensorType>(type) ? getRequiredType(operand, type, key)
                                     : type;
      });
  for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), types)) {
    if (auto graph = operand.get().getDefiningOp<sweep::GraphOp>())
      operand.set(getGraphAt(graph, key.place));
    else
      bring(operand, type,
            "for operand " + Twine(operand.getOperandNumber()) + " of " +
                op->getName().getStringRef());
  }
  for (Value result : op->getResults())
    moveTo(result, key.place);
}

/// Gives a signature back the places that lowering took from it.
void Inserter::visitFunction(func::FuncOp function) {
  FunctionType declared = getDeclaredType(function);
  for (auto [argument, type] :
       llvm::zip(function.getArguments(), declared.getInputs()))
    moveTo(argument, getPlace(type));
  SmallVector<Type> results(function.getResultTypes());
  for (auto [result, type] : llvm::zip_equal(results, declared.getResults()))
    if (isa<TensorType>(result))
      result = atPlace(result, getPlace(type));
  if (!function.isExternal())
    function.setType(
        declared.clone(function.front().getArgumentTypes(), results));
}

void Inserter::visitControlFlow(Operation *op) {
  for (auto [number, carried] : llvm::enumerate(getCarriedValues(op))) {
    Place place = getEncodedPlace(carried.receivers.front().getType())
                      .value_or(getAssignedPlace(op, number).value_or(kHost));
    for (Value receiver : carried.receivers)
      moveTo(receiver, place);
  }
  bringCarried(op, op, "loop value");
}

void Inserter::bringCarried(Operation *op, Operation *sender, StringRef what) {
  for (auto [number, carried] : llvm::enumerate(getCarriedValues(op)))
    for (OpOperand *operand : carried.senders)
      if (operand->getOwner() == sender)
        bring(*operand, carried.receivers.front().getType(),
              "for " + what + " " + Twine(number));
}

void Inserter::visitCall(ew::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  std::string name = ("@" + call.getCallee()).str();
  bringAll(call->getOpOperands(), callee.getArgumentTypes(),
           name + "'s argument");
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  auto plain = func::CallOp::create(builder, callee, call.getOperands());
  builder.setLoc(withReason(call.getLoc(), "for a result of " + name));
  for (auto [old, result] :
       llvm::zip_equal(call.getResults(), plain.getResults()))
    old.replaceAllUsesWith(buildConversion(builder, result, old.getType()));
  call.erase();
}

/// A transfer or a conversion starts wherever its operand has come to be.
void Inserter::visitChain(TransformOpInterface op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getOutput().replaceAllUsesWith(
      buildConversion(builder, op.getInput(), op.getOutput().getType()));
  op.erase();
}

void Inserter::visit(Operation *op) {
  // A graph is placed by the sweeps that use it.
  Site site = getTraits(op).site;
  if (site == Site::Nowhere || isa<sweep::GraphOp>(op))
    return;
  if (site != Site::AsDeclared)
    return visitKernel(op);
  TypeSwitch<Operation *>(op)
      .Case([&](func::FuncOp op) { visitFunction(op); })
      .Case([&](ew::CallOp op) { visitCall(op); })
      .Case([&](TransformOpInterface op) { visitChain(op); })
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
          [&](auto op) { visitControlFlow(op); })
      .Case<scf::ConditionOp, scf::YieldOp>(
          [&](auto) { bringCarried(op->getParentOp(), op, "yielded value"); })
      .Case([&](func::ReturnOp op) {
        bringAll(op->getOpOperands(), op.getParentOp().getResultTypes(),
                 "result");
      })
      .Default([&](Operation *) {
        bringAll(op->getOpOperands(),
                 llvm::map_to_vector(
                     op->getOperands(),
                     [&](Value operand) { return getWrittenType(operand); }),
                 "operand");
      });
}

namespace {
struct InsertTransformsPass
    : ew::impl::InsertTransformsPassBase<InsertTransformsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    Inserter inserter;
    for (Operation *op : ops)
      inserter.visit(op);
    getOperation().walk([](sweep::GraphOp graph) {
      if (graph->use_empty())
        graph.erase();
    });
    if (simplify)
      simplifyTransforms(getOperation());
  }
};
} // namespace
