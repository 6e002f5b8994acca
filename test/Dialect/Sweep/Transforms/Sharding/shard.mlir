// DEFINE: %{check} = FileCheck %s --implicit-check-not=halo_move --implicit-check-not=ewrt.collective
// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-shard --canonicalize --cse \
// RUN:   --split-input-file --verify-diagnostics | %{check}
// RUN: edgewise-opt %s --ew-shard --split-input-file --verify-diagnostics | %{check}

// Two sweeps read a value that is made from narrower rows. Those are exchanged, once.
// CHECK-LABEL: @narrowest
// CHECK-SAME: %arg0: tensor<?x4xf32> {ew.shard = array<i32: 1, 0>}, %arg1: tensor<4x64xf32>,
// CHECK-SAME: %arg3: tensor<?xi64> {ew.shard = array<i32: 2, 1>}
// CHECK: ewrt.halo_move %{{.*}}, %arg0
!x = tensor<100x4xf32>
!z = tensor<100x64xf32>
!i = tensor<?xi64>
func.func @narrowest(%x: !x, %w: tensor<4x64xf32>, %src: !i, %dst: !i) -> (!z, !z) {
  %zeros = tensor.empty() : !z
  %z = linalg.matmul ins(%x, %w : !x, tensor<4x64xf32>) outs(%zeros : !z) -> !z
  %0 = ew.send_u_recv sum %z, %src, %dst : (!z, !i, !i) -> !z
  %1 = ew.send_u_recv max %z, %src, %dst : (!z, !i, !i) -> !z
  return %0, %1 : !z, !z
}

// -----
// A layer that narrows is computed first, and a sum over all nodes takes one collective.
// CHECK-LABEL: @narrowing
// CHECK: ewrt.halo_move {{.*}} : tensor<?x4xf32>
// CHECK: ewrt.collective {{.*}} : tensor<1x4xf32>
!x = tensor<100x64xf32>
!z = tensor<100x4xf32>
!i = tensor<?xi64>
func.func @narrowing(%x: !x, %w: tensor<64x4xf32>, %src: !i, %dst: !i) -> tensor<4xf32> {
  %zeros = tensor.empty() : !z
  %z = linalg.matmul ins(%x, %w : !x, tensor<64x4xf32>) outs(%zeros : !z) -> !z
  %0 = ew.send_u_recv sum %z, %src, %dst : (!z, !i, !i) -> !z
  %none = tensor.empty() : tensor<4xf32>
  %1 = linalg.reduce {arith.addf} ins(%0 : !z) outs(%none : tensor<4xf32>) dimensions = [0]
  return %1 : tensor<4xf32>
}

// -----
!x = tensor<8x4xf32>
func.func @transposed(%x: !x, %i: tensor<?xi64>) -> tensor<4x8xf32> {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, tensor<?xi64>, tensor<?xi64>) -> !x
  %empty = tensor.empty() : tensor<4x8xf32>
  // expected-error @+1 {{cannot shard this: axis 1 of 'tensor<4x8xf32>' counts nodes or edges}}
  %1 = linalg.transpose ins(%0 : !x) outs(%empty : tensor<4x8xf32>) permutation = [1, 0]
  return %1 : tensor<4x8xf32>
}

// -----
!x = tensor<8xf32>
func.func @one_node(%x: !x, %i: tensor<?xi64>, %node: index) -> f32 {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, tensor<?xi64>, tensor<?xi64>) -> !x
  // expected-error @+1 {{'tensor.extract' needs all the nodes or edges of a tensor, or a single one}}
  %1 = tensor.extract %0[%node] : !x
  return %1 : f32
}

// -----
!x = tensor<8xf32>
func.func @shifted(%x: !x, %i: tensor<?xi64>) -> tensor<2xf32> {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, tensor<?xi64>, tensor<?xi64>) -> !x
  // expected-error @+1 {{must take consecutive rows from the first on}}
  %1 = tensor.extract_slice %0[3] [2] [1] : !x to tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----
func.func @by_hand() -> index {
  // expected-error @+1 {{the program already divides its work}}
  %0 = ew.rank
  return %0 : index
}
