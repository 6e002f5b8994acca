//===- Compiler.cpp - C API of the Edgewise compiler ----------------------===//

#include "edgewise/Engine/Compiler.h"

#include "CacheEntry.h"
#include "Compilation.h"
#include "JIT.h"
#include "ModuleWriter.h"

#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "edgewise/Runtime/ABI.h"
#include "llvm/ADT/StringSet.h"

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

static EwStatus write(Expected<SmallString<0>> text, EwWriter writer,
                      void *context) {
  if (!text)
    return report(EW_INVALID_PROGRAM, text.takeError());
  writer(text->data(), text->size(), context);
  return EW_OK;
}

EwStatus ewListEntries(const char *source, size_t size, const char *name,
                       EwWriter writer, void *context) {
  Program program;
  if (llvm::Error error = program.parse({source, size}, name))
    return report(EW_INVALID_PROGRAM, std::move(error));
  for (StringRef entry : program.getPublicFunctions())
    writer(entry.data(), entry.size(), context);
  return EW_OK;
}

EwStatus ewProgramCreate(const char *source, size_t size, const char *name,
                         const char *entry, EwProgram **program) {
  auto created = std::make_unique<EwProgram>();
  if (llvm::Error error = created->program.parse({source, size}, name))
    return report(EW_INVALID_PROGRAM, std::move(error));
  if (llvm::Error error = created->program.select(entry))
    return report(EW_INVALID_PROGRAM, std::move(error));
  created->signature = created->program.getSignature();
  *program = created.release();
  return EW_OK;
}

/// Brings the signature up to date, unless a change has failed with `error`.
static EwStatus finishChange(EwProgram *program, llvm::Error error) {
  if (!error)
    program->signature = program->program.getSignature();
  return report(EW_INVALID_PROGRAM, std::move(error));
}

EwStatus ewProgramRename(EwProgram *program, const char *name) {
  if (llvm::Error error = program->program.rename(name))
    return report(EW_INVALID_ARGUMENT, std::move(error));
  return finishChange(program, llvm::Error::success());
}

EwStatus ewProgramDifferentiate(EwProgram *program, const uint32_t *arguments,
                                size_t numArguments, bool withResults) {
  return finishChange(program, program->program.differentiate(
                                   {arguments, numArguments}, withResults));
}

EwStatus ewProgramDifferentiateResults(EwProgram *program,
                                       const uint32_t *arguments,
                                       size_t numArguments,
                                       const uint32_t *results,
                                       size_t numResults) {
  if (numResults == 0)
    return ewrtSetError(EW_INVALID_ARGUMENT,
                        "a gradient is of one result or more");
  return finishChange(program,
                      program->program.differentiate({arguments, numArguments},
                                                     /*withResults=*/false,
                                                     {results, numResults}));
}

EwStatus ewProgramBatch(EwProgram *program, const uint32_t *arguments,
                        size_t numArguments, int64_t size) {
  return finishChange(program,
                      program->program.batch({arguments, numArguments}, size));
}

EwStatus ewProgramSaveForGradient(EwProgram *program, const uint32_t *arguments,
                                  size_t numArguments) {
  return report(EW_INVALID_PROGRAM,
                program->program.saveForGradient({arguments, numArguments}));
}

EwStatus ewProgramSetMemory(EwProgram *program, const char *policy) {
  StringRef name = policy;
  if (name != "balanced" && name != "least")
    return report(EW_INVALID_ARGUMENT,
                  llvm::createStringError("the memory is '" + name +
                                          "', but must be balanced or least"));
  program->program.setLeastMemory(name == "least");
  return EW_OK;
}

EwStatus ewProgramFindReachedArguments(EwProgram *program, uint32_t result,
                                       bool *isReached) {
  Expected<BitVector> reached = program->program.findReachedArguments(result);
  if (!reached)
    return report(EW_INVALID_ARGUMENT, reached.takeError());
  for (unsigned number : llvm::seq(reached->size()))
    isReached[number] = (*reached)[number];
  return EW_OK;
}

/// Lowers a copy of the program to sweeps, and passes that to `use`.
static EwStatus lowerToSweeps(EwProgram *program,
                              const EwCompileOptions *options,
                              function_ref<void(OwningOpRef<ModuleOp>)> use) {
  Expected<Settings> settings = Settings::create(options);
  if (!settings)
    return report(EW_INVALID_ARGUMENT, settings.takeError());
  Expected<OwningOpRef<ModuleOp>> sweeps =
      Compilation(program->program, *settings).lowerTo(Stage::Sweeps);
  if (sweeps)
    use(std::move(*sweeps));
  return report(EW_INVALID_PROGRAM, sweeps.takeError());
}

EwStatus ewProgramFindReadArguments(EwProgram *program,
                                    const EwCompileOptions *options,
                                    bool *isRead) {
  return lowerToSweeps(program, options, [&](OwningOpRef<ModuleOp> sweeps) {
    func::FuncOp entry = program->program.getEntry(*sweeps);
    for (size_t number : llvm::seq(program->signature->get().numArguments))
      isRead[number] = sweep::areElementsRead(entry.getArgument(number));
  });
}

EwStatus ewProgramResolve(EwProgram *program, const EwCompileOptions *options) {
  return lowerToSweeps(program, options, [&](OwningOpRef<ModuleOp> sweeps) {
    program->program.resolve(std::move(sweeps));
    program->signature = program->program.getSignature();
  });
}

const EwSignature *ewProgramGetSignature(const EwProgram *program) {
  return &program->signature->get();
}

