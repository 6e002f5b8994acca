//===- ModuleWriter.cpp - Writes compiled functions as a library ----------===//

#include "ModuleWriter.h"
#include "JIT.h"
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
        {b.getInt64(kEwrtFormatVersion),
         addString(target.getMachine().getTargetCPU()),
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

static llvm::Expected<SmallString<0>>
compileDescription(ArrayRef<CompiledFunction> functions,
                   const CPUTarget &target) {
  llvm::LLVMContext context;
  llvm::Module module("module", context);
  module.setTargetTriple(target.getMachine().getTargetTriple());
  module.setDataLayout(target.getMachine().createDataLayout());
  Describer(module).describe(functions, target);
  return ew::generateCode(module, target.getMachine(),
                          llvm::CodeGenFileType::ObjectFile);
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
link(ArrayRef<StringRef> objects) {
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("ld");
  if (!linker)
    return llvm::createStringError(
        "a module needs a linker, but there is no 'ld' on the PATH");
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> library =
      ew::runTool(*linker, objects,
                  {"-shared", "-z", "lazy", "-z", "noexecstack",
                   "-Bsymbolic-functions", ew::getRuntimePath()});
  if (!library)
    return llvm::createStringError(*linker +
                                   " failed: " + toString(library.takeError()));
  return library;
}

llvm::Error ew::writeModule(ArrayRef<CompiledFunction> functions,
                            const CPUTarget &target, StringRef path) {
  llvm::Expected<SmallString<0>> description =
      compileDescription(functions, target);
  if (!description)
    return description.takeError();
  SmallVector<StringRef> objects = {*description};
  for (const CompiledFunction &function : functions)
    objects.push_back(function.object);

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> library = link(objects);
  if (!library)
    return library.takeError();
  if (llvm::Error error = writeFile(path, (*library)->getBuffer()))
    return llvm::createStringError("cannot write " +
                                   toString(std::move(error)));
  return llvm::Error::success();
}
