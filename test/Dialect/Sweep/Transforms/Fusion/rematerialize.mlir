// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>
!x = tensor<?x8xf32>

// A per-edge value is computed again in each sweep that reads it.
// CHECK-LABEL: func @two_readers
// CHECK-NOT:     at edge
// CHECK:         math.tanh
// CHECK:         sweep.reduce addf
// CHECK-NOT:     at edge
// CHECK:         math.tanh
// CHECK:         sweep.reduce addf
func.func @two_readers(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %rows = ew.send_uv sub %x, %x, %src, %dst : (!x, !x, !i, !i) -> !x
  %messages = math.tanh %rows : !x
  %in = ew.segment_reduce sum %messages, %dst : (!x, !i) -> !x
  // expected-remark @+1 {{apart from a sibling: they reduce to different ends of the edges}}
  %out = ew.segment_reduce sum %messages, %src : (!x, !i) -> !x
  return %in, %out : !x, !x
}

// A reshape of per-edge values moves to the nodes, where it is only a view.
// CHECK-LABEL: func @reshape
// CHECK:         %[[VIEW:.*]] = sweep.reshape %arg0{{.*}} to tensor<?x2x4xf32>
// CHECK:         ins(%[[VIEW]] at source
// CHECK-NOT:     sweep.generic
func.func @reshape(%x: !x, %src: !i, %dst: !i, %edges: index) -> tensor<?x2x4xf32> {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%edges, 2, 4] : !x into tensor<?x2x4xf32>
  %2 = ew.segment_reduce sum %1, %dst : (tensor<?x2x4xf32>, !i) -> tensor<?x2x4xf32>
  return %2 : tensor<?x2x4xf32>
}

// The gather is gone, but its indices must still be checked against %y.
// CHECK-LABEL: func @bounds
// CHECK:         sweep.check
// CHECK:         sweep.generic
// CHECK-NOT:     sweep.generic
func.func @bounds(%x: !x, %y: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.gather %y, %dst : (!x, !i) -> !x
  %1 = ew.send_ue_recv add sum %x, %0, %src, %dst : (!x, !x, !i, !i) -> !x
  return %1 : !x
}

// CHECK-LABEL: func @dense_chain
// CHECK:         sweep.generic
// CHECK:           math.exp
// CHECK-NEXT:      math.tanh
// CHECK-NOT:     sweep.generic
func.func @dense_chain(%x: !x) -> !x {
  %0 = math.exp %x : !x
  %1 = math.tanh %0 : !x
  return %1 : !x
}

// CHECK-LABEL: func @not_work_on_nodes
// CHECK:         %[[NODES:.*]] = sweep.generic extents
// CHECK:           math.exp
// CHECK:         ins(%[[NODES]] at source
func.func @not_work_on_nodes(%x: !x, %src: !i, %dst: !i) -> !x {
  // expected-remark @+1 {{stored: it would be computed again for each edge of its node}}
  %0 = math.exp %x : !x
  %1 = ew.send_u_recv sum %0, %src, %dst : (!x, !i, !i) -> !x
  return %1 : !x
}

// CHECK-LABEL: func @not_dense_with_two_readers
// CHECK:         math.exp
// CHECK-NOT:     math.exp
func.func @not_dense_with_two_readers(%x: !x) -> (!x, !x) {
  // expected-remark @+1 {{stored: several kernels read it, and each would compute it}}
  %0 = math.exp %x : !x
  %1 = math.tanh %0 : !x
  %2 = math.sqrt %0 : !x
  return %1, %2 : !x, !x
}

// The sum needs each element for each of its 8 terms.
// CHECK-LABEL: func @not_dense_under_two_folds
// CHECK:         math.exp
// CHECK:         sweep.generic
// CHECK:           sweep.fold
func.func @not_dense_under_two_folds(%x: !x, %w: tensor<8x8xf32>, %zeros: !v) -> !v {
  // expected-remark @+1 {{stored: its reader would compute it again in each of several loops}}
  %0 = math.exp %x : !x
  %1 = linalg.generic {
      indexing_maps = [affine_map<(n, j, k) -> (n, k)>, affine_map<(n, j, k) -> (j, k)>,
                       affine_map<(n, j, k) -> (n)>],
      iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%0, %w : !x, tensor<8x8xf32>) outs(%zeros : !v) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.maximumf %a, %b : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> !v
  return %1 : !v
}
