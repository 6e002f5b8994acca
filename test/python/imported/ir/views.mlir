#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<?x6xf32>) -> (tensor<?x7xf32>, tensor<?xf32>) {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.500000e+00 : f32
    %padded = tensor.pad %arg0 low[1, -1] high[0, 2] {
    ^bb0(%arg1: index, %arg2: index):
      tensor.yield %cst_0 : f32
    } : tensor<?x6xf32> to tensor<?x7xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x6xf32>
    %0 = arith.subi %dim, %c1 : index
    %1 = tensor.empty(%dim) : tensor<?x6xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x6xf32>) -> tensor<?x6xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x6xf32>) outs(%2 : tensor<?x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %4 = linalg.index 0 : index
      %5 = linalg.index 1 : index
      %6 = arith.subi %0, %4 : index
      %extracted = tensor.extract %arg0[%6, %5] : tensor<?x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x6xf32>
    %collapsed = tensor.collapse_shape %3 [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
    return %padded, %collapsed : tensor<?x7xf32>, tensor<?xf32>
  }
}
