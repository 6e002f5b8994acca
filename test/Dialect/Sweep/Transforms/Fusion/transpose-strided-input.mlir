// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse --canonicalize | FileCheck %s

!x = tensor<?x32xf32>
!y = tensor<?x16xf32>
#rows = affine_map<(i, j, k) -> (i, k)>
#out = affine_map<(i, j, k) -> (i, j)>

// CHECK-LABEL: func @transposed_weight
// CHECK:         %[[COPY:.*]] = sweep.generic
// CHECK-NEXT:      ins(%arg1 at uniform (d0, d1) -> (d1, d0) : tensor<16x32xf32>)
// CHECK:         %[[COPY]] at uniform (d0, d1, d2) -> (d2, d1) : tensor<32x16xf32>
func.func @transposed_weight(%x: !x, %w: tensor<16x32xf32>, %bias: !y) -> !y {
  %0 = linalg.contract indexing_maps = [#rows, affine_map<(i, j, k) -> (j, k)>, #out]
      ins(%x, %w : !x, tensor<16x32xf32>) outs(%bias : !y) -> !y
  return %0 : !y
}

// CHECK-LABEL: func @not_a_plain_weight
// CHECK:         sweep.generic
// CHECK-NOT:     sweep.generic
func.func @not_a_plain_weight(%x: !x, %w: tensor<32x16xf32>, %bias: !y) -> !y {
  %0 = linalg.matmul ins(%x, %w : !x, tensor<32x16xf32>) outs(%bias : !y) -> !y
  return %0 : !y
}

// An input that is read once gains nothing from a copy.
// CHECK-LABEL: func @not_read_once
// CHECK:         sweep.generic
// CHECK-NOT:     sweep.generic
func.func @not_read_once(%x: tensor<16x32xf32>, %init: tensor<32x16xf32>) -> tensor<32x16xf32> {
  %0 = linalg.transpose ins(%x : tensor<16x32xf32>) outs(%init : tensor<32x16xf32>) permutation = [1, 0]
  %1 = math.exp %0 : tensor<32x16xf32>
  return %1 : tensor<32x16xf32>
}
