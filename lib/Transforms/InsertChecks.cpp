//===- InsertChecks.cpp - Run-time checks for upstream's ops --------------===//

#include "edgewise/Dialect/EWRT/EWRT.h"
#include "edgewise/Transforms/Checks.h"
#include "edgewise/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ew {
#define GEN_PASS_DEF_INSERTCHECKSPASS
#include "edgewise/Transforms/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

namespace {
/// Builds the checks of one op, before it.
class OpChecker {
public:
  explicit OpChecker(Operation *op)
      : builder(op->getLoc(), op), checks(builder, op) {}

  LogicalResult run(Operation *op) {
    TypeSwitch<Operation *>(op).Case<tensor::CastOp, tensor::DimOp, scf::ForOp>(
        [&](auto op) { check(op); });
    return checks.getStatus();
  }

private:
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }

  Value compare(arith::CmpIPredicate predicate, Value left, Value right) {
    return builder.createOrFold<arith::CmpIOp>(predicate, left, right);
  }

  void check(tensor::CastOp op) {
    for (auto [axis, extent] : llvm::enumerate(op.getType().getShape()))
      if (ShapedType::isStatic(extent) &&
          op.getSource().getType().isDynamicDim(axis))
        checks.requireEqual(
            builder.createOrFold<tensor::DimOp>(op.getSource(), axis),
            getIndex(extent),
            "finds the extent {0} on axis " + Twine(axis) +
                ", but its result's type says {1}");
  }

  void check(tensor::DimOp op) {
    Value rank = getIndex(op.getSource().getType().getRank());
    checks.require(compare(arith::CmpIPredicate::ult, op.getIndex(), rank),
                   "asks for axis {0} of a tensor of rank {1}",
                   {op.getIndex(), rank});
  }

  void check(scf::ForOp op) {
    Value step = op.getStep();
    if (!step.getType().isIndex())
      step = builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                      step);
    checks.require(compare(arith::CmpIPredicate::sgt, step, getIndex(0)),
                   "has the step {0}, but it must be positive", step);
  }

  ImplicitLocOpBuilder builder;
  CheckBuilder checks;
};

struct InsertChecksPass : ew::impl::InsertChecksPassBase<InsertChecksPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (failed(OpChecker(op).run(op)))
        signalPassFailure();
    });
  }
};
} // namespace
