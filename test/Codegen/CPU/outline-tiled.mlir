// RUN: edgewise-opt %s --ew-pipeline="stage=loops cpu=x86-64-v3" | FileCheck %s

!i = tensor<1000xi64>
!x = tensor<100x32xf32>
!e = tensor<1000x32xf32>
!w = tensor<32x32xf32>

// Three locals of 128 bytes take the room of two, and two matmuls share a kernel.
// CHECK-LABEL: func @ew.main
// CHECK:         ewrt.sweep_tiles %{{.*}} cut "rows" scratch_bytes 256 state_bytes 0 @tiles
// CHECK-LABEL: func private @tiles
// CHECK:         memref.view
// CHECK:         ewrt.sweep_edges %[[TILE:.*]] in_tile width %{{.*}} @sweep0_edges
// CHECK-COUNT-2: ewrt.sweep_edges %[[TILE]] in_tile width %{{.*}} @sweep1_dense
// CHECK:         ewrt.sweep_rows %[[TILE]] in_tile
func.func @main(%x: !x, %w: !w, %v: !w, %src: !i, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  %2 = linalg.matmul ins(%1, %v : !e, !w) outs(%zeros : !e) -> !e
  %3 = ew.segment_reduce max %2, %dst out_size %n : (!e, !i) -> !x
  return %3 : !x
}
