//===- OptMain.cpp - The main of edgewise-opt -----------------------------===//

#include "TextLimits.h"
#include "edgewise/Engine/Compiler.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static int fail(const Twine &message) {
  llvm::errs() << message << '\n';
  return EXIT_FAILURE;
}

int ewOptMain(int argc, char **argv) {
  DialectRegistry registry;
  ew::registerDialects(registry);
  ew::registerPasses();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "The Edgewise optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Upstream's own main would parse the text without measuring it.
  llvm::InitLLVM initialization(argc, argv);
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputPath, &problem);
  if (!input)
    return fail(problem);
  if (llvm::Error error = ew::checkTextLimits(*input))
    return fail(llvm::toString(std::move(error)));
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &problem);
  if (!output)
    return fail(problem);
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
