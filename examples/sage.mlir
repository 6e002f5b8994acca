// A GraphSAGE layer (Hamilton et al., 2017): x W_self + aggregate(x) W_neighbours.
// Choose the aggregation with --entry=mean or --entry=max.
!matrix = tensor<?x?xf32>
!index = tensor<?xi64>

func.func private @combine(%x: !matrix, %pooled: !matrix,
                           %w_self: !matrix, %w_neighbours: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %nodes = tensor.dim %x, %c0 : !matrix
  %width = tensor.dim %w_self, %c1 : !matrix
  %empty = tensor.empty(%nodes, %width) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %own = linalg.matmul ins(%x, %w_self : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %out = linalg.matmul ins(%pooled, %w_neighbours : !matrix, !matrix)
                       outs(%own : !matrix) -> !matrix
  return %out : !matrix
}

func.func @mean(%x: !matrix, %src: !index {ew.static}, %dst: !index {ew.static},
                %w_self: !matrix, %w_neighbours: !matrix) -> !matrix {
  %pooled = ew.send_u_recv mean %x, %src, %dst : (!matrix, !index, !index) -> !matrix
  %out = call @combine(%x, %pooled, %w_self, %w_neighbours)
      : (!matrix, !matrix, !matrix, !matrix) -> !matrix
  return %out : !matrix
}

func.func @max(%x: !matrix, %src: !index {ew.static}, %dst: !index {ew.static},
               %w_self: !matrix, %w_neighbours: !matrix) -> !matrix {
  %pooled = ew.send_u_recv max %x, %src, %dst ties = split
      : (!matrix, !index, !index) -> !matrix
  %out = call @combine(%x, %pooled, %w_self, %w_neighbours)
      : (!matrix, !matrix, !matrix, !matrix) -> !matrix
  return %out : !matrix
}
