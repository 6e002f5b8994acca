//===- Program.h - A parsed program and its way through MLIR ----*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_PROGRAM_H
#define EDGEWISE_LIB_ENGINE_PROGRAM_H

#include "Signature.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ew {

/// A module whose only public function is its entry. Errors carry MLIR's
/// diagnostics, with the lines of source that they point at.
class Program {
public:
  Program();

  llvm::Error parse(StringRef source, StringRef name, StringRef entryName);

  /// Returns the entry of the parsed module, or of a copy.
  func::FuncOp getEntry(ModuleOp copy = nullptr) {
    return (copy ? copy : *module).lookupSymbol<func::FuncOp>(entry);
  }

  /// Returns a copy of the module, specialised on the feature extents of
  /// `examples` unless that is null.
  llvm::Expected<OwningOpRef<ModuleOp>> specialize(const EwTensor *examples);

  llvm::Error lower(ModuleOp copy, const PipelineConfig &config);

  /// Runs `body`, and returns its diagnostics if it fails.
  llvm::Error diagnose(function_ref<LogicalResult()> body);

private:
  LogicalResult selectEntry();

  llvm::SourceMgr sources;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string entry;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_PROGRAM_H
