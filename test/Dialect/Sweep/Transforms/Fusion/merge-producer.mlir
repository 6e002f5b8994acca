// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>
!x = tensor<?x8xf32>

// CHECK-LABEL: func @activation_after_a_sum
// CHECK:         %[[SUM:.*]] = sweep.reduce addf
// CHECK-NEXT:    math.tanh %[[SUM]]
// CHECK-NOT:     sweep.generic
func.func @activation_after_a_sum(%x: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = math.tanh %0 : !x
  return %1 : !x
}

// The maximum, the sum and the division are three passes over each row's edges.
// CHECK-LABEL: func @softmax
// CHECK:         sweep.generic
// CHECK:           sweep.reduce maximumf
// CHECK:           math.exp
// CHECK:           sweep.reduce addf
// CHECK-NOT:     sweep.generic
func.func @softmax(%logits: !v, %dst: !i) -> !v {
  %0 = ew.edge_softmax %logits, %dst : (!v, !i) -> !v
  return %0 : !v
}

// The two layers do share their graph.
// CHECK-LABEL: func @not_read_at_the_source
// CHECK:         %[[GRAPH:.*]] = sweep.graph
// CHECK-NOT:     sweep.graph
// CHECK:         %[[FIRST:.*]] = sweep.generic %[[GRAPH]]
// CHECK:         sweep.generic %[[GRAPH]]
// CHECK-NEXT:      ins(%[[FIRST]] at source
func.func @not_read_at_the_source(%x: !x, %src: !i, %dst: !i) -> !x {
  // expected-remark @+1 {{stored: it is read at other nodes, so all of it must be ready}}
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv sum %0, %src, %dst : (!x, !i, !i) -> !x
  return %1 : !x
}

// CHECK-LABEL: func @not_across_places
// CHECK:         sweep.reduce addf
// CHECK:         sweep.generic
// CHECK:           math.tanh
func.func @not_across_places(%x: !x, %src: !i, %dst: !i) -> !x {
  // expected-remark @+1 {{stored: it is pinned to another place than its reader}}
  %0 = ew.send_u_recv sum %x, %src, %dst {ew.place = "cuda:0"} : (!x, !i, !i) -> !x
  %1 = math.tanh %0 {ew.place = "cpu"} : !x
  return %1 : !x
}
