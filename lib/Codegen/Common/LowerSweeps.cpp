//===- LowerSweeps.cpp - What the lowerings of sweeps share ---------------===//

#include "LowerSweeps.h"

#include "Kernel.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ew::codegen;
using namespace mlir::sweep;

/// Returns all that the kernels of `op` depend on: the text of a function that
/// takes its captures and holds the op.
static std::string describeKernels(GenericOp op) {
  SmallVector<Value> captures = getCaptures(op);
  if (op.getGraph())
    captures.push_back(op.getGraph());
  OpBuilder builder(op.getContext());
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      op.getLoc(), op.isInTile() ? "stage" : "sweep",
      builder.getFunctionType(ValueRange(captures).getTypes(), {}));
  builder.setInsertionPointToStart(function->addEntryBlock());
  IRMapping mapping;
  mapping.map(captures, function->getArguments());

  // What is not captured is a constant, or an iota of those and of captures.
  auto copyOperands = [&](Operation *user, auto &recurse) -> void {
    for (Value operand : user->getOperands()) {
      if (mapping.contains(operand) ||
          op.getRegion().isAncestor(operand.getParentRegion()))
        continue;
      recurse(operand.getDefiningOp(), recurse);
      builder.clone(*operand.getDefiningOp(), mapping);
    }
  };
  op->walk([&](Operation *nested) { copyOperands(nested, copyOperands); });
  builder.clone(*op, mapping)
      ->removeDiscardableAttr(SweepDialect::kArrivingAttrName);

  // The report of a guard has its location.
  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(
      stream,
      OpPrintingFlags().printGenericOpForm().useLocalScope().enableDebugInfo(
          !op.getBody()->getOps<GuardOp>().empty()));
  return text;
}

Value codegen::findRuntimeGraph(Value graph) {
  auto cast = graph.getDefiningOp<UnrealizedConversionCastOp>();
  return cast ? cast.getOperand(0) : Value();
}

LogicalResult codegen::lowerSweeps(
    ModuleOp module, bool onHost,
    function_ref<void(GenericOp, Value, const KernelName &)> lower) {
  SmallVector<GenericOp> ops;
  module.walk([&](GenericOp op) {
    if ((op.getPlace() == kHost) == onHost)
      ops.push_back(op);
  });
  llvm::StringMap<size_t> numbers;
  for (auto [index, op] : llvm::enumerate(ops)) {
    bool needsGraph = op.getGraph() && !op.isInTile();
    Value graph = needsGraph ? findRuntimeGraph(op.getGraph()) : Value();
    if ((needsGraph && !graph) || !op.hasPureBufferSemantics() ||
        !op.getSchedule())
      return op.emitOpError(
          "needs a schedule, buffers and a runtime graph first");
    auto [first, isNew] = numbers.try_emplace(describeKernels(op), index);
    lower(op, graph, {"sweep" + std::to_string(first->second), !isNew});
    op.erase();
  }
  module.walk([](Operation *op) {
    if (isa<IotaOp, UnrealizedConversionCastOp>(op) && op->use_empty())
      op->erase();
  });
  return success();
}
