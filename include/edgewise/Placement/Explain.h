//===- Explain.h - Telling users what was decided, and why ------*- C++ -*-===//

#ifndef EDGEWISE_PLACEMENT_EXPLAIN_H
#define EDGEWISE_PLACEMENT_EXPLAIN_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ew {

/// The kernels and transforms of a program, in order.
struct Explanation {
  /// Both are the same program: as unfused sweeps, and once it is placed.
  Explanation(ModuleOp sweeps, ModuleOp placed);

  void printTable(raw_ostream &stream) const;
  /// Prints a Graphviz graph in which each place is a cluster.
  void printGraph(raw_ostream &stream) const;

  struct Step {
    enum class Kind { Value, Kernel, Transform };

    Kind kind;
    /// Such as `k1`, `t2` or `argument 0`.
    std::string name;
    std::string what;
    /// For a transfer, where it arrives.
    std::string place = {};
    /// A kernel's key, or a transform's bytes.
    std::string detail = {};
    /// The scalar operations of one run of a kernel.
    std::string operations = {};
    /// The kernels that a cast or a relayout is fused into.
    std::string host = {};
    std::string reason = {};
  };
  std::vector<Step> steps;
  /// Pairs of a step and one that reads it.
  std::vector<std::pair<size_t, size_t>> flows;
};

} // namespace mlir::ew

#endif // EDGEWISE_PLACEMENT_EXPLAIN_H
