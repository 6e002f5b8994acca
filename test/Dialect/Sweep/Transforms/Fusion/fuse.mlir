// The pass as a whole. Each of its rules has a file of its own.

// DEFINE: %{sweeps} = edgewise-opt %s --ew-pipeline=stage=sweeps
// RUN: %{sweeps} --sweep-fuse | FileCheck %s --implicit-check-not=sweep.generic
// RUN: edgewise-opt %s --ew-fuse | FileCheck %s --implicit-check-not=sweep.generic
// RUN: %{sweeps} --sweep-fuse="keep-apart remarks" 2>&1 | FileCheck %s --check-prefix=APART

// A gather, a product, a sum and an activation are one kernel.
// CHECK:      sweep.generic
// CHECK-NEXT:   ins(%{{.*}} at {{source|edge}}
// CHECK:        arith.mulf
// CHECK-NEXT:   sweep.reduce addf
// CHECK-NEXT:   math.tanh

// APART-COUNT-3: remark: stored: fusion is turned off
// APART-COUNT-4: = sweep.generic

!i = tensor<?xi64>
!x = tensor<?x8xf32>
func.func @main(%x: !x, %w: tensor<?xf32>, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_ue_recv mul sum %x, %w, %src, %dst : (!x, tensor<?xf32>, !i, !i) -> !x
  %1 = math.tanh %0 : !x
  return %1 : !x
}
