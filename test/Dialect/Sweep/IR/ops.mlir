// RUN: edgewise-opt %s | edgewise-opt | FileCheck %s
// RUN: edgewise-opt %s --mlir-print-op-generic | edgewise-opt | FileCheck %s

// CHECK-LABEL: func @every_domain
// CHECK:      sweep.graph from %arg4 in %arg5 : tensor<?xi32> to %arg4 in %arg5 : tensor<?xi32>
// CHECK:      sweep.generic %0 extents(%arg5, %arg5) schedule <traversal = grouped, lanes = 4, vectors = 2>
// CHECK-NEXT:   ins(%arg0 at source (d0, d1) -> (d0, d1) stretch [1] : tensor<?x8x?xf32>,
// CHECK-NEXT:       %arg1 at edge (d0, d1) -> (d0, 0) : tensor<?x8x1xf32>,
// CHECK-NEXT:       %arg2 at uniform (d0, d1) -> (d0) : tensor<8xf32>)
// CHECK:        sweep.fold addf %{{.*}} over 1 tree : f32
// CHECK:        sweep.reduce maximumf %{{.*}} ties split : f32
func.func @every_domain(%x: tensor<?x8x?xf32>, %y: tensor<?x8x1xf32>, %bias: tensor<8xf32>,
                        %init: tensor<?x8xf32>, %i: tensor<?xi32>, %n: index) {
  %graph = sweep.graph from %i in %n : tensor<?xi32> to %i in %n : tensor<?xi32>
  %0:2 = sweep.generic %graph extents(%n, %n) schedule <traversal = grouped, lanes = 4, vectors = 2>
      ins(%x at source (h, d) -> (h, d) stretch [1] : tensor<?x8x?xf32>,
          %y at edge (h, d) -> (h, 0) : tensor<?x8x1xf32>,
          %bias at uniform (h, d) -> (h) : tensor<8xf32>)
      outs(%init at destination (h, d) -> (h) : tensor<?x8xf32>,
           %init at slot (h, d) -> (h) : tensor<?x8xf32>) {
  ^bb0(%u: f32, %e: f32, %b: f32):
    %total = sweep.fold addf %u over 1 tree : f32
    %max = sweep.reduce maximumf %total ties split : f32
    %out = arith.addf %max, %b : f32
    sweep.yield %out, %e : f32, f32
  }
  return
}
