// RUN: edgewise-opt %s --convert-to-sweep --canonicalize --cse | FileCheck %s

#rows = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> (i, j)>

// The program's own indices are the graph's.
// CHECK-LABEL: @rows
// CHECK: %[[GRAPH:.*]] = sweep.graph from %arg1
// CHECK: sweep.generic %[[GRAPH]]
// CHECK-NEXT: ins(%arg0 at source
func.func @rows(%x: tensor<?x8xf32>, %index: tensor<?xi64>, %init: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %0 = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%index : tensor<?xi64>) outs(%init : tensor<?x8xf32>) {
  ^bb0(%k: i64, %out: f32):
    %row = arith.index_cast %k : i64 to index
    %j = linalg.index 1 : index
    %element = tensor.extract %x[%row, %j] : tensor<?x8xf32>
    linalg.yield %element : f32
  } -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// A column is checked against its own axis, before it is part of an offset.
// CHECK-LABEL: @elements
// CHECK: %[[COLUMNS:.*]] = sweep.graph from %{{.*}} in %c8
// CHECK: sweep.check %[[COLUMNS]]
// CHECK: sweep.graph from %{{.*}} in %c32
func.func @elements(%x: tensor<4x8xf32>, %index: tensor<4x3xi32>, %init: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %0 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%index : tensor<4x3xi32>) outs(%init : tensor<4x3xf32>) {
  ^bb0(%k: i32, %out: f32):
    %i = linalg.index 0 : index
    %column = arith.index_cast %k : i32 to index
    %element = tensor.extract %x[%i, %column] : tensor<4x8xf32>
    linalg.yield %element : f32
  } -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// Loops that are the indices need no gather.
// CHECK-LABEL: @transposed
// CHECK-NOT: sweep.graph
// CHECK: ins(%arg0 at uniform (d0, d1) -> (d1, d0)
func.func @transposed(%x: tensor<3x4xf32>, %init: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %0 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%init : tensor<4x3xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %element = tensor.extract %x[%j, %i] : tensor<3x4xf32>
    linalg.yield %element : f32
  } -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// CHECK-LABEL: @window
// CHECK: at source
// CHECK: sweep.fold addf
func.func @window(%x: tensor<6xf32>, %w: tensor<3xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.conv_1d ins(%x, %w : tensor<6xf32>, tensor<3xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @argmax
// CHECK-NOT: scf.for
// CHECK: sweep.fold maxs
// CHECK: sweep.fold mins
// CHECK-NOT: sweep.fold
func.func @argmax(%x: tensor<?x8xi32>, %lowest: tensor<?xi32>, %zeros: tensor<?xindex>) -> tensor<?xindex> {
  %0:2 = linalg.generic {indexing_maps = [#all, #rows, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x8xi32>) outs(%lowest, %zeros : tensor<?xi32>, tensor<?xindex>) {
  ^bb0(%key: i32, %best: i32, %kept: index):
    %j = linalg.index 1 : index
    %leads = arith.cmpi sgt, %key, %best : i32
    %max = arith.maxsi %key, %best : i32
    %where = arith.select %leads, %j, %kept : index
    linalg.yield %max, %where : i32, index
  } -> (tensor<?xi32>, tensor<?xindex>)
  return %0#1 : tensor<?xindex>
}

// CHECK-LABEL: @any_reduction
// CHECK: scf.for %[[I:.*]] = %c0 to %c5
// CHECK: tensor.extract_slice %arg0[%[[I]]] [1] [1]
// CHECK: arith.subf
func.func @any_reduction(%x: tensor<5xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.subf } ins(%x : tensor<5xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// They stay although no result is used.
// CHECK-LABEL: @assertions
// CHECK: ewrt.assert %arg1, "outside"()
// CHECK: sweep.fold mins
// CHECK: scf.if
// CHECK-NEXT: ewrt.assert %false, "inside, at position {0}"
func.func @assertions(%x: tensor<?xi1>, %holds: i1) {
  cf.assert %holds, "outside"
  %0 = linalg.map ins(%x : tensor<?xi1>) outs(%x : tensor<?xi1>) (%element: i1, %out: i1) {
    cf.assert %element, "inside"
    linalg.yield %element : i1
  }
  return
}
