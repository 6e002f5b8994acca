// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-simplify --canonicalize | FileCheck %s

!i = tensor<100xi64>
!x = tensor<?x32xf32>
!e = tensor<100x32xf32>
!part = tensor<100x8xf32>

// CHECK-LABEL: func @to_the_nodes_and_arguments
// CHECK-SAME:    (%[[X:.*]]: tensor<?x32xf32>, %[[E:.*]]: tensor<100x32xf32>,
// CHECK:         %[[NODES:.*]] = tensor.extract_slice %[[X]][0, 4] [%{{.*}}, 8]
// CHECK:         ins(%[[NODES]] at source
// CHECK:         tensor.extract_slice %[[E]][0, 4] [100, 8]
// CHECK-NOT:     tensor.extract_slice
func.func @to_the_nodes_and_arguments(%x: !x, %e: !e, %src: !i) -> !part {
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = arith.mulf %0, %e : !e
  %2 = tensor.extract_slice %1[0, 4] [100, 8] [1, 1] : !e to !part
  return %2 : !part
}

// CHECK-LABEL: func @to_the_weights
// CHECK-SAME:    %[[W:[^:]*]]: tensor<32x32xf32>
// CHECK:         tensor.extract_slice %[[W]][0, 8] [32, 8]
// CHECK:         sweep.fold
// CHECK-NOT:     tensor.extract_slice
func.func @to_the_weights(%x: !x, %w: tensor<32x32xf32>, %src: !i) -> !part {
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, tensor<32x32xf32>) outs(%zeros : !e) -> !e
  %2 = tensor.extract_slice %1[0, 8] [100, 8] [1, 1] : !e to !part
  return %2 : !part
}

// CHECK-LABEL: func @through_a_view
// CHECK-SAME:    (%[[X:.*]]: tensor<?x32xf32>,
// CHECK:         tensor.extract_slice %[[X]][0, 16] [%{{.*}}, 8]
// CHECK-NOT:     tensor.extract_slice
func.func @through_a_view(%x: !x, %src: !i) -> !part {
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [100, 4, 8] : !e into tensor<100x4x8xf32>
  %2 = tensor.extract_slice %1[0, 2, 0] [100, 1, 8] [1, 1, 1] : tensor<100x4x8xf32> to !part
  return %2 : !part
}

// CHECK-LABEL: func @not_a_slice_of_the_edges
// CHECK:         %[[ROWS:.*]] = sweep.generic
// CHECK:         tensor.extract_slice %[[ROWS]][10, 0]
func.func @not_a_slice_of_the_edges(%x: !x, %src: !i) -> tensor<5x32xf32> {
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = tensor.extract_slice %0[10, 0] [5, 32] [1, 1] : !e to tensor<5x32xf32>
  return %1 : tensor<5x32xf32>
}
