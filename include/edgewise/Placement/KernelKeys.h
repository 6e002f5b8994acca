//===- KernelKeys.h - What each op can run as -------------------*- C++ -*-===//

#ifndef EDGEWISE_PLACEMENT_KERNELKEYS_H
#define EDGEWISE_PLACEMENT_KERNELKEYS_H

#include "edgewise/Dialect/EW/IR/Encoding.h"

namespace mlir::ew {

/// What computes an op. A change of library needs no transform.
enum class Library { None, Generated, Runtime, CuBLAS, MPI };

StringRef getName(Library library);

/// Where an op may run.
enum class Site {
  /// At any one place, which its operands and results share.
  Anywhere,
  Host,
  /// Wherever its operand is: its result is the same memory.
  WithOperand,
  /// It reads no element, so its operands may be anywhere.
  Nowhere,
  /// Each value has the place that some type declares for it.
  AsDeclared,
};

/// A row of the table of what ops can run as.
struct KernelTraits {
  bool (*matches)(Operation *);
  Site site;
  Library library;
  /// Whether it reads its operands in one layout, or each as it is stored.
  bool hasOneLayout = true;
  /// Whether it reads its data in its result's element type.
  bool computesInResultType = false;
};

const KernelTraits &getTraits(Operation *op);

/// The form in which a kernel runs.
struct KernelKey {
  /// Null if the op has no tensor result.
  Type elementType;
  std::optional<Layout> layout;
  Place place;
  Library library;
};

/// Returns the key of an op whose site is one place.
KernelKey getKey(Operation *op);

/// Returns the type in which an op with `key` reads `operand`, of `type`.
Type getRequiredType(OpOperand &operand, Type type, const KernelKey &key);

/// Returns the place that the program ties `op` to: that of its result, of its
/// `ew.place`, of a transform that it reads, or of the signature of the private
/// function that it is in.
std::optional<Place> getPinnedPlace(Operation *op);

/// Returns whether `value` has no elements worth moving: it is made anew at
/// each place, and in each layout, that needs it.
bool isMadeAnew(Value value);

} // namespace mlir::ew

#endif // EDGEWISE_PLACEMENT_KERNELKEYS_H
