//===- Target.h - The CPU that code is compiled for -------------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_CPU_TARGET_H
#define EDGEWISE_CODEGEN_CPU_TARGET_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::ew {

/// Registers the back end of this machine with LLVM, once.
void initializeNativeTarget();

class CPUTarget {
public:
  /// `cpu` is one of LLVM's names, such as `znver4` or `x86-64-v3`, or `native`
  /// for this machine's.
  static llvm::Expected<CPUTarget> create(llvm::StringRef cpu);

  llvm::TargetMachine &getMachine() const { return *machine; }

  /// Returns the width of the widest vector registers.
  unsigned getVectorBits() const;

  /// Returns those of `EWRT_CPU_FEATURES` that the code may use.
  llvm::SmallVector<llvm::StringRef> getRequiredFeatures() const;

  /// Fails, naming the missing features, unless this machine can run the code.
  llvm::Error checkHostSupport() const;

private:
  explicit CPUTarget(llvm::TargetMachine *machine) : machine(machine) {}

  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_CPU_TARGET_H
