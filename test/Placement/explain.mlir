// DEFINE: %{explain} = edgewise-run %s --device=cpu --explain
// RUN: %{explain} --entry=two_hops | FileCheck %s --check-prefix=HOPS
// RUN: %{explain} --entry=both_ways | FileCheck %s --check-prefix=BOTH
// RUN: %{explain} --entry=activation | FileCheck %s --check-prefix=FUSED
// RUN: %{explain} --entry=activation --no-fuse | FileCheck %s --check-prefix=UNFUSED

!i = tensor<50xi64>
!x = tensor<10x8xf32>

// 10 rows of 8 floats pass from one kernel to the next.
// HOPS:      stored by  bytes  read by  why
// HOPS-NEXT: k1         320    k2       it is read at other nodes
// HOPS-NOT:  same edges
func.func @two_hops(%x: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv sum %0, %src, %dst : (!x, !i, !i) -> !x
  return %1 : !x
}

// Results are no temporaries.
// BOTH-NOT:  stored by
// BOTH:      same edges  why apart
// BOTH-NEXT: k1, k2      they reduce to different ends of the edges
func.func @both_ways(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv sum %x, %dst, %src : (!x, !i, !i) -> !x
  return %0, %1 : !x, !x
}

// FUSED:        k1
// FUSED-NOT:    {{k2|stored by}}
// UNFUSED:      stored by
// UNFUSED-NEXT: k1 1,600 k2 fusion is turned off
// UNFUSED-NEXT: k2 320   k3 fusion is turned off
func.func @activation(%x: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = math.tanh %0 : !x
  return %1 : !x
}
