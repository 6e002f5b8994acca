//===- Machine.h - The devices that a program may use -----------*- C++ -*-===//

#ifndef EDGEWISE_PLACEMENT_MACHINE_H
#define EDGEWISE_PLACEMENT_MACHINE_H

#include "edgewise/Dialect/EW/IR/Encoding.h"
#include "llvm/Support/Error.h"

namespace mlir::ew {

class Machine {
public:
  /// `description` is `native`; `any`, for this CPU with whichever GPUs a
  /// program names; or any of `cores=8,gpus=2,sms=108,calls=100`.
  static llvm::Expected<Machine> parse(StringRef description);

  int64_t getNumCores() const { return numCores; }
  /// Returns over how many calls static work is spread.
  int64_t getNumCalls() const { return numCalls; }

  /// Returns this CPU with one typical GPU, if the machine is the native one
  /// and might have any. That tells whether CUDA is worth starting.
  std::optional<Machine> assumeGPU() const;

  // These start the driver, if the machine is the native one.

  /// Returns the GPUs that can run kernels. If there are others, or the driver
  /// has failed, `fault` says so.
  SmallVector<Place> getUsableGPUs(std::string *fault = nullptr) const;
  /// Fails if `gpu` cannot be started, with cuBLAS if it `multiplies`.
  llvm::Error start(Place gpu, bool multiplies) const;
  int64_t getNumMultiProcessors(Place gpu) const;
  /// Fails, saying what there is, unless the machine has `place`.
  llvm::Error check(Place place) const;

private:
  enum class Kind { Native, Any, Described };

  Kind kind = Kind::Described;
  int64_t numCores = 8;
  int64_t numGPUs = 0;
  int64_t numMultiProcessors = 108;
  int64_t numCalls = 100;
};

/// A machine, and the device of it that a user has asked for.
struct DeviceChoice {
  /// `device` is a place, `cuda` for the GPU of this rank, or `auto` for none.
  static llvm::Expected<DeviceChoice> parse(StringRef machine,
                                            StringRef device);

  Machine machine;
  std::optional<Place> device;
};

} // namespace mlir::ew

#endif // EDGEWISE_PLACEMENT_MACHINE_H
