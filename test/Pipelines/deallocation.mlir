// RUN: edgewise-opt %s --ew-pipeline=stage=buffers | FileCheck %s

!x = tensor<?x4xf32>
!i = tensor<?xi64>

// A buffer is freed at its last use, before the next is allocated.
// CHECK-LABEL: func @chain(%arg0: memref<?x4xf32>, %arg1: memref<?xi64>)
// CHECK-DAG: %[[A:.*]] = memref.alloc
// CHECK-DAG: sweep.graph from %arg1 {{.*}} : memref<?xi64>
// CHECK: outs(%[[A]] at destination
// CHECK: ins(%[[A]] at source
// CHECK: memref.dealloc %[[A]]
// CHECK: memref.alloc
// CHECK: sweep.generic
func.func @chain(%x: !x, %i: !i) -> tensor<?x4xf64> {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv sum %0, %i, %i : (!x, !i, !i) -> !x
  %2 = ew.send_u_recv sum %1, %i, %i : (!x, !i, !i) -> tensor<?x4xf64>
  return %2 : tensor<?x4xf64>
}
