// RUN: edgewise-opt %s --convert-to-sweep --canonicalize --cse | FileCheck %s

!i = tensor<?xi64>

// CHECK-LABEL: func @half_mean
// CHECK: ewrt.assert {{.*}} both src and y
// CHECK: ins(%arg0 at source (d0, d1) -> (d0, d1) : tensor<?x8x4xf16>)
// CHECK: at uniform (d0, d1, d2) -> (d0, d1, 0) : tensor<?x8x1xf32>)
// CHECK: arith.mulf {{.*}} : f32
// CHECK: sweep.reduce addf {{.*}} : f32
// CHECK: sweep.degree
// CHECK: arith.divf
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @half_mean(%x: tensor<?x8x4xf16>, %y: tensor<?x8x1xf16>, %i: !i) -> tensor<?x8x4xf16> {
  %0 = ew.send_ue_recv mul mean %x, %y, %i, %i : (tensor<?x8x4xf16>, tensor<?x8x1xf16>, !i, !i) -> tensor<?x8x4xf16>
  return %0 : tensor<?x8x4xf16>
}

// Only an axis that both operands have can stretch.
// CHECK-LABEL: func @dynamic
// CHECK:      ewrt.assert {{.*}} cannot broadcast axis 2 of x, of extent {0}, against axis 1 of y
// CHECK:      at uniform (d0, d1, d2) -> (d0, d1, d2) stretch [2] :
// CHECK-NEXT: at uniform (d0, d1, d2) -> (d0, d2) stretch [2] :
// CHECK:      sweep.guard {{.*}} "integer division by zero"
func.func @dynamic(%x: tensor<?x?x?xi32>, %y: tensor<?x?xi32>, %i: !i) -> tensor<?x?x?xi32> {
  %0 = ew.send_uv div %x, %y, %i, %i : (tensor<?x?x?xi32>, tensor<?x?xi32>, !i, !i) -> tensor<?x?x?xi32>
  return %0 : tensor<?x?x?xi32>
}

// CHECK-LABEL: func @segments
// CHECK: %[[ROWS:.*]] = sweep.index_bound %arg1
// CHECK: sweep.graph to %arg1 in %[[ROWS]]
// CHECK: sweep.reduce maximumf
// CHECK: arith.select
func.func @segments(%x: tensor<?xf32>, %i: !i) -> tensor<?xf32> {
  %0 = ew.segment_reduce max %x, %i : (tensor<?xf32>, !i) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// An extent that one operand fixes is known for the other too.
// CHECK-LABEL: func @matmul
// CHECK: sweep.generic extents(%{{.*}}, %c7, %c16)
// CHECK: arith.mulf {{.*}} fastmath<contract>
// CHECK: sweep.fold addf %{{.*}} over 2 : f32
func.func @matmul(%x: tensor<?x16xf32>, %w: tensor<?x7xf32>, %c: tensor<?x7xf32>) -> tensor<?x7xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<?x16xf32>, tensor<?x7xf32>) outs(%c : tensor<?x7xf32>) -> tensor<?x7xf32>
  return %0 : tensor<?x7xf32>
}
