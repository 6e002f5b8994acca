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

  llvm::Error parse(StringRef source, StringRef name);
  SmallVector<StringRef> getPublicFunctions();

  /// Makes a function the entry. All that follows needs one.
  llvm::Error select(StringRef entryName);

  /// Returns the entry, or its counterpart in a copy of the module.
  func::FuncOp getEntry(ModuleOp copy = nullptr) {
    return (copy ? copy : *module).lookupSymbol<func::FuncOp>(entry);
  }

  /// Makes the program stand for a gradient of its entry: that of the given
  /// `results` or, if there are none, of all its floats.
  llvm::Error differentiate(ArrayRef<unsigned> arguments, bool withResults,
                            ArrayRef<unsigned> results = {});

  /// Makes the program also return what a gradient by `arguments` should not
  /// compute again, or makes that gradient take it.
  llvm::Error saveForGradient(ArrayRef<unsigned> arguments);

  void setLeastMemory(bool isLeast) { leastMemory = isLeast; }

  /// Returns the signature of the program, or of a copy that is lowered to
  /// sweeps.
  std::unique_ptr<Signature> getSignature(ModuleOp copy = nullptr);

  /// Returns a copy of the module, specialised on the feature extents of
  /// `examples` unless that is null, or with them only recorded.
  llvm::Expected<OwningOpRef<ModuleOp>> specialize(const EwTensor *examples,
                                                   bool fixesFeatures);

  llvm::Error lower(ModuleOp copy, PipelineConfig config);

  /// Runs `body`, and returns its diagnostics if it fails.
  llvm::Error diagnose(function_ref<LogicalResult()> body);

private:
  LogicalResult selectEntry();

  llvm::SourceMgr sources;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string entry;
  std::optional<sweep::DifferentiateSweepsPassOptions> gradient;
  std::optional<sweep::SaveForGradientPassOptions> saving;
  bool leastMemory = false;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_PROGRAM_H
