// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse --canonicalize | FileCheck %s

!sums = tensor<8xf32>

// CHECK-LABEL: func @many_rows
// CHECK:         %[[ALL:.*]] = sweep.graph edges
// CHECK:         sweep.generic %[[ALL]]
// CHECK-NEXT:      ins(%arg0 at edge
// CHECK:           sweep.reduce addf
// CHECK-NOT:     sweep.fold
func.func @many_rows(%x: tensor<?x8xf32>) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<?x8xf32>) outs(%zeros : !sums) dimensions = [0]
  return %0 : !sums
}

// Per-edge values are then computed in the sum, and never stored.
// CHECK-LABEL: func @edges
// CHECK:         ins(%arg0 at source
// CHECK:           sweep.reduce addf
// CHECK-NOT:     at edge
func.func @edges(%x: tensor<?x8xf32>, %src: tensor<10xi64>) -> !sums {
  %rows = ew.gather %x, %src : (tensor<?x8xf32>, tensor<10xi64>) -> tensor<10x8xf32>
  %zeros = arith.constant dense<0.0> : !sums
  %0 = linalg.reduce {arith.addf} ins(%rows : tensor<10x8xf32>) outs(%zeros : !sums) dimensions = [0]
  return %0 : !sums
}

// CHECK-LABEL: func @not_few_rows
// CHECK-NOT:     sweep.graph
// CHECK:         sweep.fold addf
func.func @not_few_rows(%x: tensor<10x8xf32>) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<10x8xf32>) outs(%zeros : !sums) dimensions = [0]
  return %0 : !sums
}
