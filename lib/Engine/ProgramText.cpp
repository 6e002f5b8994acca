//===- ProgramText.cpp - A file as text that is safe to parse -------------===//

#include "ProgramText.h"
#include "JIT.h"
#include "Subprocess.h"
#include "TextLimits.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Path.h"

#include <sys/resource.h>

using namespace mlir;
using llvm::Expected;
using llvm::MemoryBuffer;

constexpr rlim_t kMiB = 1 << 20;

/// Has edgewise-opt, which is installed with the libraries, do the decoding.
static Expected<std::unique_ptr<MemoryBuffer>>
decodeInChild(StringRef bytecode) {
  std::string tool = (llvm::sys::path::parent_path(ew::getRuntimePath()) +
                      "/../bin/edgewise-opt")
                         .str();
  return ew::runTool(tool, bytecode, StringRef(("--" + ew::kDecodeFlag).str()));
}

Expected<std::unique_ptr<MemoryBuffer>>
ew::getProgramText(llvm::MemoryBufferRef file) {
  StringRef name = file.getBufferIdentifier(), bytes = file.getBuffer();
  std::unique_ptr<MemoryBuffer> text;
  if (isBytecode(file)) {
    Expected<std::unique_ptr<MemoryBuffer>> decoded = decodeInChild(bytes);
    if (!decoded)
      return llvm::createStringError(
          name +
          ": error: cannot read the bytecode; it may be damaged, too new, "
          "or past the limits of size and nesting: " +
          llvm::toString(decoded.takeError()));
    text = MemoryBuffer::getMemBufferCopy((*decoded)->getBuffer(),
                                          name + " (as text)");
  } else {
    // Editors on Windows may start a file with a byte-order mark.
    bytes.consume_front("\xEF\xBB\xBF");
    text = MemoryBuffer::getMemBufferCopy(bytes, name);
  }
  if (llvm::Error error = checkTextLimits(*text))
    return error;
  return text;
}

/// Only ever lowers a limit. Past that of time comes a signal that names it.
static void cap(int resource, rlim_t most) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

llvm::Error ew::decodeBytecode(llvm::MemoryBufferRef bytecode,
                               const DialectRegistry &registry,
                               raw_ostream &text) {
  rlim_t size = bytecode.getBufferSize();
  cap(RLIMIT_CORE, 0);
  cap(RLIMIT_CPU, 2 + size / kMiB);
  cap(RLIMIT_FSIZE, 1024 * kMiB + 2 * size);
  // AddressSanitizer reserves terabytes.
  if (!LLVM_ADDRESS_SANITIZER_BUILD)
    cap(RLIMIT_DATA, 512 * kMiB + 32 * size);

  // Whoever parses the text judges the program.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  FallbackAsmResourceMap resources;
  ParserConfig config(&context, /*verifyAfterParse=*/false, &resources);
  std::string problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (problem.empty())
      problem = diagnostic.str();
  });
  Block block;
  if (failed(readBytecodeFile(bytecode, &block, config)))
    return llvm::createStringError(problem);
  if (!llvm::hasSingleElement(block))
    return llvm::createStringError("it must have one op at its top level");

  OwningOpRef<Operation *> top = &block.front();
  (*top)->remove();
  AsmState state(*top, OpPrintingFlags().printGenericOpForm().enableDebugInfo(),
                 /*locationMap=*/nullptr, &resources);
  (*top)->print(text, state);
  return llvm::Error::success();
}
