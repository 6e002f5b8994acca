//===- ModuleWriter.cpp - Writes compiled functions as a library ----------===//

#include "ModuleWriter.h"
#include "JIT.h"
#include "Subprocess.h"

#include "edgewise/Codegen/Backend.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ModuleFormat.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using mlir::ew::CompiledFunction;
using mlir::ew::CPUTarget;

static_assert(sizeof(EwFunction) == 6 * 8 && sizeof(EwrtModule) == 5 * 8);

namespace {
/// Builds the constants of an `EwrtModule`, each field of which is one word.
class Describer {
public:
  explicit Describer(Module &module) : module(module), b(module.getContext()) {}

  void describe(ArrayRef<CompiledFunction> functions, const CPUTarget &target) {
    SmallVector<Constant *> words;
    for (const CompiledFunction &function : functions) {
      const EwSignature &signature = function.signature->get();
      FunctionCallee entry =
          module.getOrInsertFunction(mlir::ewrt::getEntrySymbol(signature.name),
                                     b.getVoidTy(), b.getPtrTy());
      words.append(
          {addString(signature.name), b.getInt64(signature.numArguments),
           addParameters({signature.arguments, signature.numArguments}),
           b.getInt64(signature.numResults),
           addParameters({signature.results, signature.numResults}),
           cast<Constant>(entry.getCallee())});
    }
    GlobalVariable *root = add(ConstantStruct::getAnon(
        {b.getInt64(kEwrtFormatVersion),
         addString(target.getMachine().getTargetCPU()),
         addString(join(target.getRequiredFeatures(), " ")),
         b.getInt64(functions.size()), add(ConstantStruct::getAnon(words))}));
    root->setName(kEwrtModuleSymbol);
    root->setLinkage(GlobalValue::ExternalLinkage);
    root->setDSOLocal(false);
  }

private:
  GlobalVariable *add(Constant *value) {
    auto *global =
        new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                           GlobalValue::PrivateLinkage, value);
    global->setAlignment(Align(8));
    return global;
  }
  Constant *addString(StringRef text) {
    return add(ConstantDataArray::getString(b.getContext(), text));
  }
  Constant *addParameters(ArrayRef<EwParameter> parameters) {
    return addString({reinterpret_cast<const char *>(parameters.data()),
                      parameters.size() * sizeof(EwParameter)});
  }

  Module &module;
  IRBuilder<> b;
};
} // namespace

static Expected<SmallString<0>>
compileDescription(ArrayRef<CompiledFunction> functions,
                   const CPUTarget &target) {
  LLVMContext context;
  Module module("module", context);
  module.setTargetTriple(target.getMachine().getTargetTriple());
  module.setDataLayout(target.getMachine().createDataLayout());
  Describer(module).describe(functions, target);
  return mlir::ew::generateCode(module, target.getMachine(),
                                CodeGenFileType::ObjectFile);
}

static Expected<std::unique_ptr<MemoryBuffer>>
link(ArrayRef<StringRef> objects) {
  ErrorOr<std::string> linker = sys::findProgramByName("ld");
  if (!linker)
    return createStringError(
        "a module needs a linker, but there is no 'ld' on the PATH");
  Expected<std::unique_ptr<MemoryBuffer>> library =
      mlir::ew::runTool(*linker, objects,
                        {"-shared", "-z", "lazy", "-z", "noexecstack",
                         "-Bsymbolic-functions", mlir::ew::getRuntimePath()});
  if (!library)
    return createStringError(*linker +
                             " failed: " + toString(library.takeError()));
  return library;
}

Error mlir::ew::writeModule(ArrayRef<CompiledFunction> functions,
                            const CPUTarget &target, StringRef path) {
  Expected<SmallString<0>> description = compileDescription(functions, target);
  if (!description)
    return description.takeError();
  SmallVector<StringRef> objects = {*description};
  for (const CompiledFunction &function : functions)
    objects.push_back(function.object);

  Expected<std::unique_ptr<MemoryBuffer>> library = link(objects);
  if (!library)
    return library.takeError();
  if (Error error = writeFile(path, (*library)->getBuffer()))
    return createStringError("cannot write " + toString(std::move(error)));
  return Error::success();
}
