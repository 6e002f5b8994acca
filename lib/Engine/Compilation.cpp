//===- Compilation.cpp - One trip of a program through the compiler -------===//

#include "Compilation.h"

#include "edgewise/Codegen/Backend.h"
#include "edgewise/Codegen/CUDA/PTX.h"
#include "edgewise/Placement/Explain.h"
#include "edgewise/Placement/Machine.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace mlir::ew;
using llvm::Expected;

/// Kernels arrive tiled, unrolled and vectorised, so they need only cleaning up
/// and hoisting. -O3 would spend most of its time looking for the rest.
constexpr StringLiteral kPipeline =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,simplifycfg)";

Expected<Settings> Settings::create(const EwCompileOptions *options,
                                    StringRef machine) {
  EwCompileOptions given = options ? *options : EwCompileOptions{};
  AssignDevicesPassOptions placement = {given.machine ? given.machine
                                                      : machine.str(),
                                        given.device ? given.device : "auto"};
  if (llvm::Error error =
          DeviceChoice::parse(placement.machine, placement.device).takeError())
    return error;
  Expected<CPUTarget> target =
      CPUTarget::create(given.cpu ? given.cpu : "native");
  if (!target)
    return target.takeError();
  return Settings{given, std::move(*target), placement};
}

Expected<OwningOpRef<ModuleOp>> Compilation::lowerTo(Stage stage,
                                                     bool explains) {
  const EwCompileOptions &options = settings.options;
  Expected<OwningOpRef<ModuleOp>> module =
      program.specialize(options.examples, !options.disableSpecialization);
  if (!module)
    return module;
  PipelineConfig config = {.vectorUnit = settings.target.getVectorUnit(),
                           .lastStage = std::min(stage, Stage::Sweeps),
                           .fuse = !options.disableFusion,
                           .placement = settings.placement,
                           .numRanks = options.numRanks,
                           .explains = explains};
  if (llvm::Error error = program.lower(**module, config))
    return error;
  if (stage <= Stage::Sweeps)
    return module;

  // No later stage changes what the function takes and returns.
  signature = program.getSignature(**module);
  for (auto [first, last] : {std::pair(Stage::Fused, Stage::Buffers),
                             {Stage::Loops, Stage::LLVMDialect}}) {
    config.firstStage = first;
    config.lastStage = std::min(stage, last);
    if (llvm::Error error = first <= stage ? program.lower(**module, config)
                                           : llvm::Error::success())
      return error;
  }
  return module;
}

Expected<std::unique_ptr<llvm::Module>> Compilation::lowerToLLVMIR() {
  Expected<OwningOpRef<ModuleOp>> module = lowerTo(Stage::LLVMDialect);
  if (!module)
    return module.takeError();
  std::unique_ptr<llvm::Module> translated;
  if (llvm::Error error = program.diagnose([&] {
        translated = translateModuleToLLVMIR(**module, llvmContext);
        return success(translated != nullptr);
      }))
    return error;
  for (llvm::Function &function : *translated)
    if (!function.isDeclaration())
      function.addFnAttr("tune-cpu", settings.target.getName());
  if (llvm::Error error =
          optimize(*translated, settings.target.getMachine(), kPipeline))
    return error;
  return translated;
}

Expected<SmallString<0>> Compilation::lowerToCode(llvm::CodeGenFileType type) {
  Expected<std::unique_ptr<llvm::Module>> module = lowerToLLVMIR();
  if (!module)
    return module.takeError();
  return generateCode(**module, settings.target.getMachine(), type);
}

Expected<CompiledFunction> Compilation::compile() {
  Expected<SmallString<0>> object =
      lowerToCode(llvm::CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();
  return CompiledFunction{std::move(signature), std::move(*object)};
}

Expected<SmallString<0>> Compilation::lowerToPTX() {
  Expected<OwningOpRef<ModuleOp>> module = lowerTo(Stage::NVVM);
  if (!module)
    return module.takeError();
  auto kernels = (*module)->getOps<gpu::GPUModuleOp>();
  FailureOr<std::string> text = std::string("// No kernel runs on a GPU.\n");
  if (llvm::Error error = program.diagnose([&]() -> LogicalResult {
        return kernels.empty() ? text : text = compileToPTX(*kernels.begin());
      }))
    return error;
  return SmallString<0>(*text);
}

llvm::Error Compilation::checkStage(StringRef stageName) {
  if (findStage(stageName) ||
      llvm::is_contained({"llvm", "asm", "ptx"}, stageName))
    return llvm::Error::success();
  return llvm::createStringError(
      "cannot emit '" + stageName + "'; the stages are " +
      llvm::join(getStageNames(), ", ") + ", llvm, asm, ptx");
}

/// Returns what `print` writes of `value`, unless there is none.
template <typename T, typename Print>
static Expected<SmallString<0>> printToText(Expected<T> value, Print print) {
  if (!value)
    return value.takeError();
  SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  print(**value, stream);
  return text;
}

Expected<SmallString<0>> Compilation::emit(StringRef stageName) {
  if (std::optional<Stage> stage = findStage(stageName))
    return printToText(
        lowerTo(*stage),
        [](ModuleOp module, raw_ostream &stream) { module.print(stream); });
  if (stageName == "ptx")
    return lowerToPTX();
  if (stageName == "asm")
    return lowerToCode(llvm::CodeGenFileType::AssemblyFile);
  return printToText(lowerToLLVMIR(),
                     [](llvm::Module &module, raw_ostream &stream) {
                       module.print(stream, /*AAW=*/nullptr);
                     });
}

Expected<SmallString<0>> Compilation::explain(bool asGraph) {
  Expected<OwningOpRef<ModuleOp>> sweeps = lowerTo(Stage::Sweeps);
  if (!sweeps)
    return sweeps.takeError();
  return printToText(lowerTo(Stage::Placed, /*explains=*/true),
                     [&](ModuleOp placed, raw_ostream &stream) {
                       Explanation explanation(**sweeps, placed);
                       if (asGraph)
                         explanation.printGraph(stream);
                       else
                         explanation.printTable(stream);
                     });
}
