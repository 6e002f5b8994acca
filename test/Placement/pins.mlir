// DEFINE: %{place} = edgewise-opt %s --ew-assign-devices=machine=gpus
// RUN: %{place}=2 --ew-insert-transforms --ew-verify-placement | FileCheck %s --implicit-check-not=ew.transfer
// RUN: not %{place}=1 2>&1 | FileCheck %s --check-prefix=ONE
// RUN: not %{place}=0 2>&1 | FileCheck %s --check-prefix=NONE
// ONE: cannot use cuda:1: on the machine described, there is 1 CUDA device, cuda:0
// NONE: cannot use cuda:1: on the machine described, there are 0 CUDA devices

!x = tensor<100x8xf32>
!i = tensor<100xi32>

// Alone, the product would run on the host. Between two ops of one GPU, it stays there.
// CHECK-LABEL: @between
// CHECK-COUNT-2: ew.transfer %arg{{.*}} to {{.*}}"cuda:1"
// CHECK-COUNT-3: attributes {ew.place = "cuda:1"}
// CHECK: ew.transfer {{.*}} to tensor<100x8xf32>
func.func @between(%x: !x, %i: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %i, %i {ew.place = "cuda:1"} : (!x, !i, !i) -> !x
  %1 = arith.mulf %0, %0 : !x
  %2 = ew.send_u_recv sum %1, %i, %i {ew.place = "cuda:1"} : (!x, !i, !i) -> !x
  return %2 : !x
}

// Pins win over cost and over fusion.
// CHECK-LABEL: @three_places
// CHECK: ew.transfer %arg0 {{.*}} to {{.*}}"cuda:0"
// CHECK: attributes {ew.place = "cuda:0"}
// CHECK: ew.transfer {{.*}}"cuda:0"{{.*}} to {{.*}}"cuda:1"
// CHECK: attributes {ew.place = "cuda:1"}
// CHECK: ew.transfer {{.*}}"cuda:1"{{.*}} to tensor<100x8xf32>
// CHECK: attributes {ew.place = "cpu"}
func.func @three_places(%x: !x) -> !x {
  %0 = math.exp %x {ew.place = "cuda:0"} : !x
  %1 = math.exp %0 {ew.place = "cuda:1"} : !x
  %2 = math.exp %1 {ew.place = "cpu"} : !x
  return %2 : !x
}

!there = tensor<100x8xf32, #ew.data<place = "cuda:1">>
func.func private @kernel(%x: !there) -> !there {
  %0 = math.exp %x : !there
  return %0 : !there
}

// CHECK-LABEL: @callee_is_key
// CHECK: ew.transfer
// CHECK: attributes {ew.place = "cuda:1"}
// CHECK: ew.transfer
func.func @callee_is_key(%x: !x) -> !x {
  %0 = ew.call @kernel(%x) : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @resident
func.func @resident(%x: !there) -> !there {
  %0 = math.exp %x : !there
  return %0 : !there
}
