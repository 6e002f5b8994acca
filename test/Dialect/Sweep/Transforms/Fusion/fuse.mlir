// RUN: edgewise-opt %s --ew-fuse | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>
!x = tensor<?x8xf32>

// Reductions that do not depend on each other stand side by side, and the scale
// of the softmax leaves the sum.
// CHECK-LABEL: func @attention
// CHECK:     sweep.generic
// CHECK:       sweep.reduce maximumf
// CHECK:       %[[EXP:.*]] = math.exp
// CHECK-DAG:   sweep.reduce addf %[[EXP]]
// CHECK-DAG:   %[[TERM:.*]] = arith.mulf %[[EXP]], %arg
// CHECK:       sweep.reduce addf %[[TERM]]
// CHECK-NOT: sweep.generic
func.func @attention(%z: !x, %a: !v, %src: !i, %dst: !i) -> !x {
  %logits = ew.send_uv add %a, %a, %src, %dst : (!v, !v, !i, !i) -> !v
  %alpha = ew.edge_softmax %logits, %dst : (!v, !i) -> !v
  %out = ew.send_ue_recv mul sum %z, %alpha, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// A reshape of per-edge values moves to the nodes, where it is only a view.
// CHECK-LABEL: func @reshape
// CHECK:     %[[VIEW:.*]] = sweep.reshape %arg0{{.*}} to tensor<?x2x4xf32>
// CHECK:     ins(%[[VIEW]] at source
// CHECK:       math.tanh
// CHECK-NOT: sweep.generic
func.func @reshape(%x: !x, %src: !i, %dst: !i, %edges: index) -> tensor<?x2x4xf32> {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%edges, 2, 4] : !x into tensor<?x2x4xf32>
  %2 = ew.segment_reduce sum %1, %dst : (tensor<?x2x4xf32>, !i) -> tensor<?x2x4xf32>
  %3 = math.tanh %2 : tensor<?x2x4xf32>
  return %3 : tensor<?x2x4xf32>
}

// CHECK-LABEL: func @siblings
// CHECK:     :2 = sweep.generic
// CHECK-NOT: sweep.generic
func.func @siblings(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %0 = ew.send_u_recv mean %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv max %x, %src, %dst : (!x, !i, !i) -> !x
  return %0, %1 : !x, !x
}

// Work on nodes is not repeated for each edge, and reading a reduced value at
// the source ends a kernel. The layers share their graph.
// CHECK-LABEL: func @layers
// CHECK:     %[[GRAPH:.*]] = sweep.graph
// CHECK-NOT: sweep.graph
// CHECK:     %[[FIRST:.*]] = sweep.generic %[[GRAPH]]
// CHECK:       math.exp
// CHECK:     sweep.generic %[[GRAPH]]
// CHECK-NEXT:  ins(%[[FIRST]] at source
func.func @layers(%x: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = math.exp %0 : !x
  %2 = ew.send_u_recv sum %1, %src, %dst : (!x, !i, !i) -> !x
  return %2 : !x
}

// CHECK-LABEL: func @static_weights
// CHECK: %[[WEIGHTS:.*]] = sweep.generic
// CHECK:   outs(%{{.*}} at slot
// CHECK:   math.sqrt
// CHECK: %[[WEIGHTS]] at slot
func.func @static_weights(%x: !x, %w: !v {ew.static}, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %roots = math.sqrt %w : !v
  %out = ew.send_ue_recv mul sum %x, %roots, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// The indices must still be checked against the rows of both operands.
// CHECK-LABEL: func @bounds
// CHECK: sweep.check
// CHECK: sweep.generic
func.func @bounds(%x: !x, %y: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.gather %y, %dst : (!x, !i) -> !x
  %1 = ew.send_ue_recv add sum %x, %0, %src, %dst : (!x, !x, !i, !i) -> !x
  return %1 : !x
}
