// RUN: edgewise-opt %s --ew-pipeline=stage=buffers --sweep-await-arrivals | FileCheck %s
// DEFINE: %{shard} = edgewise-run %s --shard --device=cpu --emit=loops
// RUN: %{shard} --entry=at_the_sources | FileCheck %s --check-prefix=ROWS
// RUN: %{shard} --entry=by_edges | FileCheck %s --check-prefix=EDGES

!i = tensor<?xi64>
!x = tensor<?x8xf32>

// CHECK-LABEL: func @at_the_sources
// CHECK-NOT:     ewrt.await
// CHECK:         sweep.arriving = array<i32: 0>
// CHECK-NOT:     ewrt.await
// ROWS:          ewrt.halo_move starts
// ROWS-NOT:      ewrt.await
// ROWS:          ewrt.sweep_rows {{.*}} arriving
func.func @at_the_sources(%x: !x {ew.arriving}, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  return %0 : !x
}

// CHECK-LABEL: func @at_both_ends
// CHECK:         ewrt.await %arg0
// CHECK-NEXT:    sweep.generic
func.func @at_both_ends(%x: !x {ew.arriving}, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !x
  %1 = ew.send_ue_recv add sum %x, %0, %src, %dst : (!x, !x, !i, !i) -> !x
  return %1 : !x
}

// A result on edges is swept in their order, which has no rows to begin with.
// CHECK-LABEL: func @by_edges
// CHECK:         ewrt.await %arg0
// CHECK-NOT:     sweep.arriving
// EDGES:         ewrt.halo_move starts
// EDGES:         ewrt.await
// EDGES:         ewrt.sweep_edges
func.func @by_edges(%x: !x {ew.arriving}, %src: !i) -> !x {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  return %0 : !x
}
