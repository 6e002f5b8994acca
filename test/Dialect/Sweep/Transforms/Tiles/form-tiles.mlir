// RUN: edgewise-opt %s --ew-fuse --sweep-form-tiles | FileCheck %s
// RUN: edgewise-opt %s --ew-fuse --sweep-form-tiles=least-memory \
// RUN:   | FileCheck %s --check-prefix=LEAST

!i = tensor<1000xi64>
!x = tensor<100x32xf32>
!e = tensor<1000x32xf32>
!w = tensor<32x32xf32>

// CHECK-LABEL: func @gather_multiply_reduce
// CHECK:         sweep.tiled %{{.*}} size 768 -> tensor<100x32xf32> {
// CHECK-NEXT:    ^bb0(%[[TILE:.*]]: !sweep.graph, %[[COUNT:.*]]: index):
// CHECK:           %[[ROWS:.*]] = sweep.generic %[[TILE]]
// CHECK:             outs(%{{.*}} at slot
// CHECK:           %[[PRODUCT:.*]] = sweep.generic extents(%[[COUNT]],
// CHECK-NEXT:        ins(%[[ROWS]] at uniform
// CHECK:           sweep.generic %[[TILE]]
// CHECK-NEXT:        ins(%[[PRODUCT]] at slot
// CHECK:             sweep.reduce maximumf
// CHECK:           sweep.tiled_yield
func.func @gather_multiply_reduce(%x: !x, %w: !w, %src: !i, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  %2 = ew.segment_reduce max %1, %dst out_size %n : (!e, !i) -> !x
  return %2 : !x
}

// A tile has whole rows of one end alone, so the product is stored for the other.
// CHECK-LABEL: func @not_both_ends
// CHECK:         %[[TILED:.*]]:2 = sweep.tiled
// CHECK:           sweep.tiled_yield
// CHECK:         ins(%[[TILED]]#0 at edge
// LEAST-LABEL: func @not_both_ends
// LEAST-COUNT-2: sweep.tiled %{{.*}} -> tensor<100x32xf32> {
func.func @not_both_ends(%x: !x, %w: !w, %src: !i, %dst: !i) -> (!x, !x) {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  %2 = ew.segment_reduce max %1, %dst out_size %n : (!e, !i) -> !x
  %3 = ew.segment_reduce max %1, %src out_size %n : (!e, !i) -> !x
  return %2, %3 : !x, !x
}

// The second matmul needs the maxima of other tiles. It computes its factor
// again, rather than have that stored.
// CHECK-LABEL: func @not_across_layers
// CHECK:         %[[FIRST:.*]] = sweep.tiled
// CHECK:           math.sin
// CHECK:         sweep.tiled
// CHECK-DAG:       math.sin
// CHECK-DAG:       %[[FIRST]] at source
func.func @not_across_layers(%x: !x, %w: !w, %v: !w, %src: !i, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv sub %x, %x, %src, %dst : (!x, !x, !i, !i) -> !e
  %basis = math.sin %0 : !e
  %1 = linalg.matmul ins(%basis, %w : !e, !w) outs(%zeros : !e) -> !e
  %2 = ew.segment_reduce max %1, %dst out_size %n : (!e, !i) -> !x
  %3 = linalg.matmul ins(%basis, %v : !e, !w) outs(%zeros : !e) -> !e
  %4 = ew.send_ue_recv mul sum %2, %3, %src, %dst : (!x, !e, !i, !i) -> !x
  return %4 : !x
}

// CHECK-LABEL: func @not_without_a_local
// CHECK-NOT:     sweep.tiled
func.func @not_without_a_local(%x: !x, %e: !e, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_ue_recv mul sum %x, %e, %src, %dst : (!x, !e, !i, !i) -> !x
  return %0 : !x
}
