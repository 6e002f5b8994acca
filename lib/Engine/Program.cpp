//===- Program.cpp - A parsed program and its way through MLIR ------------===//

#include "Program.h"
#include "ForeignDialects.h"
#include "ProgramText.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Transforms/Passes.h"
#include "edgewise/Dialect/Sweep/Transforms/Autodiff.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ew;

static DialectRegistry getRegistry() {
  DialectRegistry registry;
  registerDialects(registry);
  return registry;
}

Program::Program() : context(getRegistry(), MLIRContext::Threading::DISABLED) {
  context.printOpOnDiagnostic(false);
}

llvm::Error Program::diagnose(function_ref<LogicalResult()> body) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  SourceMgrDiagnosticHandler handler(sources, &context, stream);
  ScopedDiagnosticHandler keepWarnings(&context, [&](Diagnostic &diagnostic) {
    bool isWarning = diagnostic.getSeverity() == DiagnosticSeverity::Warning;
    if (isWarning)
      warnings.insert(diagnostic.str());
    return success(isWarning);
  });
  if (succeeded(body()))
    return llvm::Error::success();
  return llvm::createStringError(StringRef(text).rtrim());
}

llvm::Error Program::parse(StringRef source, StringRef name) {
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> text =
      getProgramText({source, name});
  if (!text)
    return text.takeError();
  sources.AddNewSourceBuffer(std::move(*text), SMLoc());

  return diagnose([&]() -> LogicalResult {
    ScopedDiagnosticHandler advise(&context, [&](Diagnostic &diagnostic) {
      adviseOnForeignDialect(diagnostic, sources);
      return failure();
    });
    module = parseSourceFile<ModuleOp>(sources, &context);
    return success(static_cast<bool>(module));
  });
}

SmallVector<StringRef> Program::getPublicFunctions() {
  SmallVector<StringRef> names;
  for (auto function : module->getOps<func::FuncOp>())
    if (function.isPublic())
      names.push_back(function.getName());
  return names;
}

llvm::Error Program::select(StringRef entryName) {
  entry = writtenEntry = entryName;
  return diagnose([&] { return selectEntry(); });
}

/// Drops what the entry does not need, and checks the rest.
LogicalResult Program::selectEntry() {
  func::FuncOp function = getEntry();
  if (!function) {
    if (Operation *lowered = module->lookupSymbol(entry))
      return lowered->emitError()
             << "@" << entry << " is an op of the kind " << lowered->getName()
             << ", but must be a func.func; lowered IR cannot be run again";
    auto names = llvm::map_to_vector(
        module->getOps<func::FuncOp>(),
        [](func::FuncOp other) { return ("@" + other.getName()).str(); });
    return emitError(module->getLoc())
           << "there is no function @" << entry << "; the program has "
           << (names.empty() ? "none" : llvm::join(names, ", "));
  }
  for (auto other : module->getOps<func::FuncOp>())
    other.setPrivate();
  function.setPublic();
  // A named module would otherwise keep its symbols for others to use.
  module->removeSymNameAttr();

  PassManager pm(&context);
  pm.enableVerifier(false);
  pm.addPass(createSymbolDCEPass());
  buildAdmission(pm);
  return pm.run(*module);
}

/// Returns `example` as `--ew-specialize` takes it.
static std::string describe(const EwTensor &example) {
  if (example.rank == 0 && example.data && example.place == kHost) {
    if (example.dtype == EW_I64)
      return "=" + std::to_string(*static_cast<int64_t *>(example.data));
    if (example.dtype == EW_I32)
      return "=" + std::to_string(*static_cast<int32_t *>(example.data));
  }
  auto extents =
      llvm::map_range(ArrayRef(example.shape).take_front(example.rank),
                      [](int64_t extent) { return std::to_string(extent); });
  return example.rank ? llvm::join(extents, "x") : "scalar";
}

llvm::Expected<OwningOpRef<ModuleOp>>
Program::specialize(const EwTensor *examples, bool fixesFeatures) {
  OwningOpRef<ModuleOp> copy = module->clone();
  if (!examples)
    return copy;

  SpecializePassOptions options;
  options.entry = entry;
  options.fixesFeatures = fixesFeatures;
  options.shapes = llvm::map_to_vector(
      ArrayRef(examples, getEntry().getNumArguments()), describe);
  PassManager pm(&context);
  pm.addPass(createSpecializePass(options));
  if (llvm::Error error = diagnose([&] { return pm.run(*copy); }))
    return error;
  return copy;
}

