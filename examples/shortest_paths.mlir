// Each node's distance from the start, by Bellman and Ford, until no distance
// changes. %start is 0 at the start and infinite elsewhere. No cycle may have a
// negative length.
!floats = tensor<?xf64>
!flags = tensor<?xi1>
!index = tensor<?xi64>

func.func @main(%start: !floats, %length: !floats {ew.static},
                %src: !index {ew.static}, %dst: !index {ew.static}) -> !floats {
  %c0 = arith.constant 0 : index
  %false = arith.constant dense<false> : tensor<i1>
  %true = arith.constant true
  %none = arith.constant 0 : i32
  %nodes = tensor.dim %start, %c0 : !floats
  %nones = tensor.splat %none[%nodes] : tensor<?xi32>

  %distances, %_ = scf.while (%known = %start, %is_open = %true) : (!floats, i1) -> (!floats, i1) {
    scf.condition(%is_open) %known, %is_open : !floats, i1
  } do {
  ^bb0(%known: !floats, %is_open: i1):
    %offer, %count = ew.send_ue_recv add min %known, %length, %src, %dst
        : (!floats, !floats, !index, !index) -> (!floats, tensor<?xi32>)
    // A node without incoming edges is offered 0.
    %has_edges = arith.cmpi ne, %count, %nones : tensor<?xi32>
    %is_less = arith.cmpf olt, %offer, %known : !floats
    %improves = arith.andi %has_edges, %is_less : !flags
    %next = arith.select %improves, %offer, %known : !flags, !floats
    %any = linalg.reduce { arith.ori } ins(%improves : !flags) outs(%false : tensor<i1>) dimensions = [0]
    %has_changed = tensor.extract %any[] : tensor<i1>
    scf.yield %next, %has_changed : !floats, i1
  }
  return %distances : !floats
}
