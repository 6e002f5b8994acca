// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

func.func @edges(%x: tensor<3xf32>, %src: tensor<5xi64>, %dst: tensor<6xi64>) {
  // expected-error@+1 {{needs one row per edge in both src and dst, but they are 'tensor<5xi64>' and 'tensor<6xi64>'}}
  %0 = ew.send_u_recv sum %x, %src, %dst : (tensor<3xf32>, tensor<5xi64>, tensor<6xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @edge_rows(%x: tensor<3xf32>, %src: tensor<?xi64>, %dst: tensor<6xi64>) {
  // expected-error@+1 {{needs one row per edge in both dst and y, but they are 'tensor<6xi64>' and 'tensor<3xf32>'}}
  %0 = ew.send_ue_recv add sum %x, %x, %src, %dst : (tensor<3xf32>, tensor<3xf32>, tensor<?xi64>, tensor<6xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @aligns_on_the_last_axis(%x: tensor<?x8x4xf32>, %y: tensor<?x8xf32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{cannot broadcast the features of x, 'tensor<?x8x4xf32>', against those of y, 'tensor<?x8xf32>'}}
  %0 = ew.send_uv add %x, %y, %i, %i : (tensor<?x8x4xf32>, tensor<?x8xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<?x8x4xf32>
  return
}

// -----

func.func @result_features(%x: tensor<?x4xf32>, %i: tensor<5xi64>) {
  // expected-error@+1 {{has a result of type 'tensor<?x3xf32>', but its operands give the shape [5, 4]}}
  %0 = ew.gather %x, %i : (tensor<?x4xf32>, tensor<5xi64>) -> tensor<?x3xf32>
  return
}

// -----

func.func @result_rank(%x: tensor<?xf32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{has a result of type 'tensor<?x1xf32>', but its operands give the shape [?]}}
  %0 = ew.send_uv mul %x, %x, %i, %i : (tensor<?xf32>, tensor<?xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<?x1xf32>
  return
}

// -----

func.func @result_rows(%x: tensor<3xf32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{has a result of type 'tensor<4xf32>', but its operands give the shape [3]}}
  %0 = ew.send_u_recv sum %x, %i, %i : (tensor<3xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<4xf32>
  return
}

// -----

func.func @count_rows(%x: tensor<3xf32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{needs a dst_count for each row of its result, 'tensor<?xf32>' of shape [3], but it is 'tensor<4xi32>'}}
  %0:2 = ew.send_u_recv sum %x, %i, %i : (tensor<3xf32>, tensor<?xi64>, tensor<?xi64>) -> (tensor<?xf32>, tensor<4xi32>)
  return
}

// -----

func.func @index_type(%x: tensor<3xf32>) {
  // expected-error@+1 {{operand #1 must be 1D tensor of 32-bit signless integer or 64-bit signless integer values, but got 'tensor<3xf32>'}}
  %0 = ew.gather %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @no_row_axis(%x: tensor<f32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{but got 'tensor<f32>'}}
  %0 = ew.gather %x, %i : (tensor<f32>, tensor<?xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @reduce(%x: tensor<?xf32>, %i: tensor<?xi64>) {
  // expected-error@+1 {{sum, mean, max, min}}
  %0 = ew.segment_reduce prod %x, %i : (tensor<?xf32>, tensor<?xi64>) -> tensor<?xf32>
  return
}

// -----

// expected-error@+1 {{'ew.statik' is not allowed here; the attributes are 'ew.static'}}
func.func @misspelt(%i: tensor<?xi64> {ew.statik}) {
  return
}

// -----

func.func @softmax(%x: tensor<3xf32>, %i: tensor<4xi64>) {
  // expected-error@+1 {{needs one row per edge in both dst and logits}}
  %0 = ew.edge_softmax %x, %i : (tensor<3xf32>, tensor<4xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @dropout(%x: tensor<3xf32>, %p: f32, %seed: i64) {
  // expected-error@+1 {{has a result of type 'tensor<4xf32>', but its operand is 'tensor<3xf32>'}}
  %0 = ew.dropout %x, %p, %seed : (tensor<3xf32>, f32, i64) -> tensor<4xf32>
  return
}

// -----

func.func private @f(f32, i32) -> f32

func.func @gradient_by_an_integer(%x: f32, %n: i32) {
  // expected-error@+1 {{cannot differentiate by argument 1: @f takes ('f32', 'i32')}}
  %0 = ew.gradient @f(%x, %n, %x) by [1] : (f32, i32, f32) -> i32
  return
}

// -----

func.func private @f(f32) -> f32

func.func @gradient_without_a_cotangent(%x: f32) {
  // expected-error@+1 {{must have the type '(f32, f32) -> f32'}}
  %0 = ew.gradient @f(%x) by [0] : (f32) -> f32
  return
}
