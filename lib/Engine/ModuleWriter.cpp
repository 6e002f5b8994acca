//===- ModuleWriter.cpp - Writes compiled functions as a library ----------===//

#include "ModuleWriter.h"
#include "Subprocess.h"

#include "edgewise/Codegen/Backend.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ModuleFormat.h"

#include "mlir/Support/LLVM.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using mlir::ew::CompiledFunction;
using mlir::ew::CPUTarget;

static_assert(sizeof(EwFunction) == 6 * 8 && sizeof(EwrtModule) == 5 * 8);

namespace {
/// Builds the constants of an `EwrtModule`, each field of which is one word.
class Describer {
public:
  explicit Describer(llvm::Module &module)
      : module(module), b(module.getContext()) {}

  void describe(ArrayRef<CompiledFunction> functions, const CPUTarget &target) {
    SmallVector<llvm::Constant *> words;
    for (const CompiledFunction &function : functions) {
      const EwSignature &signature = function.signature->get();
      llvm::FunctionCallee entry =
          module.getOrInsertFunction(mlir::ewrt::getEntrySymbol(signature.name),
                                     b.getVoidTy(), b.getPtrTy());
      words.append(
          {addString(signature.name), b.getInt64(signature.numArguments),
           addParameters({signature.arguments, signature.numArguments}),
           b.getInt64(signature.numResults),
           addParameters({signature.results, signature.numResults}),
           cast<llvm::Constant>(entry.getCallee())});
    }
    llvm::GlobalVariable *root = add(llvm::ConstantStruct::getAnon(
        {b.getInt64(kEwrtFormatVersion), addString(target.getName()),
         addString(llvm::join(target.getRequiredFeatures(), " ")),
         b.getInt64(functions.size()),
         add(llvm::ConstantStruct::getAnon(words))}));
    root->setName(kEwrtModuleSymbol);
    root->setLinkage(llvm::GlobalValue::ExternalLinkage);
    root->setDSOLocal(false);
  }

private:
  llvm::GlobalVariable *add(llvm::Constant *value) {
    auto *global =
        new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true,
                                 llvm::GlobalValue::PrivateLinkage, value);
    global->setAlignment(llvm::Align(8));
    return global;
  }
  llvm::Constant *addString(StringRef text) {
    return add(llvm::ConstantDataArray::getString(b.getContext(), text));
  }
  llvm::Constant *addParameters(ArrayRef<EwParameter> parameters) {
    return addString({reinterpret_cast<const char *>(parameters.data()),
                      parameters.size() * sizeof(EwParameter)});
  }

  llvm::Module &module;
  llvm::IRBuilder<> b;
};
} // namespace

/// Compiles what `fill` puts into a new module.
static llvm::Expected<SmallString<0>>
compileObject(const CPUTarget &target,
              function_ref<void(llvm::Module &)> fill) {
  llvm::LLVMContext context;
  llvm::Module module("module", context);
  module.setTargetTriple(target.getMachine().getTargetTriple());
  module.setDataLayout(target.getMachine().createDataLayout());
  fill(module);
  return ew::generateCode(module, target.getMachine(),
                          llvm::CodeGenFileType::ObjectFile);
}

static llvm::Expected<std::string> findLinker(const CPUTarget &target) {
  SmallVector<std::string> names = {"ld"};
  if (!target.hasHostArchitecture())
    names = {
        (target.getMachine().getTargetTriple().getArchName() + "-linux-gnu-ld")
            .str(),
        "ld.lld", "ld.lld-" + std::to_string(LLVM_VERSION_MAJOR)};
  for (StringRef name : names)
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return *path;
  return llvm::createStringError("a module needs a linker, but there is no '" +
                                 llvm::join(names, "' or '") + "' on the PATH");
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
link(SmallVector<StringRef> inputs, const CPUTarget &target) {
  llvm::Expected<std::string> linker = findLinker(target);
  if (!linker)
    return linker.takeError();
  auto runLinker = [&](ArrayRef<StringRef> inputs, ArrayRef<StringRef> flags)
      -> llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> {
    auto library = ew::runTool(*linker, inputs, flags);
    if (!library)
      return llvm::createStringError(
          *linker + " failed: " + toString(library.takeError()));
    return library;
  };

  // The target's runtime need not be on this machine. An empty library of its
  // name makes the module depend on it all the same.
  llvm::Expected<SmallString<0>> nothing =
      compileObject(target, [](llvm::Module &) {});
  if (!nothing)
    return nothing.takeError();
  auto runtime =
      runLinker({*nothing}, {"-shared", "-soname", kEwrtLibraryName});
  if (!runtime)
    return runtime;
  inputs.push_back((*runtime)->getBuffer());
  return runLinker(inputs, {"-shared", "-z", "lazy", "-z", "noexecstack",
                            "-Bsymbolic-functions"});
}

llvm::Error ew::writeModule(ArrayRef<CompiledFunction> functions,
                            const CPUTarget &target, StringRef path) {
  llvm::Expected<SmallString<0>> description =
      compileObject(target, [&](llvm::Module &module) {
        Describer(module).describe(functions, target);
      });
  if (!description)
    return description.takeError();
  SmallVector<StringRef> objects = {*description};
  for (const CompiledFunction &function : functions)
    objects.push_back(function.object);

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> library =
      link(objects, target);
  if (!library)
    return library.takeError();
  if (llvm::Error error = writeFile(path, (*library)->getBuffer()))
    return llvm::createStringError("cannot write " +
                                   toString(std::move(error)));
  return llvm::Error::success();
}
