#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<7x6xf32>) -> tensor<7x4xf32> {
    %cst = arith.constant dense<0.000000e+00> : tensor<1xf32>
    %0 = tosa.const_shape  {values = dense<[1, 7, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %1 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %cst_0 = arith.constant dense<0> : tensor<1xi8>
    %2 = tosa.const_shape  {values = dense<[1, 7, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %3 = tosa.const_shape  {values = dense<[7, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %cst_1 = arith.constant dense<[[[0.841470957, 0.983332574, -0.766210913, 0.997458338, 0.472120494, 0.836672127, 0.143162861, 0.226731762], [0.979908049, 0.276783437, 0.642801285, 0.495557696, -0.225889817, -0.999999701, -0.986779689, 0.259791613], [0.61437422, -0.437431961, -0.953116536, -0.974648654, -0.205918193, 0.250025123, 0.935360968, 0.860821783], [-0.927775859, -0.431292892, 0.542156696, 0.722340047, 0.525278866, 0.972435891, -9.893810e-01, 0.55689621], [0.594637573, 0.296368569, 0.99514544, -8.464170e-01, 0.885746419, 0.994238615, 0.68965429, -0.995714187], [-0.734698415, 0.976567745, 0.898284674, 0.928495824, -0.913717567, 0.958283483, 0.804412782, 0.998495042]]]> : tensor<1x6x8xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<1x8xf32>
    %cst_3 = arith.constant dense<1.250000e-01> : tensor<1x1xf64>
    %cst_4 = arith.constant dense<1.250000e-01> : tensor<1x1xf32>
    %cst_5 = arith.constant dense<9.99999974E-6> : tensor<1x1xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<1x8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<1x8xf32>
    %cst_8 = arith.constant dense<[[[-0.958924293, -0.394631177, -0.724951326, -0.975745677], [-0.791454792, -0.40088442, -0.919707655, -0.589589894], [0.195546538, -0.916521549, -0.705905854, -0.605986535], [0.888826549, -0.475455731, 0.333421648, -0.987331211], [-0.997145593, 0.987141966, 0.806400597, -0.227677956], [0.993641078, -0.999898552, -0.995510697, 0.904772222], [-0.505150378, 0.852009654, 9.562680e-01, -0.961389183], [-0.908153712, 0.281546772, -0.325872153, 0.65421772]]]> : tensor<1x8x4xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<1x4xf32>
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2]] output_shape [1, 7, 6] : tensor<7x6xf32> into tensor<1x7x6xf32>
    %cst_10 = arith.constant 0.000000e+00 : f32
    %4 = tensor.empty() : tensor<1x7x8xf32>
    %5 = linalg.fill ins(%cst_10 : f32) outs(%4 : tensor<1x7x8xf32>) -> tensor<1x7x8xf32>
    %6 = linalg.batch_matmul ins(%expanded, %cst_1 : tensor<1x7x6xf32>, tensor<1x6x8xf32>) outs(%5 : tensor<1x7x8xf32>) -> tensor<1x7x8xf32>
    %collapsed = tensor.collapse_shape %6 [[0, 1], [2]] : tensor<1x7x8xf32> into tensor<7x8xf32>
    %7 = tensor.empty() : tensor<7x8xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%collapsed, %cst_2 : tensor<7x8xf32>, tensor<1x8xf32>) outs(%7 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.addf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x8xf32>
    %9 = tensor.empty() : tensor<7x8xf64>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<7x8xf32>) outs(%9 : tensor<7x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %60 = arith.extf %in : f32 to f64
      linalg.yield %60 : f64
    } -> tensor<7x8xf64>
    %11 = tensor.empty() : tensor<7xf64>
    %cst_11 = arith.constant 0.000000e+00 : f64
    %12 = linalg.fill ins(%cst_11 : f64) outs(%11 : tensor<7xf64>) -> tensor<7xf64>
    %reduced = linalg.reduce ins(%10 : tensor<7x8xf64>) outs(%12 : tensor<7xf64>) dimensions = [1] 
      (%in: f64, %init: f64) {
        %60 = arith.addf %in, %init : f64
        linalg.yield %60 : f64
      }
    %expanded_12 = tensor.expand_shape %reduced [[0, 1]] output_shape [7, 1] : tensor<7xf64> into tensor<7x1xf64>
    %13 = tensor.empty() : tensor<7x1xf64>
    %14 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded_12, %cst_3 : tensor<7x1xf64>, tensor<1x1xf64>) outs(%13 : tensor<7x1xf64>) {
    ^bb0(%in: f64, %in_28: f64, %out: f64):
      %60 = arith.mulf %in, %in_28 : f64
      linalg.yield %60 : f64
    } -> tensor<7x1xf64>
    %15 = tensor.empty() : tensor<7x8xf64>
    %16 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%10, %14 : tensor<7x8xf64>, tensor<7x1xf64>) outs(%15 : tensor<7x8xf64>) {
    ^bb0(%in: f64, %in_28: f64, %out: f64):
      %60 = arith.subf %in, %in_28 : f64
      linalg.yield %60 : f64
    } -> tensor<7x8xf64>
    %17 = tensor.empty() : tensor<7x8xf64>
    %18 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%16, %16 : tensor<7x8xf64>, tensor<7x8xf64>) outs(%17 : tensor<7x8xf64>) {
    ^bb0(%in: f64, %in_28: f64, %out: f64):
      %60 = arith.mulf %in, %in_28 : f64
      linalg.yield %60 : f64
    } -> tensor<7x8xf64>
    %19 = tensor.empty() : tensor<7xf64>
    %cst_13 = arith.constant 0.000000e+00 : f64
    %20 = linalg.fill ins(%cst_13 : f64) outs(%19 : tensor<7xf64>) -> tensor<7xf64>
    %reduced_14 = linalg.reduce ins(%18 : tensor<7x8xf64>) outs(%20 : tensor<7xf64>) dimensions = [1] 
      (%in: f64, %init: f64) {
        %60 = arith.addf %in, %init : f64
        linalg.yield %60 : f64
      }
    %expanded_15 = tensor.expand_shape %reduced_14 [[0, 1]] output_shape [7, 1] : tensor<7xf64> into tensor<7x1xf64>
    %21 = tensor.empty() : tensor<7x1xf64>
    %22 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded_15, %cst_3 : tensor<7x1xf64>, tensor<1x1xf64>) outs(%21 : tensor<7x1xf64>) {
    ^bb0(%in: f64, %in_28: f64, %out: f64):
      %60 = arith.mulf %in, %in_28 : f64
      linalg.yield %60 : f64
    } -> tensor<7x1xf64>
    %23 = tensor.empty() : tensor<7x1xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<7x1xf64>) outs(%23 : tensor<7x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %60 = arith.truncf %in : f64 to f32
      linalg.yield %60 : f32
    } -> tensor<7x1xf32>
    %25 = tensor.empty() : tensor<7xf32>
    %cst_16 = arith.constant 0.000000e+00 : f32
    %26 = linalg.fill ins(%cst_16 : f32) outs(%25 : tensor<7xf32>) -> tensor<7xf32>
    %reduced_17 = linalg.reduce ins(%8 : tensor<7x8xf32>) outs(%26 : tensor<7xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %60 = arith.addf %in, %init : f32
        linalg.yield %60 : f32
      }
    %expanded_18 = tensor.expand_shape %reduced_17 [[0, 1]] output_shape [7, 1] : tensor<7xf32> into tensor<7x1xf32>
    %27 = tensor.empty() : tensor<7x1xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded_18, %cst_4 : tensor<7x1xf32>, tensor<1x1xf32>) outs(%27 : tensor<7x1xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.mulf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x1xf32>
    %29 = tensor.empty() : tensor<7x1xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%24, %cst_5 : tensor<7x1xf32>, tensor<1x1xf32>) outs(%29 : tensor<7x1xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.addf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x1xf32>
    %31 = tensor.empty() : tensor<7x1xf32>
    %32 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<7x1xf32>) outs(%31 : tensor<7x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %60 = math.rsqrt %in : f32
      linalg.yield %60 : f32
    } -> tensor<7x1xf32>
    %33 = tensor.empty() : tensor<7x8xf32>
    %34 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%8, %28 : tensor<7x8xf32>, tensor<7x1xf32>) outs(%33 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.subf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x8xf32>
    %35 = tensor.empty() : tensor<7x8xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%34, %32 : tensor<7x8xf32>, tensor<7x1xf32>) outs(%35 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.mulf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x8xf32>
    %37 = tensor.empty() : tensor<7x8xf32>
    %38 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%36, %cst_6 : tensor<7x8xf32>, tensor<1x8xf32>) outs(%37 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.mulf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x8xf32>
    %39 = tensor.empty() : tensor<7x8xf32>
    %40 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%38, %cst_7 : tensor<7x8xf32>, tensor<1x8xf32>) outs(%39 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.addf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x8xf32>
    %41 = tensor.empty() : tensor<7x8xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%40 : tensor<7x8xf32>) outs(%41 : tensor<7x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst_28 = arith.constant 0.000000e+00 : f32
      %cst_29 = arith.constant 3.40282347E+38 : f32
      %60 = arith.minimumf %in, %cst_29 : f32
      %61 = arith.maximumf %60, %cst_28 : f32
      linalg.yield %61 : f32
    } -> tensor<7x8xf32>
    %expanded_19 = tensor.expand_shape %42 [[0, 1], [2]] output_shape [1, 7, 8] : tensor<7x8xf32> into tensor<1x7x8xf32>
    %cst_20 = arith.constant 0.000000e+00 : f32
    %43 = tensor.empty() : tensor<1x7x4xf32>
    %44 = linalg.fill ins(%cst_20 : f32) outs(%43 : tensor<1x7x4xf32>) -> tensor<1x7x4xf32>
    %45 = linalg.batch_matmul ins(%expanded_19, %cst_8 : tensor<1x7x8xf32>, tensor<1x8x4xf32>) outs(%44 : tensor<1x7x4xf32>) -> tensor<1x7x4xf32>
    %collapsed_21 = tensor.collapse_shape %45 [[0, 1], [2]] : tensor<1x7x4xf32> into tensor<7x4xf32>
    %46 = tensor.empty() : tensor<7x4xf32>
    %47 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%collapsed_21, %cst_9 : tensor<7x4xf32>, tensor<1x4xf32>) outs(%46 : tensor<7x4xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.addf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x4xf32>
    %48 = tensor.empty() : tensor<7xf32>
    %cst_22 = arith.constant -3.40282347E+38 : f32
    %49 = linalg.fill ins(%cst_22 : f32) outs(%48 : tensor<7xf32>) -> tensor<7xf32>
    %reduced_23 = linalg.reduce ins(%47 : tensor<7x4xf32>) outs(%49 : tensor<7xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %60 = arith.maximumf %in, %init : f32
        linalg.yield %60 : f32
      }
    %expanded_24 = tensor.expand_shape %reduced_23 [[0, 1]] output_shape [7, 1] : tensor<7xf32> into tensor<7x1xf32>
    %50 = tensor.empty() : tensor<7x4xf32>
    %51 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%47, %expanded_24 : tensor<7x4xf32>, tensor<7x1xf32>) outs(%50 : tensor<7x4xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.subf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x4xf32>
    %52 = tensor.empty() : tensor<7x4xf32>
    %53 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%51 : tensor<7x4xf32>) outs(%52 : tensor<7x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %60 = math.exp %in : f32
      linalg.yield %60 : f32
    } -> tensor<7x4xf32>
    %54 = tensor.empty() : tensor<7xf32>
    %cst_25 = arith.constant 0.000000e+00 : f32
    %55 = linalg.fill ins(%cst_25 : f32) outs(%54 : tensor<7xf32>) -> tensor<7xf32>
    %reduced_26 = linalg.reduce ins(%53 : tensor<7x4xf32>) outs(%55 : tensor<7xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %60 = arith.addf %in, %init : f32
        linalg.yield %60 : f32
      }
    %expanded_27 = tensor.expand_shape %reduced_26 [[0, 1]] output_shape [7, 1] : tensor<7xf32> into tensor<7x1xf32>
    %56 = tensor.empty() : tensor<7x1xf32>
    %57 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded_27 : tensor<7x1xf32>) outs(%56 : tensor<7x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %60 = math.log %in : f32
      linalg.yield %60 : f32
    } -> tensor<7x1xf32>
    %58 = tensor.empty() : tensor<7x4xf32>
    %59 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%51, %57 : tensor<7x4xf32>, tensor<7x1xf32>) outs(%58 : tensor<7x4xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %60 = arith.subf %in, %in_28 : f32
      linalg.yield %60 : f32
    } -> tensor<7x4xf32>
    return %59 : tensor<7x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32: "0x04000000B7C7683FCD80323FF7F9A9BE28B550BF3C717F3F44C277BF14B1C13EE348753F",
      torch_tensor_8_torch.float32_1: "0x04000000C381103E53DC67BE541E79BFC1AE3F3D219CF73E094B9FBEC11413BF0133423F",
      torch_tensor_8_torch.float32_2: "0x04000000CFBD41BFFB2371BFD93538BF4AA75D3FF750F3BE42B1213F47C87FBF7FBA0DBE",
      torch_tensor_4_torch.float32: "0x040000008C0F8FBEB192B13D294E6E3FA0D0C13D"
    }
  }
#-}
