// RUN: edgewise-opt %s | edgewise-opt | FileCheck %s
// RUN: edgewise-opt %s --mlir-print-op-generic | edgewise-opt | FileCheck %s
// RUN: edgewise-opt %s --emit-bytecode | edgewise-opt | FileCheck %s

!x = tensor<?x8x4xf32>
!i = tensor<?xi64>

// CHECK-LABEL: func @ops(
// CHECK-SAME: {ew.static}
func.func @ops(%x: !x, %y: tensor<?x8x1xf16>, %src: !i {ew.static}, %dst: tensor<7xi32>, %n: index) {
  // CHECK: ew.send_ue_recv mul mean %arg0, %arg1, %arg2, %arg3 out_size %arg4 : ({{.*}}) -> (tensor<?x8x4xf32>, tensor<?xi32>)
  %0, %count = ew.send_ue_recv mul mean %x, %y, %src, %dst out_size %n
      : (!x, tensor<?x8x1xf16>, !i, tensor<7xi32>) -> (!x, tensor<?xi32>)
  // CHECK: ew.send_u_recv min %arg0, %arg2, %arg2 : ({{.*}}) -> tensor<?x8x4xf32>
  %1 = ew.send_u_recv min %x, %src, %src : (!x, !i, !i) -> (!x)
  // CHECK: ew.send_uv div %arg0, %arg0, %arg2, %arg3 : ({{.*}}) -> tensor<7x8x4xf64>
  %2 = ew.send_uv div %x, %x, %src, %dst : (!x, !x, !i, tensor<7xi32>) -> tensor<7x8x4xf64>
  // CHECK: ew.gather %arg0, %arg2 : (tensor<?x8x4xf32>, tensor<?xi64>) -> tensor<?x8x4xf32>
  %3 = ew.gather %x, %src : (!x, !i) -> !x
  // CHECK: ew.segment_reduce max %arg0, %arg2 out_size %arg4 :
  %4 = ew.segment_reduce max %x, %src out_size %n : (!x, !i) -> !x
  // CHECK: ew.send_u_recv max %arg0, %arg2, %arg2 ties = split :
  %5 = ew.send_u_recv max %x, %src, %src ties = split : (!x, !i, !i) -> !x
  // CHECK: ew.edge_softmax %arg0, %arg2 out_size %arg4 : (tensor<?x8x4xf32>, tensor<?xi64>) -> tensor<?x8x4xf32>
  %6 = ew.edge_softmax %x, %src out_size %n : (!x, !i) -> !x
  // CHECK: ew.dropout %arg0, %{{.*}}, %arg4 : (tensor<?x8x4xf32>, f32, index) -> tensor<?x8x4xf32>
  %p = arith.constant 0.5 : f32
  %7 = ew.dropout %x, %p, %n : (!x, f32, index) -> !x
  return
}
