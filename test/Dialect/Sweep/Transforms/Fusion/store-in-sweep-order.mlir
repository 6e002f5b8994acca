// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse --canonicalize | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>
!x = tensor<?x16xf32>

// CHECK-LABEL: func @static_weights
// CHECK:         %[[SORTED:.*]] = sweep.generic
// CHECK-NEXT:      ins(%arg1 at edge
// CHECK-NEXT:      outs(%{{.*}} at slot
// CHECK:         %[[SORTED]] at slot
func.func @static_weights(%x: !x, %w: !v {ew.static}, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %out = ew.send_ue_recv mul sum %x, %w, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// The copy computes what it stores.
// CHECK-LABEL: func @computed_weights
// CHECK:         %[[SORTED:.*]] = sweep.generic
// CHECK:           outs(%{{.*}} at slot
// CHECK:           math.sqrt
// CHECK:         %[[SORTED]] at slot
func.func @computed_weights(%x: !x, %w: !v {ew.static}, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %roots = math.sqrt %w : !v
  %out = ew.send_ue_recv mul sum %x, %roots, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// CHECK-LABEL: func @not_varying_weights
// CHECK-NOT:     at slot
// CHECK:         %arg1 at edge
// CHECK-NOT:     at slot
func.func @not_varying_weights(%x: !x, %w: !v, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %out = ew.send_ue_recv mul sum %x, %w, %src, %dst : (!x, !v, !i, !i) -> !x
  return %out : !x
}

// CHECK-LABEL: func @not_wide_rows
// CHECK-NOT:     at slot
// CHECK:         %arg1 at edge
// CHECK-NOT:     at slot
func.func @not_wide_rows(%x: !x, %y: !x {ew.static}, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %out = ew.send_ue_recv mul sum %x, %y, %src, %dst : (!x, !x, !i, !i) -> !x
  return %out : !x
}
