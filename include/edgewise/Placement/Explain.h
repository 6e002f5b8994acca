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
    std::string fusedInto = {};
    std::string reason = {};
  };
  /// A tensor that one kernel stores for others.
  struct Temporary {
    size_t kernel;
    std::string bytes;
    std::string reason;
    SetVector<size_t> readers = {};
  };
  /// Two kernels over the same edges.
  struct Siblings {
    size_t first;
    size_t second;
    std::string reason;
  };

  std::vector<Step> steps;
  std::vector<Temporary> temporaries;
  std::vector<Siblings> siblings;
  /// Pairs of a step and one that reads it.
  std::vector<std::pair<size_t, size_t>> flows;
};

} // namespace mlir::ew

#endif // EDGEWISE_PLACEMENT_EXPLAIN_H
