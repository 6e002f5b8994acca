// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse --canonicalize | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>
!x = tensor<?x8xf32>

// The weighted sum does not wait for the sum of the powers.
// CHECK-LABEL: func @attention
// CHECK:         sweep.generic
// CHECK:           sweep.reduce maximumf
// CHECK:           %[[EXP:.*]] = math.exp
// CHECK-DAG:       sweep.reduce addf %[[EXP]]
// CHECK-DAG:       %[[TERM:.*]] = arith.mulf %[[EXP]], %arg
// CHECK:           %[[SUM:.*]] = sweep.reduce addf %[[TERM]]
// CHECK-NEXT:      arith.mulf %[[SUM]]
// CHECK-NOT:     sweep.generic
func.func @attention(%z: !x, %a: !v, %src: !i, %dst: !i) -> !x {
  %logits = ew.send_uv add %a, %a, %src, %dst : (!v, !v, !i, !i) -> !v
  %alpha = ew.edge_softmax %logits, %dst : (!v, !i) -> !v
  %out = ew.send_ue_recv mul sum %z, %alpha, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// The scale is found among further factors.
// CHECK-LABEL: func @with_a_mask
// CHECK:         math.exp
// CHECK:         sweep.reduce addf
// CHECK:         %[[SUM:.*]] = sweep.reduce addf
// CHECK-NEXT:    arith.mulf %[[SUM]]
func.func @with_a_mask(%z: !x, %a: !v, %mask: !v, %src: !i, %dst: !i) -> !x {
  %logits = ew.send_uv add %a, %a, %src, %dst : (!v, !v, !i, !i) -> !v
  %alpha = ew.edge_softmax %logits, %dst : (!v, !i) -> !v
  %kept = arith.mulf %alpha, %mask : !v
  %out = ew.send_ue_recv mul sum %z, %kept, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// The user's own product may not be reassociated.
// CHECK-LABEL: func @not_a_plain_product
// CHECK:         %[[TERM:.*]] = arith.mulf
// CHECK-NEXT:    %[[SUM:.*]] = sweep.reduce addf %[[TERM]]
// CHECK-NEXT:    sweep.yield %[[SUM]]
func.func @not_a_plain_product(%x: !x, %src: !i, %dst: !i) -> !x {
  %products = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !x
  %out = ew.segment_reduce sum %products, %dst : (!x, !i) -> !x
  return %out : !x
}

// The softmax's sums have fewer rows than the result, so they are read only on edges.
// CHECK-LABEL: func @not_with_fewer_rows
// CHECK:         sweep.reduce addf
// CHECK:         sweep.generic
// CHECK:           %[[SUM:.*]] = sweep.reduce addf
// CHECK-NEXT:      sweep.yield %[[SUM]]
func.func @not_with_fewer_rows(%e: !v, %dst: !i, %few: index, %many: index) -> !v {
  %alpha = ew.edge_softmax %e, %dst out_size %few : (!v, !i) -> !v
  %terms = arith.mulf %alpha, %e : !v
  %out = ew.segment_reduce sum %terms, %dst out_size %many : (!v, !i) -> !v
  return %out : !v
}
