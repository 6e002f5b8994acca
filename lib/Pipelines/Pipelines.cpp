//===- Pipelines.cpp - The order of the passes ----------------------------===//

#include "edgewise/Pipelines/Pipelines.h"

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Conversion/Passes.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/EWRT/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::ewrt;
using namespace mlir::sweep;

ArrayRef<StringLiteral> ew::getStageNames() {
  static constexpr StringLiteral kNames[] = {
      "input",   "sweeps", "fused", "placed",      "scheduled",
      "buffers", "loops",  "nvvm",  "llvm-dialect"};
  return kNames;
}

std::optional<Stage> ew::findStage(StringRef name) {
  const StringLiteral *found = llvm::find(getStageNames(), name);
  if (found == getStageNames().end())
    return std::nullopt;
  return static_cast<Stage>(found - getStageNames().begin());
}

static void addCleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  // These two are what makes sweeps share their graphs.
  pm.addPass(createHoistGraphsPass());
  pm.addPass(createCSEPass());
}

void ew::buildAdmission(OpPassManager &pm) {
  pm.addPass(createInlineResourcesPass());
  pm.addPass(createDecomposePass());
  pm.addPass(createVerifyInputPass());
}

static void buildInputStage(OpPassManager &pm, const PipelineConfig &) {
  buildAdmission(pm);
  pm.addPass(createInsertTransformsPass());
  pm.addPass(createVerifyPlacementPass());
  // Without its usual canonicalization, which must wait for the checks.
  pm.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  pm.addPass(createSymbolDCEPass());
}

static void addDerivation(OpPassManager &pm, const Derivation &step,
                          bool fuse) {
  if (const auto *saving = std::get_if<SaveForGradientPassOptions>(&step))
    return pm.addPass(createSaveForGradientPass(*saving));
  if (const auto *batch = std::get_if<BatchSweepsPassOptions>(&step))
    return pm.addPass(createBatchSweepsPass(*batch));
  pm.addPass(createDifferentiateSweepsPass(
      std::get<DifferentiateSweepsPassOptions>(step)));
  pm.addNestedPass<func::FuncOp>(fuse ? createSimplifySweepsPass()
                                      : createCSEPass());
}

static void buildSweepsStage(OpPassManager &pm, const PipelineConfig &config) {
  pm.addPass(createInlineGradientsPass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createConvertToSweepPass());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createCSEPass());
  if (config.fuse) {
    functions.addPass(createSimplifySweepsPass());
    functions.addPass(createMoveLinearMapsPass(
        {/*forGradient=*/!config.derivations.empty()}));
    functions.addPass(createCSEPass());
  }
  functions.addPass(createExpandGradientsPass({/*simplify=*/config.fuse}));
  for (const Derivation &step : config.derivations)
    addDerivation(pm, step, config.fuse);
  addCleanUp(pm);
  if (config.numRanks) {
    pm.addPass(createShardSweepsPass({config.numRanks}));
    addCleanUp(pm);
  }
}

static void buildFusedStage(OpPassManager &pm, const PipelineConfig &config) {
  pm.addNestedPass<func::FuncOp>(createFuseSweepsPass(
      {/*keepApart=*/!config.fuse, config.leastMemory, config.explains}));
  addCleanUp(pm);
}

static void buildPlacedStage(OpPassManager &pm, const PipelineConfig &config) {
  pm.addPass(createAssignDevicesPass(config.placement));
  pm.addPass(createExtractMatmulsPass());
  pm.addPass(createInsertTransformsPass());
  pm.addPass(createVerifyPlacementPass());
  if (config.fuse)
    pm.addNestedPass<func::FuncOp>(createFormTilesPass({config.leastMemory}));
}

static void buildScheduledStage(OpPassManager &pm,
                                const PipelineConfig &config) {
  pm.addPass(createCacheStaticPass());
  pm.addPass(createCSEPass());
  pm.addPass(createScheduleCPUPass(config.vectorUnit));
  pm.addPass(createScheduleCUDAPass());
}

static void buildBuffersStage(OpPassManager &pm, const PipelineConfig &) {
  using namespace bufferization;
  pm.addNestedPass<func::FuncOp>(createPrepareBufferizationPass());
  pm.addPass(createBufferizePass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addNestedPass<func::FuncOp>(createConcatInPlacePass());
  buildBufferDeallocationPipeline(pm);
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addNestedPass<func::FuncOp>(createOptimizeAllocationLivenessPass());
}

static void buildLoopsStage(OpPassManager &pm, const PipelineConfig &) {
  pm.addNestedPass<func::FuncOp>(createAwaitArrivalsPass());
  pm.addPass(createConvertGraphsToRuntimePass());
  pm.addPass(createConvertSweepToLoopsPass());
  pm.addPass(createConvertSweepToGPUPass());
  pm.addPass(createLowerSignaturesPass());
  pm.addPass(createCSEPass());
}

static void buildNVVMStage(OpPassManager &pm, const PipelineConfig &) {
  pm.addPass(createExpandArithmeticPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addNestedPass<gpu::GPUModuleOp>(createConvertKernelsToNVVMPass());
}

static void buildLLVMDialectStage(OpPassManager &pm, const PipelineConfig &) {
  pm.addPass(createCompileKernelsPass());
  pm.addPass(createConvertEWRTToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void ew::buildPipeline(OpPassManager &pm, const PipelineConfig &config) {
  static constexpr std::array kStageBuilders = {
      buildInputStage,  buildSweepsStage,    buildFusedStage,
      buildPlacedStage, buildScheduledStage, buildBuffersStage,
      buildLoopsStage,  buildNVVMStage,      buildLLVMDialectStage};
  for (auto build : ArrayRef(kStageBuilders)
                        .take_front(static_cast<size_t>(config.lastStage) + 1)
                        .drop_front(static_cast<size_t>(config.firstStage)))
    build(pm, config);
}
