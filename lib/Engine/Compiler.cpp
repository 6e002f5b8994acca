//===- Compiler.cpp - C API of the Edgewise compiler ----------------------===//

#include "edgewise/Engine/Compiler.h"

#include "Backend.h"
#include "JIT.h"
#include "Program.h"
#include "edgewise/Codegen/CPU/Target.h"
#include "edgewise/Dialect/EWRT/EWRT.h"
#include "edgewise/Runtime/ABI.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace mlir::ew;
using llvm::Expected;

struct EwProgram {
  Program program;
  std::unique_ptr<Signature> signature;
};

struct EwExecutable {
  std::unique_ptr<Signature> signature;
  LoadedObject object;
  EwFunction function;
};

/// Returns `status`, with the message of `error` as the last error, or EW_OK
/// if there is no error.
static EwStatus report(EwStatus status, llvm::Error error) {
  if (!error)
    return EW_OK;
  return ewrtSetError(status, llvm::toString(std::move(error)).c_str());
}

static Expected<CPUTarget> getTarget(const EwCompileOptions &options) {
  if (llvm::Error error = checkDevice(options.device ? options.device : "auto"))
    return error;
  return CPUTarget::create(options.cpu ? options.cpu : "native");
}

namespace {
/// One trip of a program through the compiler.
class Compilation {
public:
  Compilation(Program &program, const CPUTarget &target, bool fuse)
      : program(program), target(target), fuse(fuse) {}

  llvm::Error specialize(const EwTensor *examples) {
    return program.specialize(examples).moveInto(module);
  }

  llvm::Error lowerTo(Stage stage) {
    return program.lower(*module, {target.getVectorBits(), stage, fuse});
  }

  llvm::Error lowerToLLVMIR() {
    if (llvm::Error error = lowerTo(Stage::LLVMDialect))
      return error;
    if (llvm::Error error = program.diagnose([&] {
          llvmModule = translateModuleToLLVMIR(*module, llvmContext);
          return success(llvmModule != nullptr);
        }))
      return error;
    return optimize(*llvmModule, target.getMachine());
  }

  Expected<SmallString<0>> lowerToCode(llvm::CodeGenFileType type) {
    if (llvm::Error error = lowerToLLVMIR())
      return error;
    return generateCode(*llvmModule, target.getMachine(), type);
  }

  /// Returns the program as text, at a stage that `checkStage` accepts.
  Expected<SmallString<0>> emit(StringRef stageName) {
    if (stageName == "asm")
      return lowerToCode(llvm::CodeGenFileType::AssemblyFile);
    std::optional<Stage> stage = findStage(stageName);
    if (llvm::Error error = stage ? lowerTo(*stage) : lowerToLLVMIR())
      return error;
    SmallString<0> text;
    llvm::raw_svector_ostream stream(text);
    if (stage)
      module->print(stream);
    else
      llvmModule->print(stream, /*AAW=*/nullptr);
    return text;
  }

  std::unique_ptr<Signature> getSignature() {
    return program.getSignature(*module);
  }

private:
  Program &program;
  const CPUTarget &target;
  bool fuse;
  OwningOpRef<ModuleOp> module;
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> llvmModule;
};
} // namespace

static llvm::Error checkStage(StringRef stage) {
  if (findStage(stage) || stage == "llvm" || stage == "asm")
    return llvm::Error::success();
  return llvm::createStringError(
      "cannot emit '" + stage + "'" +
      (stage == "ptx" ? ": this release has no CUDA back end" : "") +
      "; the stages are " + llvm::join(getStageNames(), ", ") + ", llvm, asm");
}

EwStatus ewProgramCreate(const char *source, size_t size, const char *name,
                         const char *entry, EwProgram **program) {
  auto created = std::make_unique<EwProgram>();
  if (llvm::Error error = created->program.parse({source, size}, name, entry))
    return report(EW_INVALID_PROGRAM, std::move(error));
  created->signature = created->program.getSignature();
  *program = created.release();
  return EW_OK;
}

EwStatus ewProgramDifferentiate(EwProgram *program, const uint32_t *arguments,
                                size_t numArguments, bool withResults) {
  if (llvm::Error error = program->program.differentiate(
          {arguments, numArguments}, withResults))
    return report(EW_INVALID_PROGRAM, std::move(error));
  program->signature = program->program.getSignature();
  return EW_OK;
}

const EwSignature *ewProgramGetSignature(const EwProgram *program) {
  return &program->signature->get();
}

void ewProgramDestroy(EwProgram *program) { delete program; }

EwStatus ewProgramEmit(EwProgram *program, const EwCompileOptions *options,
                       const char *stage, EwWriter writer, void *context) {
  EwCompileOptions given = options ? *options : EwCompileOptions{};
  if (llvm::Error error = checkStage(stage))
    return report(EW_INVALID_ARGUMENT, std::move(error));
  Expected<CPUTarget> target = getTarget(given);
  if (!target)
    return report(EW_INVALID_ARGUMENT, target.takeError());

  Compilation compilation(program->program, *target, !given.disableFusion);
  if (llvm::Error error = compilation.specialize(given.examples))
    return report(EW_INVALID_PROGRAM, std::move(error));
  Expected<SmallString<0>> text = compilation.emit(stage);
  if (!text)
    return report(EW_INVALID_PROGRAM, text.takeError());
  writer(text->data(), text->size(), context);
  return EW_OK;
}

EwStatus ewProgramCompile(EwProgram *program, const EwCompileOptions *options,
                          EwExecutable **executable) {
  EwCompileOptions given = options ? *options : EwCompileOptions{};
  Expected<CPUTarget> target = getTarget(given);
  if (llvm::Error error =
          target ? target->checkHostSupport() : target.takeError())
    return report(EW_INVALID_ARGUMENT, std::move(error));

  Compilation compilation(program->program, *target, !given.disableFusion);
  if (llvm::Error error = compilation.specialize(given.examples))
    return report(EW_INVALID_PROGRAM, std::move(error));
  auto created = std::make_unique<EwExecutable>();
  created->signature = compilation.getSignature();
  const EwSignature &signature = created->signature->get();
  Expected<SmallString<0>> object =
      compilation.lowerToCode(llvm::CodeGenFileType::ObjectFile);
  if (!object)
    return report(EW_INVALID_PROGRAM, object.takeError());

  Expected<void *> entry =
      created->object.load(*object, ewrt::getEntrySymbol(signature.name));
  if (!entry)
    return report(EW_SYSTEM_ERROR, entry.takeError());
  created->function = {signature,
                       reinterpret_cast<decltype(EwFunction::entry)>(*entry)};
  *executable = created.release();
  return EW_OK;
}

const EwFunction *ewExecutableGetFunction(const EwExecutable *executable) {
  return &executable->function;
}

void ewExecutableDestroy(EwExecutable *executable) { delete executable; }
