// PageRank by power iteration, with damping 0.85. The rank of a node without
// outgoing edges is spread over all nodes.
!ranks = tensor<?xf64>
!index = tensor<?xi64>

func.func @main(%src: !index {ew.static}, %dst: !index {ew.static},
                %nodes: index, %steps: index) -> !ranks {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %damping = arith.constant 0.85 : f64
  %count = arith.index_cast %nodes : index to i64
  %total = arith.sitofp %count : i64 to f64
  %even = arith.divf %one, %total : f64

  %ones = tensor.splat %one[%nodes] : !ranks
  %dampings = tensor.splat %damping[%nodes] : !ranks
  %degree = ew.send_u_recv sum %ones, %dst, %src : (!ranks, !index, !index) -> !ranks
  %share = arith.divf %dampings, %degree : !ranks
  %start = tensor.splat %even[%nodes] : !ranks

  %out = scf.for %step = %c0 to %steps step %c1 iter_args(%ranks = %start) -> !ranks {
    %sent = arith.mulf %ranks, %share : !ranks
    %received = ew.send_u_recv sum %sent, %src, %dst : (!ranks, !index, !index) -> !ranks
    // Whatever did not travel along an edge is dealt out evenly.
    %nothing = tensor.splat %zero : tensor<f64>
    %sum = linalg.reduce { arith.addf } ins(%received : !ranks) outs(%nothing : tensor<f64>)
        dimensions = [0]
    %travelled = tensor.extract %sum[] : tensor<f64>
    %rest = arith.subf %one, %travelled : f64
    %each = arith.mulf %rest, %even : f64
    %dealt = tensor.splat %each[%nodes] : !ranks
    %next = arith.addf %received, %dealt : !ranks
    scf.yield %next : !ranks
  }
  return %out : !ranks
}
