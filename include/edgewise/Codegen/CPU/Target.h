//===- Target.h - The CPU that code is compiled for -------------*- C++ -*-===//

#ifndef EDGEWISE_CODEGEN_CPU_TARGET_H
#define EDGEWISE_CODEGEN_CPU_TARGET_H

#include "edgewise/Codegen/Passes.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace edgewise {
struct Architecture;
} // namespace edgewise

namespace mlir::ew {

/// Registers the back end of this machine with LLVM, once.
void initializeNativeTarget();

class CPUTarget {
public:
  /// `cpu` is one of LLVM's names, such as `znver4`, or `native` for this
  /// machine's. For another architecture, its name or triple and a colon come
  /// first, and the CPU may be left out: `aarch64:neoverse-n1` or `aarch64:`.
  static llvm::Expected<CPUTarget> create(llvm::StringRef cpu);

  llvm::TargetMachine &getMachine() const { return *machine; }

  /// Returns LLVM's name for the CPU that the code is tuned for.
  llvm::StringRef getName() const { return name; }

  bool hasHostArchitecture() const;

  /// Describes its widest vector registers.
  ScheduleCPUPassOptions getVectorUnit() const;

  /// Returns those of its architecture's extensions that the code may use.
  llvm::SmallVector<llvm::StringRef> getRequiredFeatures() const;

  /// Fails, naming what is missing, unless this machine can run the code.
  llvm::Error checkHostSupport() const;

private:
  CPUTarget(const edgewise::Architecture &architecture, llvm::StringRef name,
            llvm::TargetMachine *machine)
      : architecture(&architecture), name(name), machine(machine) {}

  const edgewise::Architecture *architecture;
  std::string name;
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace mlir::ew

#endif // EDGEWISE_CODEGEN_CPU_TARGET_H
