// Label propagation. In each step a node takes the mean of its in-neighbours'
// scores, one for each label. A node whose label is known keeps it by having a
// self-loop as its only incoming edge.
!scores = tensor<?x?xf32>
!index = tensor<?xi64>

func.func @main(%known: !scores, %src: !index, %dst: !index, %steps: index) -> !scores {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for %step = %c0 to %steps step %c1 iter_args(%scores = %known) -> !scores {
    %next = ew.send_u_recv mean %scores, %src, %dst : (!scores, !index, !index) -> !scores
    scf.yield %next : !scores
  }
  return %out : !scores
}
