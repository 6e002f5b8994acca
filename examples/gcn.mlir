// A two-layer graph convolutional network (Kipf and Welling, 2017), for any
// widths. The edges should include self-loops.
!vector = tensor<?xf32>
!matrix = tensor<?x?xf32>
!index = tensor<?xi64>

func.func private @convolve(%h: !matrix, %w: !matrix, %bias: !vector,
                            %norm: !vector, %src: !index, %dst: !index) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %nodes = tensor.dim %h, %c0 : !matrix
  %width = tensor.dim %w, %c1 : !matrix
  %zeros = tensor.splat %zero[%nodes, %width] : !matrix
  %z = linalg.matmul ins(%h, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %sum = ew.send_ue_recv mul sum %z, %norm, %src, %dst
      : (!matrix, !vector, !index, !index) -> !matrix
  %biases = linalg.broadcast ins(%bias : !vector) outs(%zeros : !matrix) dimensions = [0]
  %out = arith.addf %sum, %biases : !matrix
  return %out : !matrix
}

func.func @main(%x: !matrix, %src: !index {ew.static}, %dst: !index {ew.static},
                %w1: !matrix, %b1: !vector, %w2: !matrix, %b2: !vector) -> !matrix {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %nodes = tensor.dim %x, %c0 : !matrix

  // This depends only on the static edges, so it runs once.
  %ones = tensor.splat %one[%nodes] : !vector
  %degree = ew.send_u_recv sum %ones, %src, %dst : (!vector, !index, !index) -> !vector
  %root = math.rsqrt %degree : !vector
  %norm = ew.send_uv mul %root, %root, %src, %dst
      : (!vector, !vector, !index, !index) -> !vector

  %first = call @convolve(%x, %w1, %b1, %norm, %src, %dst)
      : (!matrix, !matrix, !vector, !vector, !index, !index) -> !matrix
  %hidden = linalg.map ins(%first : !matrix) outs(%first : !matrix) (%value: f32, %unused: f32) {
    %relu = arith.maximumf %value, %zero : f32
    linalg.yield %relu : f32
  }
  %logits = call @convolve(%hidden, %w2, %b2, %norm, %src, %dst)
      : (!matrix, !matrix, !vector, !vector, !index, !index) -> !matrix
  return %logits : !matrix
}
