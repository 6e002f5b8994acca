//===- InlineGradients.cpp - The callees of ew.gradient -------------------===//
//
// A callee that was lowered by itself would know none of its caller's extents.
// So it is inlined first, and differentiated once it is sweeps:
//
// 1. Each argument to differentiate by becomes a `sweep.variable`.
// 2. The callee's ops are copied, and so are those of the gradients among them.
// 3. A `sweep.pullback` says which values to differentiate.
//
//   %dx = ew.gradient @square(%x, %dy) by [0]
//
// becomes
//
//   %v = sweep.variable %x
//   %y = arith.mulf %v, %v
//   %dx = sweep.pullback(%y) with(%dy) by(%v)
//
//===----------------------------------------------------------------------===//

#include "Dependences.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::sweep {
#define GEN_PASS_DEF_INLINEGRADIENTSPASS
#include "edgewise/Dialect/Sweep/Transforms/Passes.h.inc"
} // namespace mlir::sweep

using namespace mlir;
using namespace mlir::sweep;

/// Replaces `op`, and appends the gradients that its callee brings to `open`.
static void inlineCallee(ew::GradientOp op, func::FuncOp callee,
                         SmallVectorImpl<ew::GradientOp> &open) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  IRMapping mapping;
  mapping.map(callee.getArguments(), op.getInputs());
  SmallVector<Value> variables;
  for (int32_t number : op.getBy()) {
    Value argument = callee.getArgument(number);
    if (mapping.lookup(argument) == op.getInputs()[number])
      mapping.map(argument,
                  VariableOp::create(b, op.getInputs()[number]).getResult());
    variables.push_back(mapping.lookup(argument));
  }
  for (Operation &own : callee.front().without_terminator())
    b.clone(own, mapping)->walk([&](ew::GradientOp inner) {
      open.push_back(inner);
    });

  auto results =
      llvm::map_to_vector(callee.front().back().getOperands(),
                          [&](Value own) { return mapping.lookup(own); });
  auto pullback = PullbackOp::create(
      b, ValueRange(variables).getTypes(),
      llvm::filter_to_vector(
          results, [](Value own) { return holdsFloats(own.getType()); }),
      op.getInputs().drop_front(callee.getNumArguments()), variables);
  if (!op.getWithResults())
    results.clear();
  llvm::append_range(results, pullback.getResults());
  op->replaceAllUsesWith(results);
  op.erase();
}

namespace {
struct InlineGradientsPass
    : sweep::impl::InlineGradientsPassBase<InlineGradientsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<ew::GradientOp> open;
    getOperation().walk([&](ew::GradientOp op) { open.push_back(op); });
    // `--ew-verify-input` has refused recursion.
    while (!open.empty()) {
      ew::GradientOp op = open.pop_back_val();
      inlineCallee(op, symbols.lookup<func::FuncOp>(op.getCallee()), open);
    }
  }
};
} // namespace
