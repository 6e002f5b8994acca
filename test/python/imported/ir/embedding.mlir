#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x3xi64>) -> tensor<?x3x4xf32> {
    %c0 = arith.constant 0 : index
    %c9 = arith.constant 9 : index
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant dense_resource<torch_tensor_9_4_torch.float32> : tensor<9x4xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x3xi64>
    %0 = tensor.empty(%dim) : tensor<?x3x4xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x3xi64>) outs(%0 : tensor<?x3x4xf32>) {
    ^bb0(%in: i64, %out: f32):
      %2 = arith.index_cast %in : i64 to index
      %3 = linalg.index 2 : index
      %4 = arith.cmpi slt, %2, %c9 : index
      cf.assert %4, "index must be smaller than dim size"
      %5 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %5, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst[%2, %3] : tensor<9x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x3x4xf32>
    return %1 : tensor<?x3x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_9_4_torch.float32: "0x04000000A46A573F41DB7A3FA1471D3FB8826DBF2B3A183F32153CBFAFBB7B3F8FB68D3E15F7DFBE6CD2DCBE9FBD973E58007A3F662644BFA08E243F72FF73BFC8CA0A3FDAC17E3FFCF5653F6E597F3FBDB9FD3E938279BF47EB383FC9AE58BFE7B16D3FC7B9F13EA94F67BE38DC52BEAD78063F47C0623F65E969BF2530563FFBFF7FBF4B03803E8FF1783F6C867E3F1152753F"
    }
  }
#-}
