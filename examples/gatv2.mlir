// The edge work of a GATv2 layer (Brody et al., 2022), with attention dropout:
// the logit of an edge is a · leaky_relu(left[src] + right[dst]), for each head.
!scores = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>
!index = tensor<?xi64>

func.func @main(%left: !heads, %right: !heads, %a: tensor<?x?xf32>,
                %src: !index {ew.static}, %dst: !index {ew.static},
                %p: f32, %seed: i64) -> !heads {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.2 : f32
  %edges = tensor.dim %src, %c0 : !index
  %heads = tensor.dim %a, %c0 : tensor<?x?xf32>

  %pair = ew.send_uv add %left, %right, %src, %dst : (!heads, !heads, !index, !index) -> !heads
  %zeros = tensor.splat %zero[%edges, %heads] : !scores
  %logits = linalg.generic {indexing_maps = [affine_map<(e, h, f) -> (e, h, f)>,
                                             affine_map<(e, h, f) -> (h, f)>,
                                             affine_map<(e, h, f) -> (e, h)>],
                            iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%pair, %a : !heads, tensor<?x?xf32>) outs(%zeros : !scores) {
  ^bb0(%value: f32, %weight: f32, %total: f32):
    %leak = arith.mulf %value, %slope : f32
    %activated = arith.maximumf %value, %leak : f32
    %term = arith.mulf %activated, %weight : f32
    %next = arith.addf %total, %term : f32
    linalg.yield %next : f32
  } -> !scores

  %alpha = ew.edge_softmax %logits, %dst : (!scores, !index) -> !scores
  %kept = ew.dropout %alpha, %p, %seed : (!scores, f32, i64) -> !scores
  %weights = tensor.expand_shape %kept [[0], [1, 2]] output_shape [%edges, %heads, 1]
      : !scores into tensor<?x?x1xf32>
  %out = ew.send_ue_recv mul sum %left, %weights, %src, %dst
      : (!heads, tensor<?x?x1xf32>, !index, !index) -> !heads
  return %out : !heads
}
