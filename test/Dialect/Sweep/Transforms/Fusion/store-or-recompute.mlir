// RUN: edgewise-opt %s --convert-to-sweep --canonicalize --cse --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<1000xi64>
!narrow = tensor<?x4xf32>
!wide = tensor<?x32xf32>
!narrow_edges = tensor<1000x4xf32>
!wide_edges = tensor<1000x32xf32>

// A small matmul on edges costs about as much as loading its result.
// CHECK-LABEL: func @small_matmul
// CHECK:         sweep.generic
// CHECK:           sweep.fold addf
// CHECK:           sweep.reduce addf
// CHECK-NOT:     sweep.generic
func.func @small_matmul(%x: !narrow, %w: tensor<4x4xf32>, %src: !i, %dst: !i) -> !narrow {
  %zeros = arith.constant dense<0.0> : !narrow_edges
  %0 = ew.send_uv sub %x, %x, %src, %dst : (!narrow, !narrow, !i, !i) -> !narrow_edges
  %1 = linalg.matmul ins(%0, %w : !narrow_edges, tensor<4x4xf32>) outs(%zeros : !narrow_edges) -> !narrow_edges
  %2 = ew.segment_reduce sum %1, %dst : (!narrow_edges, !i) -> !narrow
  return %2 : !narrow
}

// CHECK-LABEL: func @not_one_matmul_in_another
// CHECK:         sweep.fold addf
// CHECK:         sweep.generic
// CHECK:           sweep.fold addf
// CHECK:           sweep.reduce addf
func.func @not_one_matmul_in_another(%e: !narrow_edges, %x: !narrow, %w: tensor<4x4xf32>, %src: !i, %dst: !i) -> !narrow {
  %zeros = arith.constant dense<0.0> : !narrow_edges
  %0 = ew.send_uv sub %x, %x, %src, %dst : (!narrow, !narrow, !i, !i) -> !narrow_edges
  // expected-remark @+1 {{stored: a matmul needs it in memory}}
  %1 = linalg.matmul ins(%0, %w : !narrow_edges, tensor<4x4xf32>) outs(%zeros : !narrow_edges) -> !narrow_edges
  %2 = linalg.matmul ins(%1, %w : !narrow_edges, tensor<4x4xf32>) outs(%zeros : !narrow_edges) -> !narrow_edges
  %3 = ew.segment_reduce sum %2, %dst : (!narrow_edges, !i) -> !narrow
  return %3 : !narrow
}

// CHECK-LABEL: func @not_a_large_matmul
// CHECK:         %[[FACTOR:.*]] = sweep.generic
// CHECK:           arith.subf
// CHECK:         %[[PRODUCT:.*]] = sweep.generic extents
// CHECK-NEXT:      ins(%[[FACTOR]] at uniform
// CHECK:         ins(%[[PRODUCT]] at edge
func.func @not_a_large_matmul(%x: !wide, %w: tensor<32x32xf32>, %src: !i, %dst: !i) -> !wide {
  %zeros = arith.constant dense<0.0> : !wide_edges
  // expected-remark @+1 {{stored: it is a factor of a matmul, which reads each element many times}}
  %0 = ew.send_uv sub %x, %x, %src, %dst : (!wide, !wide, !i, !i) -> !wide_edges
  // expected-remark @+1 {{stored: it is the result of a matmul, and its reader gathers or reduces}}
  %1 = linalg.matmul ins(%0, %w : !wide_edges, tensor<32x32xf32>) outs(%zeros : !wide_edges) -> !wide_edges
  %2 = ew.segment_reduce sum %1, %dst : (!wide_edges, !i) -> !wide
  return %2 : !wide
}

// Each of the 64 tiles of the reader would compute the weight again.
// CHECK-LABEL: func @not_past_the_budget
// CHECK:         %[[WEIGHTS:.*]] = sweep.generic
// CHECK:           sweep.fold addf
// CHECK:         %[[WEIGHTS]] at edge
// CHECK-NOT:     sweep.fold
!keys = tensor<?x2048xf32>
!products = tensor<1000x2048xf32>
!values = tensor<?x4096xf32>
func.func @not_past_the_budget(%k: !keys, %v: !values, %src: !i, %dst: !i) -> !values {
  %zeros = arith.constant dense<0.0> : tensor<1000xf32>
  %0 = ew.send_uv mul %k, %k, %src, %dst : (!keys, !keys, !i, !i) -> !products
  // expected-remark @+1 {{stored: recomputing it would more than quadruple the arithmetic}}
  %1 = linalg.reduce {arith.addf} ins(%0 : !products) outs(%zeros : tensor<1000xf32>) dimensions = [1]
  %2 = ew.send_ue_recv mul sum %v, %1, %src, %dst : (!values, tensor<1000xf32>, !i, !i) -> !values
  return %2 : !values
}

// The product is stored anyway, and both sums would compute its `tanh`.
// CHECK-LABEL: func @not_what_follows_a_matmul
// CHECK-COUNT-1: math.tanh
// CHECK-NOT:     math.tanh
func.func @not_what_follows_a_matmul(%e: !wide_edges, %w: tensor<32x32xf32>, %src: !i, %dst: !i) -> (!wide, !wide) {
  %zeros = arith.constant dense<0.0> : !wide_edges
  %0 = linalg.matmul ins(%e, %w : !wide_edges, tensor<32x32xf32>) outs(%zeros : !wide_edges) -> !wide_edges
  // expected-remark @+1 {{stored: it is the result of a matmul}}
  %1 = math.tanh %0 : !wide_edges
  %2 = ew.segment_reduce sum %1, %dst : (!wide_edges, !i) -> !wide
  %3 = ew.segment_reduce sum %1, %src : (!wide_edges, !i) -> !wide
  return %2, %3 : !wide, !wide
}
