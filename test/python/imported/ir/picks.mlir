#map = affine_map<(d0, d1, d2) -> (d0)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<?x6x2xf32>, %arg1: tensor<?x3xi64>, %arg2: tensor<?x4xi64>) -> (tensor<?x6x2xf32>, tensor<?x3x6x2xf32>, tensor<?x4xf32>) {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %cst = arith.constant 0.000000e+00 : f32
    %dim = tensor.dim %arg1, %c0 : tensor<?x3xi64>
    %extracted_slice = tensor.extract_slice %arg1[0, 0] [%dim, 1] [1, 1] : tensor<?x3xi64> to tensor<?x1xi64>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1]] : tensor<?x1xi64> into tensor<?xi64>
    %0 = tensor.empty(%dim) : tensor<?x6x2xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%collapsed : tensor<?xi64>) outs(%0 : tensor<?x6x2xf32>) {
    ^bb0(%in: i64, %out: f32):
      %7 = arith.index_cast %in : i64 to index
      %8 = linalg.index 1 : index
      %9 = linalg.index 2 : index
      %extracted = tensor.extract %arg0[%7, %8, %9] : tensor<?x6x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x6x2xf32>
    %2 = tensor.empty(%dim) : tensor<?x3x6x2xf32>
    %3 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg1 : tensor<?x3xi64>) outs(%2 : tensor<?x3x6x2xf32>) {
    ^bb0(%in: i64, %out: f32):
      %7 = arith.cmpi slt, %in, %c0_i64 : i64
      %dim_4 = tensor.dim %arg0, %c0 : tensor<?x6x2xf32>
      %8 = arith.index_cast %dim_4 : index to i64
      %9 = arith.addi %in, %8 : i64
      %10 = arith.select %7, %9, %in : i64
      %11 = arith.index_cast %10 : i64 to index
      %12 = linalg.index 2 : index
      %13 = linalg.index 3 : index
      %extracted = tensor.extract %arg0[%11, %12, %13] : tensor<?x6x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x3x6x2xf32>
    %dim_0 = tensor.dim %arg0, %c0 : tensor<?x6x2xf32>
    %extracted_slice_1 = tensor.extract_slice %arg0[0, 0, 1] [%dim_0, 6, 1] [1, 1, 1] : tensor<?x6x2xf32> to tensor<?x6x1xf32>
    %collapsed_2 = tensor.collapse_shape %extracted_slice_1 [[0], [1, 2]] : tensor<?x6x1xf32> into tensor<?x6xf32>
    %dim_3 = tensor.dim %arg2, %c0 : tensor<?x4xi64>
    %4 = tensor.empty(%dim_3) : tensor<?x4xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<?x4xf32>) -> tensor<?x4xf32>
    %6 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<?x4xi64>) outs(%5 : tensor<?x4xf32>) {
    ^bb0(%in: i64, %out: f32):
      %7 = linalg.index 0 : index
      %8 = arith.index_cast %in : i64 to index
      %9 = arith.cmpi slt, %8, %c6 : index
      cf.assert %9, "index must be smaller than dim size"
      %10 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %10, "index must be larger or equal to 0"
      %extracted = tensor.extract %collapsed_2[%7, %8] : tensor<?x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x4xf32>
    return %1, %3, %6 : tensor<?x6x2xf32>, tensor<?x3x6x2xf32>, tensor<?x4xf32>
  }
}
