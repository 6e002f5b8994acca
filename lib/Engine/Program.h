//===- Program.h - A parsed program and its way through MLIR ----*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_PROGRAM_H
#define EDGEWISE_LIB_ENGINE_PROGRAM_H

#include "Signature.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/SourceMgr.h"

#include <set>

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

  llvm::Error rename(StringRef name);
  /// Returns the name that the entry has in the source.
  StringRef getWrittenEntry() const { return writtenEntry; }

  /// Makes the program stand for a gradient of what it has stood for: that of
  /// the given `results` or, if there are none, of all its floats.
  llvm::Error differentiate(ArrayRef<unsigned> arguments, bool withResults,
                            ArrayRef<unsigned> results = {});

  /// Makes the program also return what a gradient by `arguments` should not
  /// compute again, or makes that gradient take it.
  llvm::Error saveForGradient(ArrayRef<unsigned> arguments);

  llvm::Error batch(ArrayRef<unsigned> arguments, int64_t size);

  /// Takes `sweeps`, a copy that is lowered to those, as the description of the
  /// program until the next step. Only then are its saved tensors known.
  void resolve(OwningOpRef<ModuleOp> sweeps);

  /// Returns the arguments that a gradient can reach from `result`, of the
  /// resolved program or else of the entry.
  llvm::Expected<BitVector> findReachedArguments(unsigned result);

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

  /// Returns the warnings among those since it was last asked.
  SmallVector<std::string> takeWarnings() { return warnings.takeVector(); }

private:
  LogicalResult selectEntry();
  /// Returns a function with the type that the program has now.
  func::FuncOp getDescription() {
    return derived ? getEntry(*derived) : getEntry();
  }
  /// Appends `step`, unless `getType` reports why it has no type.
  template <typename Step>
  llvm::Error derive(Step step,
                     FailureOr<FunctionType> (*getType)(func::FuncOp,
                                                        const Step &));

  llvm::SourceMgr sources;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string entry, writtenEntry;
  SmallVector<Derivation, 0> derivations;
  /// Holds the entry after those: resolved, or as a declaration.
  OwningOpRef<ModuleOp> derived;
  bool leastMemory = false;
  SetVector<std::string, SmallVector<std::string>, std::set<std::string>>
      warnings;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_PROGRAM_H
