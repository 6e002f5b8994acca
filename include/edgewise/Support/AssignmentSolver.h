//===- AssignmentSolver.h - The cheapest label for each node ----*- C++ -*-===//

#ifndef EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H
#define EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace mlir::ew {

/// Each node gets one label, such as a device, at a cost. A net is a set of
/// nodes, such as a value's producer and readers, which costs something for
/// each label that occurs in it, however often.
class Labeling {
public:
  explicit Labeling(unsigned numLabels) : numLabels(numLabels) {}

  /// `costs` has one for each label. Returns the node's number.
  unsigned addNode(llvm::ArrayRef<double> costs);
  unsigned addFixedNode(unsigned label);
  void addNet(llvm::ArrayRef<unsigned> members, llvm::ArrayRef<double> costs);

  /// Returns each node's label. The total is the least possible if there are
  /// two labels; with more, no set of nodes can take one label and lower it.
  std::vector<unsigned> solve() const;

  double getCost(unsigned node, unsigned label) const {
    return nodes[node].costs[label];
  }
  /// Returns the cost of the nets that hold `node`, if it alone had `label`.
  double getNetCost(llvm::ArrayRef<unsigned> labels, unsigned node,
                    unsigned label) const;

private:
  struct Node {
    llvm::SmallVector<double, 4> costs;
    llvm::SmallVector<unsigned> nets;
  };
  struct Net {
    llvm::SmallVector<unsigned> members;
    llvm::SmallVector<double, 4> costs;
  };

  double getCost(const Net &net,
                 llvm::function_ref<unsigned(unsigned)> getLabel) const;
  double getTotal(llvm::ArrayRef<unsigned> labels) const;
  std::vector<unsigned> expand(llvm::ArrayRef<unsigned> labels,
                               unsigned label) const;

  unsigned numLabels;
  std::vector<Node> nodes;
  std::vector<Net> nets;
};

} // namespace mlir::ew

#endif // EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H
