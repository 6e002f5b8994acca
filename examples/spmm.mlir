// A sparse matrix times a dense one: row v of the result is the sum, over the
// edges e into v, of weight[e] * x[src[e]].
!rows = tensor<?x?xf32>
!index = tensor<?xi64>

func.func @main(%x: !rows, %weight: tensor<?xf32>,
                %src: !index {ew.static}, %dst: !index {ew.static}) -> !rows {
  %out = ew.send_ue_recv mul sum %x, %weight, %src, %dst
      : (!rows, tensor<?xf32>, !index, !index) -> !rows
  return %out : !rows
}
