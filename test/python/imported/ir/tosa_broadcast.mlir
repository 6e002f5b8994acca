#map = affine_map<(d0, d1) -> (0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<?x6xf32>, %arg1: tensor<?x1xf32>) -> tensor<?x6xf32> {
    %cst = arith.constant dense<0> : tensor<1xi8>
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x6xf32>
    %dim_0 = tensor.dim %arg1, %c0 : tensor<?x1xf32>
    %0 = arith.maxui %dim, %dim_0 : index
    %c1 = arith.constant 1 : index
    %dim_1 = tensor.dim %arg0, %c0 : tensor<?x6xf32>
    %1 = arith.cmpi eq, %dim_1, %c1 : index
    %2 = scf.if %1 -> (tensor<?x6xf32>) {
      %7 = tensor.empty(%0) : tensor<?x6xf32>
      %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x6xf32>) outs(%7 : tensor<?x6xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x6xf32>
      scf.yield %8 : tensor<?x6xf32>
    } else {
      scf.yield %arg0 : tensor<?x6xf32>
    }
    %dim_2 = tensor.dim %arg1, %c0 : tensor<?x1xf32>
    %3 = arith.cmpi eq, %dim_2, %c1 : index
    %4 = scf.if %3 -> (tensor<?x1xf32>) {
      %7 = tensor.empty(%0) : tensor<?x1xf32>
      %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<?x1xf32>) outs(%7 : tensor<?x1xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x1xf32>
      scf.yield %8 : tensor<?x1xf32>
    } else {
      scf.yield %arg1 : tensor<?x1xf32>
    }
    %5 = tensor.empty(%0) : tensor<?x6xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%2, %4 : tensor<?x6xf32>, tensor<?x1xf32>) outs(%5 : tensor<?x6xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %7 = arith.mulf %in, %in_3 : f32
      linalg.yield %7 : f32
    } -> tensor<?x6xf32>
    return %6 : tensor<?x6xf32>
  }
}
