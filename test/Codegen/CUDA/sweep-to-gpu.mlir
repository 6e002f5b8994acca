// RUN: edgewise-opt %s --split-input-file --ew-pipeline="device=cuda:0 stage=buffers" \
// RUN:   --convert-graphs-to-runtime --convert-sweep-to-gpu --cse --verify-roundtrip | FileCheck %s

// A thread loads aligned vectors of four edges before it adds one, and uses no atomics.
// CHECK-LABEL: func @narrow
// CHECK:       ewrt.gpu_sweep "balanced" %{{.*}} on "cuda:0" {{.*}} @kernels ["sweep0_rows", "sweep0_combine0"]
// CHECK:       gpu.func @sweep0_rows
// CHECK-NOT:     arith.addf
// CHECK-COUNT-4: vector.load {{.*}} {alignment = 16 : i64}
// CHECK-COUNT-4: arith.addf
// CHECK-NOT:   atomic
!x = tensor<?x16xf32>
!i = tensor<?xi64>
func.func @narrow(%x: !x, %i: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, !i, !i) -> !x
  return %0 : !x
}

// -----

// A relayout goes through shared memory, whose rows are padded against bank conflicts.
// CHECK-LABEL:   func @relayout
// CHECK:         gpu.func @sweep0_transposition({{.*}}) workgroup({{.*}} memref<64x65xf16,
// CHECK-COUNT-2:   gpu.barrier
!from = tensor<?x?x?x?xf32, #ew.data<layout = nchw>>
!to = tensor<?x?x?x?xf16, #ew.data<layout = nhwc>>
func.func @relayout(%x: !from) -> !to {
  %0 = ew.convert %x : !from to !to
  return %0 : !to
}
