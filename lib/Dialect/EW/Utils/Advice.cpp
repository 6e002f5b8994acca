//===- Advice.cpp - What to do about IR that is refused -------------------===//

#include "edgewise/Dialect/EW/Utils/Advice.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

StringRef ew::getAdvice(StringRef name) {
  return llvm::StringSwitch<StringRef>(name.ltrim('!'))
      .Case("tm_tensor.scatter",
            "write the scatter as 'ew.segment_reduce', or run the PyTorch "
            "model itself under edgewise.accelerate")
      .StartsWith("tm_tensor.",
                  "it is torch-mlir's own, so export the model without it, or "
                  "run the PyTorch model itself under edgewise.accelerate")
      .StartsWith("torch.", "export the model from torch-mlir with "
                            "output_type=\"linalg-on-tensors\"")
      .StartsWith("ml_program.",
                  "a program has no state; torch-mlir keeps a seed for "
                  "dropout, so call model.eval() before the export")
      .StartsWith("tosa.",
                  "lower it first, with mlir-opt "
                  "--pass-pipeline='builtin.module(func.func("
                  "tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-"
                  "named,tosa-to-linalg,"
                  "tosa-to-arith{include-apply-rescale},tosa-to-tensor))'")
      .StartsWith("stablehlo.", "lower it first, with stablehlo-opt "
                                "--stablehlo-legalize-to-linalg")
      .Default("docs/semantics.md lists the ops that it can");
}
