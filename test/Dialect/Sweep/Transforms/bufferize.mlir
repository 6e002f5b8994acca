// RUN: edgewise-opt %s --ew-pipeline="device=cuda:0 stage=scheduled" --ew-prepare-bufferization \
// RUN:   --ew-bufferize | FileCheck %s --implicit-check-not=strided --implicit-check-not='tensor<'

// Buffers are contiguous, and a place is a memory space.
// CHECK-LABEL: func @main(%arg0: memref<?x4xf32>
// CHECK-SAME:    -> memref<?x4xf32, #ew.data<place = "cuda:0">>
// CHECK-SAME:    ew.declared = {{.*}}
// CHECK:         sweep.generic
// CHECK:           outs(%[[OUT:.*]] at uniform {{.*}} : memref<?x4xf32, #ew.data<place = "cuda:0">>)
// CHECK:         return %[[OUT]]
!gpu = tensor<?x4xf32, #ew.data<place = "cuda:0">>
func.func @main(%x: tensor<?x4xf32>) -> !gpu {
  %0 = math.exp %x : tensor<?x4xf32>
  %1 = ew.transfer %0 : tensor<?x4xf32> to !gpu
  return %1 : !gpu
}
