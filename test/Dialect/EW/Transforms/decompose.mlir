// RUN: edgewise-opt %s --ew-decompose --ew-verify-input | FileCheck %s

// CHECK-NOT: ml_program
ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>

// CHECK-LABEL: @softmax
// CHECK: arith.maxnumf
// CHECK: math.exp
// CHECK: arith.addf
// CHECK: arith.divf
func.func @softmax(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x3xf32>) outs(%x : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// The cast keeps the promise of 9 elements, to be checked.
// CHECK-LABEL: @pad
// CHECK: %[[CROPPED:.*]] = tensor.extract_slice %arg0
// CHECK: %[[FILLED:.*]] = linalg.fill ins(%arg2 : f32)
// CHECK: %[[PADDED:.*]] = tensor.insert_slice %[[CROPPED]] into %[[FILLED]][%arg1]
// CHECK: tensor.cast %[[PADDED]] : tensor<?xf32> to tensor<9xf32>
func.func @pad(%x: tensor<?xf32>, %low: index, %value: f32) -> tensor<9xf32> {
  %0 = tensor.pad %x low[%low] high[-1] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<?xf32> to tensor<9xf32>
  return %0 : tensor<9xf32>
}

// CHECK-LABEL: @generate
// CHECK: %[[DIM:.*]] = tensor.dim %arg0
// CHECK: linalg.generic
// CHECK: %[[I:.*]] = linalg.index 0
// CHECK: %[[TWICE:.*]] = arith.muli %[[I]]
// CHECK: arith.subi %[[DIM]], %[[TWICE]]
func.func @generate(%x: tensor<?xf32>) -> tensor<4xindex> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    %c0 = index.constant 0
    %n = tensor.dim %x, %c0 : tensor<?xf32>
    %twice = affine.apply affine_map<(i) -> (2 * i)>(%i)
    %rest = index.sub %n, %twice
    tensor.yield %rest : index
  } : tensor<4xindex>
  return %0 : tensor<4xindex>
}

// CHECK-LABEL: @weight
// CHECK-NOT: tosa
// CHECK: %[[W:.*]] = arith.constant dense<{{\[}}[1.000000e+00, 4.000000e+00], [2.000000e+00, 5.000000e+00], [3.000000e+00, 6.000000e+00]]>
// CHECK: return %[[W]]
func.func @weight() -> tensor<3x2xf16> {
  %shape = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf16>
  %empty = tensor.empty() : tensor<3x2xf16>
  %0 = linalg.transpose ins(%w : tensor<2x3xf16>) outs(%empty : tensor<3x2xf16>) permutation = [1, 0]
  return %0 : tensor<3x2xf16>
}
