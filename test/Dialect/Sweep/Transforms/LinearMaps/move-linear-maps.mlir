// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-move-linear-maps --canonicalize \
// RUN:   | FileCheck %s
// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-move-linear-maps=for-gradient \
// RUN:   | FileCheck %s --check-prefix=GRADIENT

!i = tensor<1000xi64>
!x = tensor<100x32xf32>
!e = tensor<1000x32xf32>
!w = tensor<32x32xf32>

// CHECK-LABEL: func @hoist
// CHECK-SAME:    (%[[X:[^:]*]]: tensor<100x32xf32>,
// CHECK:         %[[PRODUCT:.*]] = sweep.generic extents
// CHECK-NEXT:      ins(%[[X]] at uniform
// CHECK:         ins(%[[PRODUCT]] at source
// Nodes that no edge reads are set to 0 first.
// GRADIENT-LABEL: func @hoist
// GRADIENT:         sweep.reduce addi
// GRADIENT:         arith.select
// GRADIENT:         sweep.fold
func.func @hoist(%x: !x, %w: !w, %src: !i) -> !e {
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  return %1 : !e
}

// CHECK-LABEL: func @not_to_a_million_nodes
// CHECK:         at source
// CHECK:         sweep.fold
func.func @not_to_a_million_nodes(%x: tensor<1000000x32xf32>, %w: !w, %src: !i) -> !e {
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.gather %x, %src : (tensor<1000000x32xf32>, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  return %1 : !e
}

// CHECK-LABEL: func @distribute
// CHECK:         sweep.fold
// CHECK:         at source
// CHECK:         sweep.fold
// CHECK:         at destination
// CHECK:         arith.subf
func.func @distribute(%x: !x, %y: !x, %w: !w, %src: !i, %dst: !i) -> !e {
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv sub %x, %y, %src, %dst : (!x, !x, !i, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  return %1 : !e
}

// CHECK-LABEL: func @not_differences_of_coordinates
// CHECK:         arith.subf
// CHECK:         sweep.fold
!points = tensor<100x3xf32>
!offsets = tensor<1000x3xf32>
!wide = tensor<1000x128xf32>
func.func @not_differences_of_coordinates(%x: !points, %w: tensor<3x128xf32>, %src: !i, %dst: !i) -> !wide {
  %zeros = arith.constant dense<0.0> : !wide
  %0 = ew.send_uv sub %x, %x, %src, %dst : (!points, !points, !i, !i) -> !offsets
  %1 = linalg.matmul ins(%0, %w : !offsets, tensor<3x128xf32>) outs(%zeros : !wide) -> !wide
  return %1 : !wide
}

// CHECK-LABEL: func @sink
// CHECK:         arith.mulf
// CHECK:         sweep.reduce addf
// CHECK:         sweep.fold
func.func @sink(%e: !e, %w: !w, %scale: tensor<1000xf32>, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = linalg.matmul ins(%e, %w : !e, !w) outs(%zeros : !e) -> !e
  %1 = linalg.broadcast ins(%scale : tensor<1000xf32>) outs(%zeros : !e) dimensions = [1]
  %2 = arith.mulf %0, %1 : !e
  %3 = ew.segment_reduce sum %2, %dst out_size %n : (!e, !i) -> !x
  return %3 : !x
}

// CHECK-LABEL: func @not_past_a_maximum
// CHECK:         sweep.fold
// CHECK:         sweep.reduce maximumf
func.func @not_past_a_maximum(%e: !e, %w: !w, %dst: !i) -> tensor<?x32xf32> {
  %zeros = arith.constant dense<0.0> : !e
  %0 = linalg.matmul ins(%e, %w : !e, !w) outs(%zeros : !e) -> !e
  %1 = ew.segment_reduce max %0, %dst : (!e, !i) -> tensor<?x32xf32>
  return %1 : tensor<?x32xf32>
}

// CHECK-LABEL: func @not_past_a_rounding
// CHECK:         sweep.fold
// CHECK:         arith.truncf
// CHECK:         sweep.reduce addf
!half = tensor<1000x32xf16>
func.func @not_past_a_rounding(%e: !half, %w: tensor<32x32xf16>, %dst: !i) -> tensor<?x32xf16> {
  %zeros = arith.constant dense<0.0> : !half
  %0 = linalg.matmul ins(%e, %w : !half, tensor<32x32xf16>) outs(%zeros : !half) -> !half
  %1 = ew.segment_reduce sum %0, %dst : (!half, !i) -> tensor<?x32xf16>
  return %1 : tensor<?x32xf16>
}
