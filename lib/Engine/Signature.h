//===- Signature.h - A function's type, for the C API -----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_ENGINE_SIGNATURE_H
#define EDGEWISE_LIB_ENGINE_SIGNATURE_H

#include "edgewise/Runtime/Runtime.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ew {

/// Owns what an `EwSignature` points to.
class Signature {
public:
  /// `function` must have passed `--ew-verify-input`. `type` is its own, or
  /// that of its gradient.
  Signature(func::FuncOp function, FunctionType type);
  Signature(StringRef name, std::vector<EwParameter> arguments,
            std::vector<EwParameter> results);
  Signature(const Signature &) = delete;
  Signature &operator=(const Signature &) = delete;

  const EwSignature &get() const { return signature; }

  /// Gives an argument that has no other role `EW_SHAPE_ONLY`.
  void markShapeOnly(unsigned number) {
    if (EwParameter &own = arguments[number];
        own.role == EW_VALUE && own.split == EW_WHOLE)
      own.role = EW_SHAPE_ONLY;
  }

private:
  std::string name;
  std::vector<EwParameter> arguments;
  std::vector<EwParameter> results;
  EwSignature signature;
};

struct CompiledFunction {
  std::unique_ptr<Signature> signature;
  SmallString<0> object;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_SIGNATURE_H
