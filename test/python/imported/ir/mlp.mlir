#map = affine_map<(d0, d1) -> (d1)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
#map3 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @main(%arg0: tensor<?x6xf32>) -> tensor<?x4xf32> {
    %true = arith.constant true
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_8_torch.float32> : tensor<4x8xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_6 = arith.constant 1.000000e-05 : f64
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_6_torch.float32> : tensor<8x6xf32>
    %cst_9 = arith.constant 8.000000e+00 : f64
    %cst_10 = arith.constant 8.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x6xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = tensor.empty() : tensor<6x8xf32>
    %transposed = linalg.transpose ins(%cst_8 : tensor<8x6xf32>) outs(%1 : tensor<6x8xf32>) permutation = [1, 0] 
    %2 = tensor.empty(%dim) : tensor<?x8xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %4 = linalg.matmul ins(%arg0, %transposed : tensor<?x6xf32>, tensor<6x8xf32>) outs(%3 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %5 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %5, "negative values not allowed in new dimensions"
    %6 = tensor.empty(%dim) : tensor<?x8xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_7 : tensor<8xf32>) outs(%6 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    cf.assert %true, "mismatched size for broadcast"
    %8 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%4, %7 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.addf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x8xf32>
    %9 = tensor.empty(%dim) : tensor<?x8xf64>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<?x8xf32>) outs(%9 : tensor<?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %48 = arith.extf %in : f32 to f64
      linalg.yield %48 : f64
    } -> tensor<?x8xf64>
    %11 = tensor.empty(%dim) : tensor<?x1xf64>
    %12 = linalg.fill ins(%cst_0 : f64) outs(%11 : tensor<?x1xf64>) -> tensor<?x1xf64>
    %13 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%10 : tensor<?x8xf64>) outs(%12 : tensor<?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<?x1xf64>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%13 : tensor<?x1xf64>) outs(%11 : tensor<?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_9 : f64
      linalg.yield %48 : f64
    } -> tensor<?x1xf64>
    %15 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%10, %14 : tensor<?x8xf64>, tensor<?x1xf64>) outs(%9 : tensor<?x8xf64>) {
    ^bb0(%in: f64, %in_12: f64, %out: f64):
      %48 = arith.subf %in, %in_12 : f64
      linalg.yield %48 : f64
    } -> tensor<?x8xf64>
    %16 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%15, %15 : tensor<?x8xf64>, tensor<?x8xf64>) outs(%9 : tensor<?x8xf64>) {
    ^bb0(%in: f64, %in_12: f64, %out: f64):
      %48 = arith.mulf %in, %in_12 : f64
      linalg.yield %48 : f64
    } -> tensor<?x8xf64>
    %17 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%16 : tensor<?x8xf64>) outs(%12 : tensor<?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<?x1xf64>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%17 : tensor<?x1xf64>) outs(%11 : tensor<?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_9 : f64
      linalg.yield %48 : f64
    } -> tensor<?x1xf64>
    %19 = tensor.empty(%dim) : tensor<?x1xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%18 : tensor<?x1xf64>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %48 = arith.truncf %in : f64 to f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%19 : tensor<?x1xf32>) -> tensor<?x1xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%8 : tensor<?x8xf32>) outs(%21 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.addf %in, %out : f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<?x1xf32>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.divf %in, %cst_10 : f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<?x1xf32>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_6 : f64 to f32
      %49 = arith.addf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<?x1xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%24 : tensor<?x1xf32>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.rsqrt %in : f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %26 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%8, %23 : tensor<?x8xf32>, tensor<?x1xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.subf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x8xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%26, %25 : tensor<?x8xf32>, tensor<?x1xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.mulf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x8xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel"]} ins(%27, %cst_5 : tensor<?x8xf32>, tensor<8xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.mulf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x8xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel"]} ins(%28, %cst_4 : tensor<?x8xf32>, tensor<8xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.addf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x8xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%29 : tensor<?x8xf32>) outs(%2 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.cmpf ugt, %in, %cst : f32
      %49 = arith.select %48, %in, %cst : f32
      linalg.yield %49 : f32
    } -> tensor<?x8xf32>
    %31 = tensor.empty() : tensor<8x4xf32>
    %transposed_11 = linalg.transpose ins(%cst_3 : tensor<4x8xf32>) outs(%31 : tensor<8x4xf32>) permutation = [1, 0] 
    %32 = tensor.empty(%dim) : tensor<?x4xf32>
    %33 = linalg.fill ins(%cst : f32) outs(%32 : tensor<?x4xf32>) -> tensor<?x4xf32>
    %34 = linalg.matmul ins(%30, %transposed_11 : tensor<?x8xf32>, tensor<8x4xf32>) outs(%33 : tensor<?x4xf32>) -> tensor<?x4xf32>
    cf.assert %5, "negative values not allowed in new dimensions"
    %35 = tensor.empty(%dim) : tensor<?x4xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<4xf32>) outs(%35 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x4xf32>
    cf.assert %true, "mismatched size for broadcast"
    %37 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%34, %36 : tensor<?x4xf32>, tensor<?x4xf32>) outs(%32 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.addf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x4xf32>
    %38 = tensor.empty(%dim) : tensor<?xi64>
    %39 = linalg.fill ins(%c0_i64 : i64) outs(%38 : tensor<?xi64>) -> tensor<?xi64>
    %40 = tensor.empty(%dim) : tensor<?xf32>
    %41 = linalg.fill ins(%cst_1 : f32) outs(%40 : tensor<?xf32>) -> tensor<?xf32>
    %42:2 = linalg.generic {indexing_maps = [#map1, #map3, #map3], iterator_types = ["parallel", "reduction"]} ins(%37 : tensor<?x4xf32>) outs(%41, %39 : tensor<?xf32>, tensor<?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_12: i64):
      %48 = linalg.index 1 : index
      %49 = arith.index_cast %48 : index to i64
      %50 = arith.maximumf %in, %out : f32
      %51 = arith.cmpf ogt, %in, %out : f32
      %52 = arith.select %51, %49, %out_12 : i64
      linalg.yield %50, %52 : f32, i64
    } -> (tensor<?xf32>, tensor<?xi64>)
    %expanded = tensor.expand_shape %42#0 [[0, 1]] output_shape [%dim, 1] : tensor<?xf32> into tensor<?x1xf32>
    %43 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%37, %expanded : tensor<?x4xf32>, tensor<?x1xf32>) outs(%32 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.subf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x4xf32>
    %44 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%43 : tensor<?x4xf32>) outs(%32 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.exp %in : f32
      linalg.yield %48 : f32
    } -> tensor<?x4xf32>
    %45 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%44 : tensor<?x4xf32>) outs(%21 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.addf %in, %out : f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %46 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%45 : tensor<?x1xf32>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.log %in : f32
      linalg.yield %48 : f32
    } -> tensor<?x1xf32>
    %47 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%43, %46 : tensor<?x4xf32>, tensor<?x1xf32>) outs(%32 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %48 = arith.subf %in, %in_12 : f32
      linalg.yield %48 : f32
    } -> tensor<?x4xf32>
    return %47 : tensor<?x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32: "0x040000008C0F8FBEB192B13D294E6E3FA0D0C13D",
      torch_tensor_4_8_torch.float32: "0x04000000107C75BFC89C4ABF5A3D483E238A633FEF447FBF435F7E3F895101BFC37C68BF190DCABEB940CDBE28A16ABFEF6EF3BE56B57C3F5AF97FBF4E1D5A3FE626903E699639BFF6716BBF3FB634BF3EB6AA3E45704E3FCAD97EBFFBCD743FB7D8A6BE78CA79BF5DEF16BFEF211BBFBDC17CBF692469BE279F673F9A1D76BFD07A273F",
      torch_tensor_8_torch.float32_2: "0x04000000CFBD41BFFB2371BFD93538BF4AA75D3FF750F3BE42B1213F47C87FBF7FBA0DBE",
      torch_tensor_8_torch.float32_1: "0x04000000C381103E53DC67BE541E79BFC1AE3F3D219CF73E094B9FBEC11413BF0133423F",
      torch_tensor_8_torch.float32: "0x04000000B7C7683FCD80323FF7F9A9BE28B550BF3C717F3F44C277BF14B1C13EE348753F",
      torch_tensor_8_6_torch.float32: "0x04000000A46A573F41DB7A3FA1471D3FB8826DBF2B3A183F32153CBFAFBB7B3F8FB68D3E15F7DFBE6CD2DCBE9FBD973E58007A3F662644BFA08E243F72FF73BFC8CA0A3FDAC17E3FFCF5653F6E597F3FBDB9FD3E938279BF47EB383FC9AE58BFE7B16D3FC7B9F13EA94F67BE38DC52BEAD78063F47C0623F65E969BF2530563FFBFF7FBF4B03803E8FF1783F6C867E3F1152753F4999123E989D7CBFD1736F3F13487DBF2F8D303FFFED4D3F5F2C683E6803853ED15E5C3FC0900E3F20E77EBF5F9D7F3F"
    }
  }
#-}
