// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<?xi64>
!x = tensor<?x8xf32>
!wide = tensor<?x128xf32>

// CHECK-LABEL: func @mean_and_max
// CHECK:         :2 = sweep.generic
// CHECK-NEXT:      ins(%arg0 at source (d0) -> (d0) : tensor<?x8xf32>)
// CHECK-NOT:     sweep.generic
func.func @mean_and_max(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %0 = ew.send_u_recv mean %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv max %x, %src, %dst : (!x, !i, !i) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: func @three
// CHECK:         :3 = sweep.generic
// CHECK-NOT:     sweep.generic
func.func @three(%x: !x, %src: !i, %dst: !i) -> (!x, !x, !x) {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  %1 = ew.send_u_recv min %x, %src, %dst : (!x, !i, !i) -> !x
  %2 = ew.send_u_recv max %x, %src, %dst : (!x, !i, !i) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: func @not_wide_rows
// CHECK-COUNT-2: sweep.generic
func.func @not_wide_rows(%x: !wide, %src: !i, %dst: !i) -> (!wide, !wide) {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!wide, !i, !i) -> !wide
  // expected-remark @+1 {{apart from a sibling: their rows are too wide to stay in registers}}
  %1 = ew.send_u_recv max %x, %src, %dst : (!wide, !i, !i) -> !wide
  return %0, %1 : !wide, !wide
}

// CHECK-LABEL: func @not_opposite_directions
// CHECK-COUNT-2: sweep.generic
func.func @not_opposite_directions(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  // expected-remark @+1 {{apart from a sibling: they reduce to different ends of the edges}}
  %1 = ew.send_u_recv sum %x, %dst, %src : (!x, !i, !i) -> !x
  return %0, %1 : !x, !x
}
