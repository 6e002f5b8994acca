//===- SweepToGPU.cpp - Lowers sweeps to kernels and their launches -------===//
//
// For each sweep on a GPU:
//
// 1. Its traversal says which kernels it needs. A reduction has one for short
//    rows and for the parts of long ones, and one that combines those parts.
//    Each later pass adds two for the long rows. None uses atomics, so the bits
//    are the same on every run.
// 2. `GPUSweepKernels.h` builds each in one `gpu.module`, with the
//    `BodyEmitter` that also serves the CPU.
// 3. The sweep becomes an `ewrt.gpu_sweep`, and the runtime launches the
//    kernels.
//
//   sweep.generic %g ins(%x at source) outs(%y at destination) { reduce addf }
//
// becomes
//
//   ewrt.gpu_sweep "balanced" %g on "cuda:0" @kernels
//       ["sweep0_rows", "sweep0_combine0"] captures(%x, %y)
//
//   gpu.module @kernels { gpu.func @sweep0_rows(...) kernel ... }
//
//===----------------------------------------------------------------------===//

#include "Codegen/Common/LowerSweeps.h"
#include "GPUSweepKernels.h"

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTSWEEPTOGPUPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

static void buildLaunch(GenericOp op, Value graph, gpu::GPUModuleOp module,
                        const KernelName &common) {
  FeatureSpace space(op);
  ScheduleAttr schedule = op.getScheduleAttr();
  ThreadMap map(space, schedule.getLanes(),
                schedule.getThreads() ? schedule.getThreads() : kEwrtWarpSize);
  LoopBuilder b(op.getLoc(), op);
  SmallVector<Attribute> kernels;
  auto addKernel = [&](const Twine &name, auto build, auto... arguments) {
    StringAttr symbol = b.getStringAttr(common.prefix + "_" + name);
    kernels.push_back(symbol);
    if (common.isBuilt)
      return;
    GPUKernel kernel(space, map, module, symbol.getValue());
    build(kernel, arguments...);
  };

  SmallVector<Value> extents = space.buildExtents(b, op.getExtents());
  Value numThreads = b.mul(map.countGroups(b, extents), map.getGroupSize());
  Traversal traversal = getRequiredTraversal(op);
  if (space.findTransposedAxis() && op.getOutputs().size() == 1) {
    addKernel("transposition", buildTranspositionKernel);
    numThreads = countTranspositionThreads(b, space, extents);
  } else if (traversal == Traversal::Dense) {
    addKernel("dense", buildDenseKernel);
  } else if (traversal == Traversal::Edges) {
    addKernel("edges", buildEdgesKernel);
  } else if (traversal == Traversal::Total) {
    addKernel("block", buildBlockKernel);
    addKernel("merge", buildMergeKernel);
  } else {
    addKernel("rows", buildRowsKernel);
    for (unsigned pass : llvm::seq(space.getAnalysis().getNumPasses())) {
      if (pass)
        addKernel("part" + Twine(pass), buildPartKernel, pass);
      addKernel("combine" + Twine(pass), buildCombineKernel, pass);
    }
  }

  auto guards = llvm::map_to_vector(
      op.getBody()->getOps<GuardOp>(), [](GuardOp guard) -> Attribute {
        return NameLoc::get(guard.getMessageAttr(), guard.getLoc());
      });
  ewrt::GpuSweepOp::create(
      b,
      traversal == Traversal::Grouped ? "balanced"
                                      : stringifyTraversal(traversal),
      ew::formatPlace(op.getPlace()), graph, numThreads,
      StateLayout(b, space, extents).bytes, module.getName(),
      b.getArrayAttr(kernels),
      guards.empty() ? nullptr : b.getArrayAttr(guards), getCaptures(op));
}

namespace {
struct ConvertSweepToGPUPass
    : ew::impl::ConvertSweepToGPUPassBase<ConvertSweepToGPUPass> {
  void runOnOperation() override {
    ModuleOp host = getOperation();
    gpu::GPUModuleOp kernels;
    auto lower = [&](GenericOp op, Value graph, const KernelName &name) {
      if (!kernels) {
        OpBuilder builder(&getContext());
        kernels = gpu::GPUModuleOp::create(builder, host.getLoc(), "kernels");
        SymbolTable(host).insert(kernels);
      }
      buildLaunch(op, graph, kernels, name);
    };
    if (failed(lowerSweeps(host, /*onHost=*/false, lower)))
      return signalPassFailure();

    host.walk([](MatmulOp op) {
      IRRewriter(op).replaceOpWithNewOp<ewrt::MatmulOp>(
          op, op.getLeft(), op.getIsLeftTransposed(), op.getRight(),
          op.getIsRightTransposed(), op.getOutput());
    });
  }
};
} // namespace