llvm::Error Program::rename(StringRef name) {
  if (!derivations.empty())
    return llvm::createStringError("a program is renamed before it is derived");
  if (name.empty() || (name != entry && module->lookupSymbol(name)))
    return llvm::createStringError(
        "cannot rename @" + entry + " to '" + name +
        "', which is empty or names a function that it calls");
  getEntry().setName(name);
  entry = name;
  derived = nullptr;
  return llvm::Error::success();
}

template <typename Step>
llvm::Error Program::derive(Step step,
                            FailureOr<FunctionType> (*getType)(func::FuncOp,
                                                               const Step &)) {
  if (step.arguments.empty())
    return llvm::createStringError(
        "a program is differentiated or batched by one argument or more");
  func::FuncOp function = getDescription();
  FailureOr<FunctionType> type;
  if (llvm::Error error =
          diagnose([&] { return type = getType(function, step); }))
    return error;

  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);
  attributes.resize(type->getNumInputs(), DictionaryAttr::get(&context));
  OwningOpRef<ModuleOp> next = ModuleOp::create(module->getLoc());
  next->push_back(func::FuncOp::create(function.getLoc(), entry, *type,
                                       ArrayRef<NamedAttribute>(), attributes));
  derived = std::move(next);
  derivations.push_back(std::move(step));
  return llvm::Error::success();
}

llvm::Error Program::differentiate(ArrayRef<unsigned> arguments,
                                   bool withResults,
                                   ArrayRef<unsigned> results) {
  return derive({entry, llvm::to_vector(arguments), withResults,
                 llvm::to_vector(results)},
                sweep::getGradientType);
}

llvm::Error Program::batch(ArrayRef<unsigned> arguments, int64_t size) {
  return derive({entry, llvm::to_vector(arguments), size},
                sweep::getBatchedType);
}

llvm::Error Program::saveForGradient(ArrayRef<unsigned> arguments) {
  if (arguments.empty() ||
      (!derivations.empty() &&
       std::holds_alternative<sweep::SaveForGradientPassOptions>(
           derivations.back())))
    return llvm::createStringError(
        "a program saves once for each gradient, by one argument or more");
  if (llvm::Error error = diagnose([&] {
        return sweep::getGradientType(getDescription(),
                                      {entry, llvm::to_vector(arguments)});
      }))
    return error;
  derivations.push_back(
      sweep::SaveForGradientPassOptions{entry, llvm::to_vector(arguments)});
  return llvm::Error::success();
}

void Program::resolve(OwningOpRef<ModuleOp> sweeps) {
  derived = std::move(sweeps);
}

llvm::Expected<BitVector> Program::findReachedArguments(unsigned result) {
  bool isResolved = derived && !getDescription().isExternal();
  func::FuncOp function = isResolved ? getDescription() : getEntry();
  if (result >= function.getNumResults())
    return llvm::createStringError(
        "there is no result " + Twine(result) + ": @" + entry + " has " +
        Twine(function.getNumResults()) + ", counted from 0");
  // A framework's own second derivative of ReLU is 0, and not none.
  return sweep::findReachedArguments(function, result,
                                     /*followsIntegers=*/isResolved);
}

std::unique_ptr<Signature> Program::getSignature(ModuleOp copy) {
  func::FuncOp function = copy ? getEntry(copy) : getDescription();
  auto signature =
      std::make_unique<Signature>(function, getDeclaredType(function));
  // Only a caller that has chosen the results knows of this role.
  if (copy && llvm::any_of(derivations, [](const Derivation &step) {
        const auto *gradient =
            std::get_if<sweep::DifferentiateSweepsPassOptions>(&step);
        return gradient && !gradient->seededResults.empty();
      }))
    for (BlockArgument argument : function.getArguments())
      if (!sweep::areElementsRead(argument))
        signature->markShapeOnly(argument.getArgNumber());
  return signature;
}

llvm::Error Program::lower(ModuleOp copy, PipelineConfig config) {
  if (config.numRanks && !llvm::all_of(derivations, [](const Derivation &step) {
        return std::holds_alternative<sweep::DifferentiateSweepsPassOptions>(
            step);
      }))
    return llvm::createStringError("a program that is batched, or saves for "
                                   "its gradient, cannot be sharded");
  config.derivations = derivations;
  config.leastMemory = leastMemory;
  PassManager pm(&context);
#ifdef NDEBUG
  // Kernels are most of the IR, and only the compiler has written them.
  pm.enableVerifier(config.firstStage < Stage::Loops);
#endif
  buildPipeline(pm, config);
  return diagnose([&] { return pm.run(copy); });
}
