// How far each node is from its neighbours: the mean of |x[src] - x[dst]|.
!rows = tensor<?x2xf32>
!index = tensor<?xi64>

func.func @main(%x: !rows, %src: !index {ew.static}, %dst: !index {ew.static}) -> !rows {
  %c0 = arith.constant 0 : index
  %nodes = tensor.dim %x, %c0 : !rows
  %differences = ew.send_uv sub %x, %x, %src, %dst : (!rows, !rows, !index, !index) -> !rows
  %distances = math.absf %differences : !rows
  %out = ew.segment_reduce mean %distances, %dst out_size %nodes : (!rows, !index) -> !rows
  return %out : !rows
}

// RUN: edgewise-opt %s --ew-fuse | FileCheck %s --implicit-check-not="at edge"
// CHECK:     sweep.generic
// CHECK:       math.absf
// CHECK-NEXT:  sweep.reduce addf
// CHECK-NOT: sweep.generic
