// RUN: edgewise-opt %s --ew-fuse --sweep-form-tiles | FileCheck %s

!i = tensor<1000xi64>
#rows = affine_map<(e, o, i) -> (e, i)>
#matrices = affine_map<(e, o, i) -> (e, i, o)>
#products = affine_map<(e, o, i) -> (e, o)>

// CHECK-LABEL: func @large_matrices
// CHECK-SAME:    %[[W:[^:]*]]: tensor<5x32x32xf32>
// CHECK:         sweep.tiled %{{.*}} one_destination
// CHECK-NEXT:    ^bb0(%{{.*}}: !sweep.graph, %[[COUNT:.*]]: index):
// CHECK:           sweep.generic extents(%[[COUNT]],
// CHECK:             %[[W]] at destination
!wide = tensor<1000x32xf32>
func.func @large_matrices(%e: !wide, %w: tensor<5x32x32xf32>, %types: !i) -> !wide {
  %zeros = arith.constant dense<0.0> : !wide
  %0 = ew.gather %w, %types : (tensor<5x32x32xf32>, !i) -> tensor<1000x32x32xf32>
  %1 = linalg.contract indexing_maps = [#rows, #matrices, #products]
      ins(%e, %0 : !wide, tensor<1000x32x32xf32>) outs(%zeros : !wide) -> !wide
  return %1 : !wide
}

// CHECK-LABEL: func @not_small_ones
// CHECK-SAME:    %[[W:[^:]*]]: tensor<5x8x8xf32>
// CHECK-NOT:     sweep.tiled
// CHECK:         %[[W]] at source
// CHECK-NOT:     sweep.generic
!narrow = tensor<1000x8xf32>
func.func @not_small_ones(%e: !narrow, %w: tensor<5x8x8xf32>, %types: !i) -> !narrow {
  %zeros = arith.constant dense<0.0> : !narrow
  %0 = ew.gather %w, %types : (tensor<5x8x8xf32>, !i) -> tensor<1000x8x8xf32>
  %1 = linalg.contract indexing_maps = [#rows, #matrices, #products]
      ins(%e, %0 : !narrow, tensor<1000x8x8xf32>) outs(%zeros : !narrow) -> !narrow
  return %1 : !narrow
}
