// The edge work of a graph transformer layer: scaled dot-product attention of
// each node over its in-neighbours, for each head.
!scores = tensor<?x?xf32>
!heads = tensor<?x?x?xf32>
!index = tensor<?xi64>

func.func @main(%query: !heads, %key: !heads, %value: !heads,
                %src: !index {ew.static}, %dst: !index {ew.static}) -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %edges = tensor.dim %src, %c0 : !index
  %heads = tensor.dim %query, %c1 : !heads
  %features = tensor.dim %query, %c2 : !heads
  %count = arith.index_cast %features : index to i64
  %width = arith.sitofp %count : i64 to f32
  %scale = math.rsqrt %width : f32

  %products = ew.send_uv mul %key, %query, %src, %dst
      : (!heads, !heads, !index, !index) -> !heads
  %zeros = tensor.splat %zero[%edges, %heads] : !scores
  %dots = linalg.reduce { arith.addf } ins(%products : !heads) outs(%zeros : !scores)
      dimensions = [2]
  %scales = tensor.splat %scale[%edges, %heads] : !scores
  %logits = arith.mulf %dots, %scales : !scores

  %alpha = ew.edge_softmax %logits, %dst : (!scores, !index) -> !scores
  %weights = tensor.expand_shape %alpha [[0], [1, 2]] output_shape [%edges, %heads, 1]
      : !scores into tensor<?x?x1xf32>
  %out = ew.send_ue_recv mul sum %value, %weights, %src, %dst
      : (!heads, tensor<?x?x1xf32>, !index, !index) -> !heads
  return %out : !heads
}
