// RUN: edgewise-opt %s --verify-roundtrip | FileCheck %s

// CHECK: #ew.data<layout = nchw, place = "cuda:1">
!gpu = tensor<1x2x3x4xf32, #ew.data<place = "GPU:1", layout = NCHW>>
!last = tensor<1x3x4x2xf16, #ew.data<layout = nhwc>>

func.func @ops(%x: !gpu, %rows: tensor<6x2xf32>) {
  // CHECK: ew.convert
  %0 = ew.convert %x : !gpu to !last
  // CHECK: %name, %major, %minor, %total_memory, {{.*}} = ew.device_properties "cpu"
  %1:8 = ew.device_properties "cpu"
  // CHECK: ew.get_places "auto" count 0
  %places = ew.get_places "auto" count 0
  // CHECK: ew.parallel_do %{{.*}} (%[[PART:.*]] = %arg1 : tensor<6x2xf32>) -> tensor<6x2xf32>
  // CHECK: ew.yield %[[PART]] : tensor<?x2xf32>
  %2 = ew.parallel_do %places (%part = %rows : tensor<6x2xf32>) -> tensor<6x2xf32> {
    ew.yield %part : tensor<?x2xf32>
  }
  return
}
