// RUN: %mpirun -n 4 edgewise-run %s | sort | FileCheck %s
// Two disjoint groups run side by side, each in its own order.
// CHECK-COUNT-2: [1 0]
// CHECK-COUNT-2: [2 3]

// RUN: not edgewise-run %s 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: the group [1, 0] has rank 1, but the world has 1 rank

// RUN: edgewise-opt %s --verify-roundtrip --canonicalize --cse | FileCheck %s --check-prefix=KEPT
// KEPT: ew.allgather %{{.*}} group [1, 0]
// KEPT-COUNT-2: ew.allgather %{{.*}} group world

!list = tensor<?xindex>
func.func @main() -> !list {
  %c2 = arith.constant 2 : index
  %rank = ew.rank
  %own = tensor.from_elements %rank : tensor<1xindex>
  %is_low = arith.cmpi ult, %rank, %c2 : index
  %all = scf.if %is_low -> !list {
    %0 = ew.allgather %own group [1, 0] : tensor<1xindex> -> !list
    scf.yield %0 : !list
  } else {
    %0 = ew.allgather %own group [2, 3] : tensor<1xindex> -> !list
    scf.yield %0 : !list
  }
  %unused = ew.allgather %own group world : tensor<1xindex> -> !list
  %again = ew.allgather %own group world : tensor<1xindex> -> !list
  return %all : !list
}
