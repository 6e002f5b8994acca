//===- AssignmentSolver.h - The cheapest choice for each node ----*- C++
//-*-===//

#ifndef EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H
#define EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace mlir::ew {

/// Each node gets one choice, such as a device, at a cost. A net is a set of
/// nodes, such as a value's producer and readers, which costs something for
/// each choice that occurs in it, however often.
class AssignmentSolver {
public:
  explicit AssignmentSolver(unsigned numChoices) : numChoices(numChoices) {}

  /// `costs` has one for each choice. Returns the node's number.
  unsigned addNode(llvm::ArrayRef<double> costs);
  unsigned addFixedNode(unsigned choice);
  void addNet(llvm::ArrayRef<unsigned> members, llvm::ArrayRef<double> costs);

  /// Returns each node's choice. The total is the least possible if there are
  /// two choices; with more, no set of nodes can take one choice and lower it.
  std::vector<unsigned> solve() const;

  double getCost(unsigned node, unsigned choice) const {
    return nodes[node].costs[choice];
  }
  /// Returns the cost of the nets that hold `node`, if it alone had `choice`.
  double getNetCost(llvm::ArrayRef<unsigned> choices, unsigned node,
                    unsigned choice) const;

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
                 llvm::function_ref<unsigned(unsigned)> getChoice) const;
  double getTotal(llvm::ArrayRef<unsigned> choices) const;
  std::vector<unsigned> expand(llvm::ArrayRef<unsigned> choices,
                               unsigned choice) const;

  unsigned numChoices;
  std::vector<Node> nodes;
  std::vector<Net> nets;
};

} // namespace mlir::ew

#endif // EDGEWISE_SUPPORT_ASSIGNMENTSOLVER_H
