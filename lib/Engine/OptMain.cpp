//===- OptMain.cpp - The main of edgewise-opt -----------------------------===//

#include "ProgramText.h"
#include "edgewise/Engine/Compiler.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static int fail(const Twine &message) {
  llvm::errs() << message << '\n';
  return EXIT_FAILURE;
}

static int report(llvm::Error error) {
  return error ? fail(llvm::toString(std::move(error))) : EXIT_SUCCESS;
}

/// Hides the flags that LLVM's libraries register just by being linked. They
/// belong to passes and back ends that this tool does not run.
static void hideFlagsOfLLVM() {
  for (auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (!llvm::is_contained({"color", "h", "help", "help-hidden", "help-list",
                             "help-list-hidden", "version"},
                            name))
      option->setHiddenFlag(llvm::cl::ReallyHidden);
}

/// Withdraws the flags of MLIR that cannot work here.
static void withdrawFlagsOfMLIR() {
  auto &options = llvm::cl::getRegisteredOptions();
  // These need MLIR's symbols, which the library does not export.
  for (StringRef name :
       {"load-dialect-plugin", "load-pass-plugin", "mlir-enable-debugger-hook"})
    if (llvm::cl::Option *option = options.lookup(name))
      option->removeArgument();
  // A release of MLIR counts nothing, so their report is empty.
  for (StringRef name :
       {"mlir-pass-statistics", "mlir-pass-statistics-display"})
    if (llvm::cl::Option *option = options.lookup(name))
      option->setHiddenFlag(llvm::cl::ReallyHidden);
}

int ewOptMain(int argc, char **argv) {
  hideFlagsOfLLVM();
  DialectRegistry registry;
  ew::registerDialects(registry);
  ew::registerPasses();
  ew::registerUpstreamPasses(registry);
  static llvm::cl::opt<bool> decodes(ew::kDecodeFlag, llvm::cl::ReallyHidden);
  llvm::cl::SetVersionPrinter([](raw_ostream &stream) {
    stream << "Edgewise " EDGEWISE_VERSION "\n";
    llvm::cl::PrintVersionMessage();
  });
  std::string header = registerCLIOptions("The Edgewise optimizer\n", registry);
  withdrawFlagsOfMLIR();
  auto [inputPath, outputPath] = parseCLIOptions(argc, argv, header);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Upstream's own main would parse the input without measuring it.
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputPath, &problem);
  if (!input)
    return fail(problem);
  if (decodes)
    return report(llvm::writeToOutput(outputPath, [&](raw_ostream &text) {
      return ew::decodeBytecode(*input, registry, text);
    }));

  llvm::InitLLVM initialization(argc, argv);
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> text =
      ew::getProgramText(*input);
  if (!text)
    return report(text.takeError());
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &problem);
  if (!output)
    return fail(problem);
  if (failed(MlirOptMain(output->os(), std::move(*text), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
