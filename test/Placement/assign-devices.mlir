// DEFINE: %{assign} = edgewise-opt %s --split-input-file --ew-assign-devices
// RUN: %{assign}=machine=gpus=0 | FileCheck %s --check-prefix=NONE --implicit-check-not=cuda
// RUN: %{assign}=machine=gpus=1 | FileCheck %s
// RUN: %{assign}=machine=gpus=2 | FileCheck %s --implicit-check-not=cuda:1
// RUN: %{assign}="machine=gpus=2 device=gpu:1" | FileCheck %s --check-prefix=ASKED --implicit-check-not='"cpu"'
// RUN: edgewise-opt %s --split-input-file --ew-fuse --sweep-assign-devices=machine=gpus=1 | FileCheck %s
// NONE: ew.place = "cpu"
// ASKED: ew.place = "cuda:1"

// RUN: not %{assign}="machine=gpus=2 device=cuda:2" 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cannot use cuda:2: on the machine described, there are 2 CUDA devices, cuda:0 to cuda:1
// RUN: not %{assign}=machine=tpus=1 2>&1 | FileCheck %s --check-prefix=MACHINE
// MACHINE: cannot read 'tpus=1'

!x = tensor<100x64xf32>
!i = tensor<1000xi32>
// CHECK-LABEL: @small
// CHECK: ew.place = "cpu"
func.func @small(%x: !x, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  return %0 : !x
}

// -----
!x = tensor<100000x64xf32>
!i = tensor<10000000xi32>
// CHECK-LABEL: @large
// CHECK: ew.place = "cuda:0"
func.func @large(%x: !x, %src: !i {ew.static}, %dst: !i {ew.static}) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  return %0 : !x
}

// -----
// Edge features cost more to upload than to read on the host, unless they are uploaded once.
!y = tensor<1000000x64xf32>
!x = tensor<10000x64xf32>
!i = tensor<1000000xi32>
// CHECK-LABEL: @uploaded_each_call
// CHECK: ew.place = "cpu"
func.func @uploaded_each_call(%x: !x, %y: !y, %i: !i {ew.static}) -> !x {
  %0 = ew.send_ue_recv add max %x, %y, %i, %i : (!x, !y, !i, !i) -> !x
  return %0 : !x
}
// CHECK-LABEL: @uploaded_once
// CHECK: ew.place = "cuda:0"
func.func @uploaded_once(%x: !x, %y: !y {ew.static}, %i: !i {ew.static}) -> !x {
  %0 = ew.send_ue_recv add max %x, %y, %i, %i : (!x, !y, !i, !i) -> !x
  return %0 : !x
}

// -----
// Neither one layer nor one iteration repays the transfers, but fifty do.
!x = tensor<1000000x64xf32>
!i = tensor<1000000xi32>
// CHECK-LABEL: @once
// CHECK: ew.place = "cpu"
func.func @once(%x: !x, %i: !i {ew.static}) -> !x {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, !i, !i) -> !x
  return %0 : !x
}
// CHECK-LABEL: @looped
// CHECK: ew.place = "cuda:0"
// CHECK: ew.place = ["cuda:0"]
func.func @looped(%x: !x, %i: !i {ew.static}) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c50 = arith.constant 50 : index
  %0 = scf.for %n = %c0 to %c50 step %c1 iter_args(%y = %x) -> !x {
    %1 = ew.send_u_recv sum %y, %i, %i : (!x, !i, !i) -> !x
    scf.yield %1 : !x
  }
  return %0 : !x
}
