#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (0)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @main(%arg0: tensor<7x6xf32>, %arg1: tensor<11xi64>) -> tensor<11xi64> {
    %0 = tosa.const_shape  {values = dense<[1, 7, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %1 = tosa.const_shape  {values = dense<[1, 11]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %2 = tosa.const_shape  {values = dense<[11, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %cst = arith.constant dense<0> : tensor<1xi32>
    %cst_0 = arith.constant dense<7> : tensor<1xi32>
    %3 = tensor.empty() : tensor<11xi32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg1 : tensor<11xi64>) outs(%3 : tensor<11xi32>) {
    ^bb0(%in: i64, %out: i32):
      %18 = arith.trunci %in : i64 to i32
      linalg.yield %18 : i32
    } -> tensor<11xi32>
    %5 = tensor.empty() : tensor<11xi32>
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel"]} ins(%4, %cst_0 : tensor<11xi32>, tensor<1xi32>) outs(%5 : tensor<11xi32>) {
    ^bb0(%in: i32, %in_3: i32, %out: i32):
      %18 = arith.addi %in, %in_3 : i32
      linalg.yield %18 : i32
    } -> tensor<11xi32>
    %7 = tensor.empty() : tensor<11xi1>
    %8 = linalg.generic {indexing_maps = [#map1, #map, #map], iterator_types = ["parallel"]} ins(%cst, %4 : tensor<1xi32>, tensor<11xi32>) outs(%7 : tensor<11xi1>) {
    ^bb0(%in: i32, %in_3: i32, %out: i1):
      %18 = arith.cmpi sgt, %in, %in_3 : i32
      linalg.yield %18 : i1
    } -> tensor<11xi1>
    %9 = tensor.empty() : tensor<11xi32>
    %10 = linalg.generic {indexing_maps = [#map, #map, #map, #map], iterator_types = ["parallel"]} ins(%8, %6, %4 : tensor<11xi1>, tensor<11xi32>, tensor<11xi32>) outs(%9 : tensor<11xi32>) {
    ^bb0(%in: i1, %in_3: i32, %in_4: i32, %out: i32):
      %18 = arith.select %in, %in_3, %in_4 : i32
      linalg.yield %18 : i32
    } -> tensor<11xi32>
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2]] output_shape [1, 7, 6] : tensor<7x6xf32> into tensor<1x7x6xf32>
    %expanded_1 = tensor.expand_shape %10 [[0, 1]] output_shape [1, 11] : tensor<11xi32> into tensor<1x11xi32>
    %11 = tensor.empty() : tensor<1x11x6xf32>
    %12 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_1 : tensor<1x11xi32>) outs(%11 : tensor<1x11x6xf32>) {
    ^bb0(%in: i32, %out: f32):
      %c0 = arith.constant 0 : index
      %18 = arith.index_cast %in : i32 to index
      %19 = linalg.index 2 : index
      %extracted = tensor.extract %expanded[%c0, %18, %19] : tensor<1x7x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x11x6xf32>
    %collapsed = tensor.collapse_shape %12 [[0, 1], [2]] : tensor<1x11x6xf32> into tensor<11x6xf32>
    %13 = tensor.empty() : tensor<11xi64>
    %c0_i64 = arith.constant 0 : i64
    %14 = linalg.fill ins(%c0_i64 : i64) outs(%13 : tensor<11xi64>) -> tensor<11xi64>
    %15 = tensor.empty() : tensor<11xf32>
    %cst_2 = arith.constant -3.40282347E+38 : f32
    %16 = linalg.fill ins(%cst_2 : f32) outs(%15 : tensor<11xf32>) -> tensor<11xf32>
    %17:2 = linalg.generic {indexing_maps = [#map4, #map5, #map5], iterator_types = ["parallel", "reduction"]} ins(%collapsed : tensor<11x6xf32>) outs(%14, %16 : tensor<11xi64>, tensor<11xf32>) {
    ^bb0(%in: f32, %out: i64, %out_3: f32):
      %18 = linalg.index 1 : index
      %19 = arith.index_cast %18 : index to i64
      %20 = arith.cmpf ugt, %in, %out_3 : f32
      %21 = arith.cmpf ord, %out_3, %out_3 : f32
      %22 = arith.andi %20, %21 : i1
      %23 = arith.select %22, %in, %out_3 : f32
      %24 = arith.select %22, %19, %out : i64
      linalg.yield %24, %23 : i64, f32
    } -> (tensor<11xi64>, tensor<11xf32>)
    return %17#0 : tensor<11xi64>
  }
}
