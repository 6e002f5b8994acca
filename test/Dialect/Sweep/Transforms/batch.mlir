// RUN: edgewise-opt %s --convert-to-sweep --sweep-batch="arguments=0 size=3" --canonicalize | FileCheck %s
// RUN: not edgewise-opt %s --convert-to-sweep --sweep-batch="arguments=2 size=3" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=INDICES

!x = tensor<?x8xf32>
!i = tensor<?xi64>

// The members share the graph, and the weights that do not vary.
// CHECK-LABEL: func @main(%arg0: tensor<?x3x8xf32>, %arg1: tensor<?xf32>, {{.*}}) -> tensor<?x3x8xf32>
// CHECK:         ins(%arg0 at source (d0, d1) -> (d0, d1)
// CHECK:         %arg1 at uniform (d0, d1, d2) -> (d0)
// CHECK:         outs(%{{.*}} at destination (d0, d1) -> (d0, d1) : tensor<?x3x8xf32>)
// INDICES: error: cannot batch this: indices
func.func @main(%x: !x, %w: tensor<?xf32>, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_ue_recv mul sum %x, %w, %src, %dst : (!x, tensor<?xf32>, !i, !i) -> !x
  return %0 : !x
}
