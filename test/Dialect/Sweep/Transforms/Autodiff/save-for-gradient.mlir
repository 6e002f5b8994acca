// DEFINE: %{save} = edgewise-opt %s --split-input-file --ew-pipeline=stage=sweeps \
// DEFINE:   --sweep-save-for-gradient=arguments=0,1
// RUN: %{save} | FileCheck %s
// RUN: %{save} --sweep-differentiate=arguments=0,1 --canonicalize \
// RUN:   | FileCheck %s --check-prefix=GRADIENT

!x = tensor<100x32xf32>
!w = tensor<32x32xf32>

// One tensor serves the gradients of both the `tanh` and the square.
// CHECK-LABEL: func @main
// CHECK-SAME:    -> (tensor<100x32xf32>, tensor<100x32xf32> {ew.saved})
// The gradient has its own two matmuls, and not a third.
// GRADIENT-LABEL: func @main
// GRADIENT-COUNT-2: sweep.fold
// GRADIENT-NOT:     sweep.fold
func.func @main(%x: !x, %w: !w) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %0 = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  %1 = math.tanh %0 : !x
  %2 = arith.mulf %1, %1 : !x
  return %2 : !x
}

// -----

!i = tensor<1000xi64>
!x = tensor<100x32xf32>
!e = tensor<1000x32xf32>
!w = tensor<32x32xf32>

// A matmul on edges is computed again.
// CHECK-LABEL: func @main
// CHECK-NOT:     ew.saved
// GRADIENT-LABEL: func @main
// GRADIENT-COUNT-3: sweep.fold
func.func @main(%x: !x, %w: !w, %src: !i, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = ew.send_uv mul %x, %x, %src, %dst : (!x, !x, !i, !i) -> !e
  %1 = linalg.matmul ins(%0, %w : !e, !w) outs(%zeros : !e) -> !e
  %2 = math.tanh %1 : !e
  %3 = ew.segment_reduce sum %2, %dst out_size %n : (!e, !i) -> !x
  return %3 : !x
}

// -----

!i = tensor<1000xi64>
!x = tensor<100x32xf32>
!e = tensor<1000x32xf32>
!w = tensor<32x32xf32>

// Unless its result is a state that the next layer reads.
// CHECK-LABEL: func @main
// CHECK-SAME:    tensor<1000x32xf32> {ew.saved}
// GRADIENT-LABEL: func @main
func.func @main(%e: !e, %w: !w, %src: !i, %dst: !i) -> !x {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !e
  %0 = linalg.matmul ins(%e, %w : !e, !w) outs(%zeros : !e) -> !e
  %state = math.tanh %0 : !e
  %1 = ew.segment_reduce sum %state, %dst out_size %n : (!e, !i) -> !x
  %2 = ew.send_ue_recv mul sum %1, %state, %src, %dst : (!x, !e, !i, !i) -> !x
  return %2 : !x
}
