// RUN: edgewise-opt %s --ew-verify-placement --split-input-file --verify-diagnostics

!gpu = tensor<?xf32, #ew.data<place = "cuda:1">>
func.func @place(%x: !gpu, %i: tensor<?xi64>) -> !gpu {
  // expected-error @+1 {{runs on cuda:1, but its operand 1 is on cpu}}
  %0 = ew.gather %x, %i : (!gpu, tensor<?xi64>) -> !gpu
  return %0 : !gpu
}

// -----
func.func @cast(%x: tensor<2xf32, #ew.data<place = "cuda:0">>) {
  // expected-error @+1 {{runs on cpu, but its operand 0 is on cuda:0}}
  %0 = tensor.cast %x : tensor<2xf32, #ew.data<place = "cuda:0">> to tensor<2xf32, #ew.data<place = "cpu">>
  return
}

// -----
!nchw = tensor<?x2x2x2xf32, #ew.data<layout = nchw>>
!nhwc = tensor<?x2x2x2xf32, #ew.data<layout = nhwc>>
func.func @layout(%x: !nchw, %i: tensor<?xi64>) {
  // expected-error @+1 {{runs in nhwc, but its operand 0 is}}
  %0 = ew.gather %x, %i : (!nchw, tensor<?xi64>) -> !nhwc
  return
}
