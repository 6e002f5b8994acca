// RUN: edgewise-opt %s --canonicalize | FileCheck %s

!any = tensor<?x?xf32>
!i = tensor<?xi64>

// CHECK-LABEL: func @extents_flow_through_a_chain
// CHECK-NEXT: %[[A:.*]] = ew.gather %arg0, %arg1 : {{.*}} -> tensor<?x16xf32>
// CHECK-NEXT: %[[B:.*]] = ew.segment_reduce sum %[[A]], %arg1 : {{.*}} -> tensor<?x16xf32>
// CHECK-NEXT: tensor.cast %[[B]]
func.func @extents_flow_through_a_chain(%x: tensor<?x16xf32>, %i: !i) -> !any {
  %0 = tensor.cast %x : tensor<?x16xf32> to !any
  %1 = ew.gather %0, %i : (!any, !i) -> !any
  %2 = ew.segment_reduce sum %1, %i : (!any, !i) -> !any
  return %2 : !any
}

// CHECK-LABEL: func @conflicting_casts_stay
// CHECK: ew.send_uv {{.*}} (tensor<?x?xf32>, tensor<?x?xf32>,
func.func @conflicting_casts_stay(%x: tensor<?x3xf32>, %y: tensor<?x4xf32>, %i: !i) -> !any {
  %0 = tensor.cast %x : tensor<?x3xf32> to !any
  %1 = tensor.cast %y : tensor<?x4xf32> to !any
  %2 = ew.send_uv add %0, %1, %i, %i : (!any, !any, !i, !i) -> !any
  return %2 : !any
}

// CHECK-LABEL: func @out_size
// CHECK: ew.send_u_recv sum %arg0, %arg1, %arg1 :
// CHECK: ew.send_u_recv max %arg0, %arg1, %arg1 :
// CHECK: ew.segment_reduce sum %arg0, %arg1 out_size
func.func @out_size(%x: !any, %i: !i) -> (!any, !any, !any) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !any
  %0 = ew.send_u_recv sum %x, %i, %i out_size %c0 : (!any, !i, !i) -> !any
  %1 = ew.send_u_recv max %x, %i, %i out_size %rows : (!any, !i, !i) -> !any
  %2 = ew.segment_reduce sum %x, %i out_size %rows : (!any, !i) -> !any
  return %0, %1, %2 : !any, !any, !any
}

// CHECK-LABEL: func @unused
// CHECK-NEXT: ew.send_u_recv {{.*}} -> tensor<?x?xf32>{{$}}
// CHECK-NEXT: return
func.func @unused(%x: !any, %i: !i) -> !any {
  %0, %count = ew.send_u_recv sum %x, %i, %i : (!any, !i, !i) -> (!any, tensor<?xi32>)
  %1 = ew.gather %x, %i : (!any, !i) -> !any
  return %0 : !any
}
