//===- Compilation.h - A program on its way to code -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_COMPILATION_H
#define EDGEWISE_LIB_ENGINE_COMPILATION_H

#include "Program.h"
#include "edgewise/Codegen/CPU/Target.h"
#include "edgewise/Engine/Compiler.h"
#include "llvm/IR/Module.h"

namespace mlir::ew {

/// What `EwCompileOptions` ask for, checked.
struct Settings {
  /// `options` may be null. `machine` is the default for theirs.
  static llvm::Expected<Settings> create(const EwCompileOptions *options,
                                         StringRef machine = "native");

  EwCompileOptions options;
  CPUTarget target;
  AssignDevicesPassOptions placement;
};

/// Each function starts from the program anew.
class Compilation {
public:
  Compilation(Program &program, const Settings &settings)
      : program(program), settings(settings) {}

  /// Fails unless `emit` knows the stage.
  static llvm::Error checkStage(StringRef stageName);
  llvm::Expected<SmallString<0>> emit(StringRef stageName);
  llvm::Expected<SmallString<0>> explain(bool asGraph);
  llvm::Expected<CompiledFunction> compile();
  llvm::Expected<OwningOpRef<ModuleOp>> lowerTo(Stage stage,
                                                bool explains = false);

private:
  llvm::Expected<std::unique_ptr<llvm::Module>> lowerToLLVMIR();
  llvm::Expected<SmallString<0>> lowerToPTX();
  llvm::Expected<SmallString<0>> lowerToCode(llvm::CodeGenFileType type);

  Program &program;
  const Settings &settings;
  std::unique_ptr<Signature> signature;
  llvm::LLVMContext llvmContext;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_COMPILATION_H
