// RUN: edgewise-opt %s --convert-ew-to-sweep --canonicalize --cse | FileCheck %s

!i = tensor<?xi64>

// CHECK-LABEL: func @half_mean
// CHECK:      ewrt.assert {{.*}} both src and y
// CHECK:      ins(%arg0 at source (d0, d1) -> (d0, d1) : tensor<?x8x4xf16>,
// CHECK-NEXT:     %arg1 at edge (d0, d1) -> (d0, 0) : tensor<?x8x1xf16>)
// CHECK:      %[[SUM:.*]] = sweep.edges [sum]
// CHECK:        arith.mulf {{.*}} : f32
// CHECK:      sweep.degree
// CHECK:      %[[MEAN:.*]] = arith.divf %[[SUM]]
// CHECK:      arith.truncf %[[MEAN]] : f32 to f16
func.func @half_mean(%x: tensor<?x8x4xf16>, %y: tensor<?x8x1xf16>, %i: !i) -> tensor<?x8x4xf16> {
  %0 = ew.send_ue_recv mul mean %x, %y, %i, %i : (tensor<?x8x4xf16>, tensor<?x8x1xf16>, !i, !i) -> tensor<?x8x4xf16>
  return %0 : tensor<?x8x4xf16>
}

// Only an axis that both operands have can stretch.
// CHECK-LABEL: func @dynamic
// CHECK:      ewrt.assert {{.*}} cannot broadcast axis 2 of x, of extent {0}, against axis 1 of y
// CHECK:      ins(%arg0 at source (d0, d1) -> (d0, d1) stretch [1] :
// CHECK-NEXT:     %arg1 at destination (d0, d1) -> (d1) stretch [1] :
// CHECK-NEXT: outs(%{{.*}} at edge
// CHECK:      sweep.edges [keep]
// CHECK:        sweep.guard {{.*}} "integer division by zero"
func.func @dynamic(%x: tensor<?x?x?xi32>, %y: tensor<?x?xi32>, %i: !i) -> tensor<?x?x?xi32> {
  %0 = ew.send_uv div %x, %y, %i, %i : (tensor<?x?x?xi32>, tensor<?x?xi32>, !i, !i) -> tensor<?x?x?xi32>
  return %0 : tensor<?x?x?xi32>
}

// CHECK-LABEL: func @segments
// CHECK:      %[[ROWS:.*]] = sweep.index_bound %arg1
// CHECK:      %[[GRAPH:.*]] = sweep.graph to %arg1 in %[[ROWS]]
// CHECK:      sweep.generic %[[GRAPH]]
// CHECK:        %[[MAX:.*]] = sweep.edges [max]
// CHECK:        arith.select %{{.*}}, %{{.*}}, %[[MAX]]
// CHECK:      sweep.generic %[[GRAPH]]
// CHECK-NEXT:   ins()
// CHECK:        sweep.degree
func.func @segments(%x: tensor<?xf32>, %i: !i) -> (tensor<?xf32>, tensor<?xi32>) {
  %0:2 = ew.segment_reduce max %x, %i : (tensor<?xf32>, !i) -> (tensor<?xf32>, tensor<?xi32>)
  return %0#0, %0#1 : tensor<?xf32>, tensor<?xi32>
}

// CHECK-LABEL: func @gather_copies_bits
// CHECK:      sweep.graph from %arg1 in %{{.*}} : tensor<?xi64>{{$}}
// CHECK:      ^bb0(%[[VALUE:.*]]: bf16):
// CHECK-NEXT:   sweep.yield %[[VALUE]]
func.func @gather_copies_bits(%x: tensor<?xbf16>, %i: !i) -> tensor<?xbf16> {
  %0 = ew.gather %x, %i : (tensor<?xbf16>, !i) -> tensor<?xbf16>
  return %0 : tensor<?xbf16>
}
