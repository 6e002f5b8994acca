//===- NamedPipelines.cpp - The pipelines that are edgewise-opt's flags ---===//

#include "edgewise/Codegen/CPU/Target.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "edgewise/Placement/Machine.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::ew;

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> device{
      *this, "device", llvm::cl::init("cpu"),
      llvm::cl::desc("Where the ops run that are not pinned")};
  Option<std::string> machine{*this, "machine", llvm::cl::init("any"),
                              llvm::cl::desc("The devices that there are")};
  Option<std::string> cpu{
      *this, "cpu", llvm::cl::init("native"),
      llvm::cl::desc("The CPU to compile for, as NAME or TARGET:NAME")};
  Option<std::string> stage{*this, "stage", llvm::cl::init("llvm-dialect"),
                            llvm::cl::desc("The stage to stop at")};
  Option<bool> fuse{*this, "fuse", llvm::cl::init(true),
                    llvm::cl::desc("Whether to fuse sweeps")};
};

struct PlacementOptions : PassPipelineOptions<PlacementOptions> {
  Option<std::string> machine{
      *this, "machine", llvm::cl::init("native"),
      llvm::cl::desc("`native`, `any`, or such as `cores=8,gpus=2`")};
  Option<std::string> device{
      *this, "device", llvm::cl::init("auto"),
      llvm::cl::desc("Where the ops run that are not pinned")};
};

struct ShardOptions : PassPipelineOptions<ShardOptions> {
  Option<unsigned> ranks{*this, "ranks", llvm::cl::init(1),
                         llvm::cl::desc("About how many ranks will run it")};
};

struct GradientOptions : PassPipelineOptions<GradientOptions> {
  Option<std::string> entry{*this, "entry", llvm::cl::init("main"),
                            llvm::cl::desc("The function")};
  ListOption<unsigned> arguments{
      *this, "arguments",
      llvm::cl::desc(
          "The arguments to differentiate by; by default, all floats")};
  Option<bool> withResults{
      *this, "with-results",
      llvm::cl::desc("Return the function's own results before the gradients")};
  ListOption<unsigned> results{
      *this, "results",
      llvm::cl::desc(
          "The results that take a cotangent; by default, all floats")};
};
} // namespace

static llvm::Expected<PipelineConfig>
getConfig(const PipelineOptions &options) {
  AssignDevicesPassOptions placement = {options.machine, options.device};
  if (llvm::Error error =
          DeviceChoice::parse(placement.machine, placement.device).takeError())
    return error;
  llvm::Expected<CPUTarget> target = CPUTarget::create(options.cpu);
  if (!target)
    return target.takeError();
  std::optional<Stage> stage = findStage(options.stage);
  if (!stage)
    return llvm::createStringError("unknown stage '" + options.stage +
                                   "'; expected " +
                                   llvm::join(getStageNames(), ", "));
  return PipelineConfig{target->getVectorUnit(), *stage, options.fuse,
                        /*derivations=*/{}, placement};
}

void ew::registerPipelines() {
  PassPipelineRegistration<>("ew-fuse",
                             "Lowers public IR to sweeps and fuses them",
                             [](OpPassManager &pm) {
                               buildPipeline(pm, {.lastStage = Stage::Fused});
                             });
  PassPipelineRegistration<PlacementOptions>(
      "ew-assign-devices",
      "Fuses public IR into kernels and picks their places",
      [](OpPassManager &pm, const PlacementOptions &options) {
        buildPipeline(pm, {.lastStage = Stage::Fused});
        pm.addPass(createAssignDevicesPass({options.machine, options.device}));
      });
  PassPipelineRegistration<ShardOptions>(
      "ew-shard", "Lowers public IR to the sweeps of one of several ranks",
      [](OpPassManager &pm, const ShardOptions &options) {
        buildPipeline(pm, {.lastStage = Stage::Sweeps,
                           .numRanks = std::max(options.ranks.getValue(), 1U)});
      });
  PassPipelineRegistration<GradientOptions>(
      "ew-differentiate", "Lowers public IR to sweeps and differentiates them",
      [](OpPassManager &pm, const GradientOptions &options) {
        buildPipeline(
            pm, {.lastStage = Stage::Sweeps,
                 .derivations = {sweep::DifferentiateSweepsPassOptions{
                     options.entry, llvm::to_vector(options.arguments),
                     options.withResults, llvm::to_vector(options.results)}}});
      });
  registerPassPipeline(
      "ew-pipeline", "Compiles public IR down to the LLVM dialect",
      [](OpPassManager &pm, StringRef text,
         function_ref<LogicalResult(const Twine &)> fail) {
        PipelineOptions options;
        if (failed(options.parseFromString(text)))
          return failure();
        llvm::Expected<PipelineConfig> config = getConfig(options);
        if (!config)
          return fail(llvm::toString(config.takeError()));
        buildPipeline(pm, *config);
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(PipelineOptions());
      });
}
