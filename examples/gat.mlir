// A two-layer graph attention network (Veličković et al., 2018), for any widths
// and numbers of heads. The edges should include self-loops.
!vector = tensor<?xf32>
!matrix = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>
!index = tensor<?xi64>

// Returns z · a for each node and head.
func.func private @score(%z: !heads, %a: !matrix, %start: !matrix) -> !matrix {
  %out = linalg.contract indexing_maps = [affine_map<(n, h, f) -> (n, h, f)>,
                                          affine_map<(n, h, f) -> (h, f)>,
                                          affine_map<(n, h, f) -> (n, h)>]
      ins(%z, %a : !heads, !matrix) outs(%start : !matrix) -> !matrix
  return %out : !matrix
}

func.func private @attend(%h: !matrix, %src: !index, %dst: !index, %w: !matrix,
                          %a_src: !matrix, %a_dst: !matrix, %a_bias: !vector,
                          %bias: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.2 : f32
  %nodes = tensor.dim %h, %c0 : !matrix
  %edges = tensor.dim %src, %c0 : !index
  %width = tensor.dim %w, %c1 : !matrix
  %heads = tensor.dim %a_src, %c0 : !matrix
  %features = tensor.dim %a_src, %c1 : !matrix

  %zeros = tensor.splat %zero[%nodes, %width] : !matrix
  %flat = linalg.matmul ins(%h, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %z = tensor.expand_shape %flat [[0], [1, 2]] output_shape [%nodes, %heads, %features]
      : !matrix into !heads

  %none = tensor.splat %zero[%nodes, %heads] : !matrix
  %offset = linalg.broadcast ins(%a_bias : !vector) outs(%none : !matrix) dimensions = [0]
  %from = call @score(%z, %a_src, %none) : (!heads, !matrix, !matrix) -> !matrix
  %to = call @score(%z, %a_dst, %offset) : (!heads, !matrix, !matrix) -> !matrix

  // From here on everything becomes one kernel.
  %sum = ew.send_uv add %from, %to, %src, %dst : (!matrix, !matrix, !index, !index) -> !matrix
  %slopes = tensor.splat %slope[%edges, %heads] : !matrix
  %leak = arith.mulf %sum, %slopes : !matrix
  %logits = arith.maximumf %sum, %leak : !matrix
  %alpha = ew.edge_softmax %logits, %dst : (!matrix, !index) -> !matrix
  %weights = tensor.expand_shape %alpha [[0], [1, 2]] output_shape [%edges, %heads, 1]
      : !matrix into tensor<?x?x1xf32>
  %mixed = ew.send_ue_recv mul sum %z, %weights, %src, %dst
      : (!heads, tensor<?x?x1xf32>, !index, !index) -> !heads
  %biases = linalg.broadcast ins(%bias : !matrix) outs(%mixed : !heads) dimensions = [0]
  %biased = arith.addf %mixed, %biases : !heads
  %out = tensor.collapse_shape %biased [[0], [1, 2]] : !heads into !matrix
  return %out : !matrix
}

func.func @main(%x: !matrix, %src: !index {ew.static}, %dst: !index {ew.static},
                %w1: !matrix, %a_src1: !matrix, %a_dst1: !matrix, %a_bias1: !vector, %b1: !matrix,
                %w2: !matrix, %a_src2: !matrix, %a_dst2: !matrix, %a_bias2: !vector, %b2: !matrix)
    -> !matrix {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %first = call @attend(%x, %src, %dst, %w1, %a_src1, %a_dst1, %a_bias1, %b1)
      : (!matrix, !index, !index, !matrix, !matrix, !matrix, !vector, !matrix) -> !matrix
  %hidden = linalg.map ins(%first : !matrix) outs(%first : !matrix) (%value: f32, %unused: f32) {
    %is_positive = arith.cmpf ogt, %value, %zero : f32
    %negative = arith.select %is_positive, %zero, %value : f32
    %exp = math.exp %negative : f32
    %curve = arith.subf %exp, %one : f32
    %elu = arith.select %is_positive, %value, %curve : f32
    linalg.yield %elu : f32
  }
  %logits = call @attend(%hidden, %src, %dst, %w2, %a_src2, %a_dst2, %a_bias2, %b2)
      : (!matrix, !index, !index, !matrix, !matrix, !matrix, !vector, !matrix) -> !matrix
  return %logits : !matrix
}
