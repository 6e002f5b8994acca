//===- SweepToLoops.cpp - Lowering sweeps to launches of kernels ----------===//

#include "SweepKernels.h"
#include "edgewise/Codegen/CPU/Passes.h"
#include "edgewise/Dialect/EWRT/EWRT.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTSWEEPTOLOOPSPASS
#include "edgewise/Codegen/CPU/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::cpu;
using namespace mlir::sweep;

/// Builds the kernels of `op`, whose names start with `prefix`, and their
/// launch on the runtime's `graph`.
static void buildLaunch(GenericOp op, Value graph, SymbolTable &symbols,
                        const Twine &prefix) {
  FeatureSpace space(op);
  auto buildKernel = [&](const Twine &name, auto build, auto... arguments) {
    Kernel kernel(op, space, symbols, prefix + "_" + name);
    build(kernel, arguments...);
    return kernel.getSymbol();
  };

  LoopBuilder b(op.getLoc(), op);
  SmallVector<Value> captures = getCaptures(op);
  SmallVector<Value> extents = space.buildExtents(b, captures);
  Value width = buildSize(b, extents, AxisSet().set());
  Traversal traversal = op.getScheduleAttr().getTraversal();
  if (traversal == Traversal::Edges) {
    ewrt::SweepEdgesOp::create(
        b, graph, width, buildKernel("edges", buildEdgesKernel), captures);
    return;
  }

  FlatSymbolRefAttr rows = buildKernel("rows", buildRowsKernel);
  SmallVector<Attribute> longRows;
  for (auto [index, edges] : llvm::enumerate(op.getBody()->getOps<EdgesOp>()))
    longRows.append(
        {buildKernel("part" + Twine(index), buildPartKernel, edges),
         buildKernel("combine" + Twine(index), buildCombineKernel, edges)});

  ArrayAttr direct;
  Value accumulators;
  if (traversal == Traversal::Direct) {
    direct = b.getArrayAttr({buildKernel("start", buildStartKernel),
                             buildKernel("accumulate", buildAccumulateKernel),
                             buildKernel("finish", buildFinishKernel)});
    accumulators = op.getOutputs().front();
  }
  ewrt::SweepRowsOp::create(
      b, graph, width, StateLayout(b, op, space, extents).bytes, rows,
      b.getArrayAttr(longRows), direct, accumulators, captures);
}

namespace {
struct ConvertSweepToLoopsPass
    : ew::impl::ConvertSweepToLoopsPassBase<ConvertSweepToLoopsPass> {
  void runOnOperation() override {
    SmallVector<GenericOp> ops;
    getOperation().walk([&](GenericOp op) { ops.push_back(op); });

    SymbolTable symbols(getOperation());
    for (auto [index, op] : llvm::enumerate(ops)) {
      auto cast = op.getGraph().getDefiningOp<UnrealizedConversionCastOp>();
      if (!cast || !op.hasPureBufferSemantics() || !op.getSchedule()) {
        op.emitOpError("needs a schedule, buffers and a runtime graph first");
        return signalPassFailure();
      }
      buildLaunch(op, cast.getOperand(0), symbols, "sweep" + Twine(index));
      op.erase();
      if (cast->use_empty())
        cast.erase();
    }
  }
};
} // namespace
