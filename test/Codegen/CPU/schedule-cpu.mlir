// RUN: edgewise-opt %s --ew-fuse --ew-schedule-cpu=vector-bits=256 | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: edgewise-opt %s --ew-fuse --ew-schedule-cpu=vector-bits=512 | FileCheck %s --check-prefixes=CHECK,AVX512
// RUN: edgewise-opt %s --ew-pipeline="cpu=aarch64: stage=scheduled" | FileCheck %s --check-prefix=NEON

!i = tensor<?xi64>
!narrow = tensor<?x16xf32>
!wide = tensor<?x1024xf64>

// CHECK-LABEL: func @once
// AVX2:   <traversal = direct, lanes = 8, vectors = 2,
// AVX512: <traversal = direct, lanes = 16, vectors = 1, {{.*}} predicated = true>
// AVX2:   <traversal = grouped, lanes = 4, vectors = 8,
// AVX512: <traversal = grouped, lanes = 8, vectors = 16,
// NEON:   <traversal = direct, lanes = 4, vectors = 4,
// NEON:   <traversal = grouped, lanes = 2, vectors = 16,
func.func @once(%x: !narrow, %y: !wide, %i: !i, %j: !i) -> (!narrow, !wide) {
  %0 = ew.send_u_recv sum %x, %i, %i : (!narrow, !i, !i) -> !narrow
  %1 = ew.send_u_recv sum %y, %j, %j : (!wide, !i, !i) -> !wide
  return %0, %1 : !narrow, !wide
}

// CHECK-LABEL: func @static
// CHECK: traversal = grouped
func.func @static(%x: !narrow, %i: !i {ew.static}) -> !narrow {
  %0 = ew.send_u_recv sum %x, %i, %i : (!narrow, !i, !i) -> !narrow
  return %0 : !narrow
}

// CHECK-LABEL: func @shared
// CHECK:         sweep.graph
// CHECK-NOT:     sweep.graph
// CHECK-COUNT-2: traversal = grouped
func.func @shared(%x: !narrow, %i: !i) -> !narrow {
  %0 = ew.send_u_recv sum %x, %i, %i : (!narrow, !i, !i) -> !narrow
  %1 = ew.send_u_recv max %0, %i, %i : (!narrow, !i, !i) -> !narrow
  return %1 : !narrow
}

// CHECK-LABEL: func @in_a_loop
// CHECK: sweep.graph
// CHECK: scf.for
// CHECK: traversal = grouped
func.func @in_a_loop(%x: !narrow, %i: !i, %steps: index) -> !narrow {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for %step = %c0 to %steps step %c1 iter_args(%h = %x) -> !narrow {
    %next = ew.send_u_recv sum %h, %i, %i : (!narrow, !i, !i) -> !narrow
    scf.yield %next : !narrow
  }
  return %out : !narrow
}

// An f16 result cannot hold f32 accumulators.
// CHECK-LABEL: func @half
// CHECK: traversal = grouped
func.func @half(%x: tensor<?xf16>, %i: !i) -> tensor<?xf16> {
  %0 = ew.segment_reduce sum %x, %i : (tensor<?xf16>, !i) -> tensor<?xf16>
  return %0 : tensor<?xf16>
}

// CHECK-LABEL: func @gather
// CHECK: traversal = edges
func.func @gather(%x: !narrow, %i: !i) -> !narrow {
  %0 = ew.gather %x, %i : (!narrow, !i) -> !narrow
  return %0 : !narrow
}
