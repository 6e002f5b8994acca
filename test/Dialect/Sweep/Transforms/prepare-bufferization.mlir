// RUN: edgewise-opt %s --ew-prepare-bufferization | FileCheck %s

// CHECK:      func @f(%arg0: tensor<4x4xf32> {bufferization.writable = false}, %arg1: index)
// CHECK-NEXT:   %[[SLICE:.*]] = tensor.extract_slice
// CHECK-NEXT:   %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[SLICE]])
// CHECK-NEXT:   return %[[COPY]]
func.func @f(%x: tensor<4x4xf32>, %n: index) -> tensor<4x2xf32> {
  %0 = tensor.extract_slice %x[0, 1] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}
