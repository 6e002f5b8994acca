// RUN: edgewise-opt %s --ew-differentiate=arguments=0 --ew-fuse | FileCheck %s --check-prefix=X
// RUN: edgewise-opt %s --ew-differentiate=arguments=1 --ew-fuse | FileCheck %s --check-prefix=Y
// RUN: edgewise-opt %s --ew-differentiate | edgewise-run - --input=[[1,2]] --input=[3] \
// RUN:   --input=[0] --input=[0] --input=[[10,100]] | FileCheck %s --check-prefix=VALUES

// The gradient for the sources is a sum on the reversed graph.
// X:     func @main({{.*}}, %arg4: tensor<?x2xf32>) -> tensor<?x2xf32>
// X:     sweep.graph from %arg3 {{.*}} to %arg2
// X:     sweep.reduce addf
// X-NOT: sweep.generic

// That for the edges is a dot product, and needs no grouping.
// Y:     func @main({{.*}}) -> tensor<?xf32>
// Y:     outs(%{{.*}} at edge
// Y:     sweep.fold addf %{{.*}} over 0 tree
// Y-NOT: sweep.reduce

// VALUES:      [ 30. 300.]
// VALUES-NEXT: [210.]

!i = tensor<?xi64>
!x = tensor<?x2xf32>
func.func @main(%x: !x, %y: tensor<?xf32>, %src: !i, %dst: !i) -> !x {
  %out = ew.send_ue_recv mul sum %x, %y, %src, %dst : (!x, tensor<?xf32>, !i, !i) -> !x
  return %out : !x
}
