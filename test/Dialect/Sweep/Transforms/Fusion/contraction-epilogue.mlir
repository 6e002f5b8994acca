// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<?xi64>
!x = tensor<100x32xf32>
!w = tensor<32x32xf32>

// CHECK-LABEL: func @activation
// CHECK:         sweep.generic
// CHECK:           sweep.fold addf
// CHECK:           math.tanh
// CHECK-NOT:     sweep.generic
func.func @activation(%x: !x, %w: !w, %bias: !x) -> !x {
  %z = linalg.matmul ins(%x, %w : !x, !w) outs(%bias : !x) -> !x
  %h = math.tanh %z : !x
  return %h : !x
}

// CHECK-LABEL: func @two_matmuls_and_their_sum
// CHECK:         sweep.generic
// CHECK-COUNT-2:   sweep.fold addf
// CHECK-NOT:     sweep.generic
func.func @two_matmuls_and_their_sum(%x: !x, %y: !x, %w: !w, %bias: !x) -> !x {
  %0 = linalg.matmul ins(%x, %w : !x, !w) outs(%bias : !x) -> !x
  %1 = linalg.matmul ins(%y, %w : !x, !w) outs(%bias : !x) -> !x
  %2 = arith.addf %0, %1 : !x
  return %2 : !x
}

// CHECK-LABEL: func @not_with_two_readers
// CHECK:         sweep.fold
// CHECK-NOT:     sweep.fold
func.func @not_with_two_readers(%x: !x, %w: !w, %bias: !x) -> (!x, !x) {
  // expected-remark @+1 {{stored: it is the result of a matmul, and is read more than once}}
  %z = linalg.matmul ins(%x, %w : !x, !w) outs(%bias : !x) -> !x
  %0 = math.tanh %z : !x
  %1 = math.exp %z : !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: func @not_into_a_gather
// CHECK:         %[[Z:.*]] = sweep.generic extents
// CHECK:         ins(%[[Z]] at source
func.func @not_into_a_gather(%x: !x, %w: !w, %bias: !x, %src: !i, %dst: !i) -> !x {
  // expected-remark @+1 {{stored: it is the result of a matmul, and its reader gathers or reduces}}
  %z = linalg.matmul ins(%x, %w : !x, !w) outs(%bias : !x) -> !x
  %0 = ew.send_u_recv sum %z, %src, %dst : (!x, !i, !i) -> !x
  return %0 : !x
}
