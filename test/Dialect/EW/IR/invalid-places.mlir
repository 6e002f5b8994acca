// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{'gpu:x' is not a place; expected cpu, or cuda:N or gpu:N}}
!t = tensor<2xf32, #ew.data<place = "gpu:x">>

// -----
// expected-error @+1 {{'chwn' is not a layout; expected nchw or nhwc}}
!t = tensor<1x1x1x1xf32, #ew.data<layout = chwn>>

// -----
// expected-error @+1 {{given to a tensor of rank 3, but layouts and relayouts are for rank 4}}
!t = tensor<1x2x3xf32, #ew.data<layout = nchw>>

// -----
func.func @f(%x: tensor<1x2x3xf32>) {
  // expected-error @+1 {{of rank 3, but layouts are for rank 4}}
  %0 = ew.relayout %x : tensor<1x2x3xf32> to tensor<1x3x2xf32>
  return
}

// -----
func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{has one duty, but also changes the place from cpu to cuda:0}}
  %0 = ew.cast %x : tensor<2xf32> to tensor<2xf16, #ew.data<place = "cuda:0">>
  return
}

// -----
!from = tensor<1x2x3x4xf32, #ew.data<layout = nchw>>
func.func @f(%x: !from) {
  // expected-error @+1 {{has one duty, but also changes the element type from 'f32' to 'f16'}}
  %0 = ew.relayout %x : !from to tensor<1x3x4x2xf16, #ew.data<layout = nhwc>>
  return
}

// -----
!from = tensor<1x2x3x4xf32, #ew.data<layout = nchw>>
func.func @f(%x: !from) {
  // expected-error @+1 {{has one duty, but also changes the layout from nchw to nhwc}}
  %0 = ew.transfer %x : !from to tensor<1x3x4x2xf32, #ew.data<layout = nhwc, place = "cuda:0">>
  return
}

// -----
!from = tensor<1x2x3x4xf32, #ew.data<layout = nchw>>
func.func @f(%x: !from) {
  // expected-error @+1 {{the result has the shape [1, 3, 4, 2]}}
  %0 = ew.relayout %x : !from to tensor<1x2x3x4xf32, #ew.data<layout = nhwc>>
  return
}

// -----
func.func private @g(tensor<3xf64>)
func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{operand 0: cannot convert 'tensor<2xf32>' to 'tensor<3xf64>'}}
  ew.call @g(%x) : (tensor<2xf32>) -> ()
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{is given the type 'tpu'; expected cpu, cuda, gpu or auto}}
  %0 = ew.get_places "tpu" count 0
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{is given the count -1}}
  %0 = ew.get_places "cpu" count -1
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{'tpu:0' is not a place}}
  %0:8 = ew.device_properties "tpu:0"
  return
}

// -----
func.func @f(%x: tensor<?xf32>, %places: !ew.places) {
  // expected-error @+1 {{needs a body that ends in an 'ew.yield' of ('tensor<?xf16>')}}
  %0 = ew.parallel_do %places (%part = %x : tensor<?xf32>) -> tensor<?xf16> {
    ew.yield %part : tensor<?xf32>
  }
  return
}