void ewProgramTakeWarnings(EwProgram *program, EwWriter writer, void *context) {
  for (const std::string &warning : program->program.takeWarnings())
    writer(warning.data(), warning.size(), context);
}

void ewProgramDestroy(EwProgram *program) { delete program; }

EwStatus ewProgramEmit(EwProgram *program, const EwCompileOptions *options,
                       const char *stage, EwWriter writer, void *context) {
  if (llvm::Error error = Compilation::checkStage(stage))
    return report(EW_INVALID_ARGUMENT, std::move(error));
  auto emit = [&](StringRef machine) {
    Expected<Settings> settings = Settings::create(options, machine);
    if (!settings)
      return report(EW_INVALID_ARGUMENT, settings.takeError());
    if (llvm::is_contained({"nvvm", "ptx"}, StringRef(stage)) &&
        StringRef(settings->placement.device).equals_insensitive("auto"))
      settings->placement.device = "cuda:0";
    return write(Compilation(program->program, *settings).emit(stage), writer,
                 context);
  };
  // Code for a GPU can be read where there is none. A driver says that only
  // once it is started, which is left to the programs that need it.
  bool hadDriver = ewGetDriverState() != EW_DRIVER_ABSENT;
  EwStatus status = hadDriver ? emit("native") : EW_NO_DEVICE;
  return status != EW_OK && ewGetDriverState() == EW_DRIVER_ABSENT ? emit("any")
                                                                   : status;
}

EwStatus ewProgramExplain(EwProgram *program, const EwCompileOptions *options,
                          const char *format, EwWriter writer, void *context) {
  StringRef name = format;
  if (name != "table" && name != "dot")
    return report(EW_INVALID_ARGUMENT,
                  llvm::createStringError("cannot explain as '" + name +
                                          "'; the formats are table and dot"));
  Expected<Settings> settings = Settings::create(options);
  if (!settings)
    return report(EW_INVALID_ARGUMENT, settings.takeError());
  return write(Compilation(program->program, *settings).explain(name == "dot"),
               writer, context);
}

/// Compiles for this machine, and passes the function to `use`.
static EwStatus compile(EwProgram *program, const EwCompileOptions *options,
                        function_ref<EwStatus(CompiledFunction)> use) {
  Expected<Settings> settings = Settings::create(options);
  if (llvm::Error error =
          settings ? settings->target.checkHostSupport() : settings.takeError())
    return report(EW_INVALID_ARGUMENT, std::move(error));
  Expected<CompiledFunction> function =
      Compilation(program->program, *settings).compile();
  return function ? use(std::move(*function))
                  : report(EW_INVALID_PROGRAM, function.takeError());
}

static EwStatus load(CompiledFunction function, EwExecutable **executable) {
  auto created = std::make_unique<EwExecutable>();
  created->signature = std::move(function.signature);
  const EwSignature &signature = created->signature->get();
  Expected<void *> entry = created->object.load(
      function.object, ewrt::getEntrySymbol(signature.name));
  if (!entry)
    return report(EW_SYSTEM_ERROR, entry.takeError());
  created->function = {signature,
                       reinterpret_cast<decltype(EwFunction::entry)>(*entry)};
  *executable = created.release();
  return EW_OK;
}

EwStatus ewProgramCompile(EwProgram *program, const EwCompileOptions *options,
                          EwExecutable **executable) {
  return compile(program, options, [&](CompiledFunction function) {
    return load(std::move(function), executable);
  });
}

const char *ewGetImageKey() { return getImageKey().c_str(); }

EwStatus ewProgramWriteImage(EwProgram *program,
                             const EwCompileOptions *options, EwWriter writer,
                             void *context) {
  return compile(program, options, [&](CompiledFunction function) {
    std::string image = writeImage(function);
    writer(image.data(), image.size(), context);
    return EW_OK;
  });
}

EwStatus ewImageLoad(const char *image, size_t size,
                     EwExecutable **executable) {
  Expected<CompiledFunction> function = readImage({image, size});
  return function ? load(std::move(*function), executable)
                  : report(EW_INVALID_ARGUMENT, function.takeError());
}

const EwFunction *ewExecutableGetFunction(const EwExecutable *executable) {
  return &executable->function;
}

void ewExecutableDestroy(EwExecutable *executable) { delete executable; }

EwStatus ewProgramsWriteModule(EwProgram *const *programs, size_t numPrograms,
                               const EwCompileOptions *options,
                               const char *path) {
  Expected<Settings> settings = Settings::create(options, /*machine=*/"any");
  if (!settings)
    return report(EW_INVALID_ARGUMENT, settings.takeError());
  auto entries =
      llvm::map_range(ArrayRef(programs, numPrograms), [](EwProgram *own) {
        return std::pair(own->program.getWrittenEntry(),
                         own->program.getEntry().getNumArguments());
      });
  if (settings->options.examples && !llvm::all_equal(entries))
    return ewrtSetError(EW_INVALID_ARGUMENT,
                        "example inputs need a single entry");

  SmallVector<CompiledFunction> functions;
  llvm::StringSet<> names;
  for (EwProgram *program : ArrayRef(programs, numPrograms)) {
    if (StringRef name = program->signature->get().name;
        !names.insert(name).second)
      return report(
          EW_INVALID_ARGUMENT,
          llvm::createStringError("the entry @" + name + " is given twice"));
    Expected<CompiledFunction> function =
        Compilation(program->program, *settings).compile();
    if (!function)
      return report(EW_INVALID_PROGRAM, function.takeError());
    functions.push_back(std::move(*function));
  }
  return report(EW_SYSTEM_ERROR,
                writeModule(functions, settings->target, path));
}
