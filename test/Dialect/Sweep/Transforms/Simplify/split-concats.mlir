// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-simplify --canonicalize | FileCheck %s

!i = tensor<100xi64>
!x = tensor<?x8xf32>
!e = tensor<100x8xf32>
!both = tensor<100x16xf32>

// CHECK-LABEL: func @matmul
// CHECK-SAME:    %[[W:[^:]*]]: tensor<16x8xf32>
// CHECK-NOT:     tensor.insert_slice
// CHECK:         tensor.extract_slice %[[W]][0, 0] [8, 8]
// CHECK:         sweep.fold
// CHECK:         tensor.extract_slice %[[W]][8, 0] [8, 8]
// CHECK:         sweep.fold
// CHECK:         arith.addf
func.func @matmul(%x: !x, %e: !e, %w: tensor<16x8xf32>, %src: !i) -> !e {
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = tensor.concat dim(1) %0, %e : (!e, !e) -> !both
  %2 = linalg.matmul ins(%1, %w : !both, tensor<16x8xf32>) outs(%zeros : !e) -> !e
  return %2 : !e
}

// CHECK-LABEL: func @down_to_the_nodes
// CHECK-COUNT-2: math.tanh
// CHECK-COUNT-2: sweep.reduce
// CHECK-COUNT-2: tensor.insert_slice
func.func @down_to_the_nodes(%x: !x, %e: !e, %src: !i, %dst: !i) -> tensor<?x16xf32> {
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = tensor.concat dim(1) %0, %e : (!e, !e) -> !both
  %2 = math.tanh %1 : !both
  %3 = ew.segment_reduce sum %2, %dst : (!both, !i) -> tensor<?x16xf32>
  return %3 : tensor<?x16xf32>
}

// Tied maxima would share their gradient otherwise.
// CHECK-LABEL: func @not_a_maximum_along_it
// CHECK:         tensor.insert_slice
// CHECK:         sweep.fold maximumf
// CHECK-NOT:     sweep.fold
func.func @not_a_maximum_along_it(%x: !x, %e: !e, %src: !i, %start: tensor<100xf32>) -> tensor<100xf32> {
  %0 = ew.gather %x, %src : (!x, !i) -> !e
  %1 = tensor.concat dim(1) %0, %e : (!e, !e) -> !both
  %2 = linalg.reduce {arith.maximumf} ins(%1 : !both) outs(%start : tensor<100xf32>) dimensions = [1]
  return %2 : tensor<100xf32>
}
