module {
  func.func @main(%arg0: tensor<?x2x8x8xf32>) -> tensor<?x3x2x2xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_3_2_3_3_torch.float32> : tensor<3x2x3x3xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x2x8x8xf32>
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x2x8x8xf32> to tensor<?x2x10x10xf32>
    %0 = tensor.empty(%dim) : tensor<?x3x4x4xf32>
    %broadcasted = linalg.broadcast ins(%cst_2 : tensor<3xf32>) outs(%0 : tensor<?x3x4x4xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %cst_1 : tensor<?x2x10x10xf32>, tensor<3x2x3x3xf32>) outs(%broadcasted : tensor<?x3x4x4xf32>) -> tensor<?x3x4x4xf32>
    %2 = tensor.empty(%dim) : tensor<?x3x2x2xf32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%2 : tensor<?x3x2x2xf32>) -> tensor<?x3x2x2xf32>
    %4 = tensor.empty() : tensor<2x2xf32>
    %5 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%1, %4 : tensor<?x3x4x4xf32>, tensor<2x2xf32>) outs(%3 : tensor<?x3x2x2xf32>) -> tensor<?x3x2x2xf32>
    return %5 : tensor<?x3x2x2xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_2_3_3_torch.float32: "0x04000000A46A573F41DB7A3FA1471D3FB8826DBF2B3A183F32153CBFAFBB7B3F8FB68D3E15F7DFBE6CD2DCBE9FBD973E58007A3F662644BFA08E243F72FF73BFC8CA0A3FDAC17E3FFCF5653F6E597F3FBDB9FD3E938279BF47EB383FC9AE58BFE7B16D3FC7B9F13EA94F67BE38DC52BEAD78063F47C0623F65E969BF2530563FFBFF7FBF4B03803E8FF1783F6C867E3F1152753F4999123E989D7CBFD1736F3F13487DBF2F8D303FFFED4D3F5F2C683E6803853ED15E5C3FC0900E3F20E77EBF5F9D7F3F57E45BBF86F396BE0D2E323FE806643FB08F223F5A94E4BE",
      torch_tensor_3_torch.float32: "0x04000000B7C7683FCD80323FF7F9A9BE"
    }
  }
#-}
