// DEFINE: %{gradient} = edgewise-opt %s --ew-differentiate
// RUN: %{gradient}=entry=linear | FileCheck %s --check-prefix=LINEAR
// RUN: %{gradient}=entry=taped | FileCheck %s --check-prefix=TAPED
// RUN: %{gradient}=entry=branch | FileCheck %s --check-prefix=BRANCH

!x = tensor<?x8xf32>
!i = tensor<?xi64>

// The gradient of a linear body reads no carried value, so there is no tape.
// LINEAR-LABEL: func @linear
// LINEAR-NOT:     _slice
// LINEAR:         return
func.func @linear(%x: !x, %src: !i, %dst: !i, %n: index) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !x {
    %next = ew.send_u_recv sum %h, %src, %dst : (!x, !i, !i) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}

// TAPED-LABEL: func @taped
// TAPED:         %[[FORWARD:.*]]:2 = scf.for {{.*}} -> (tensor<?x8xf32>, tensor<?x?x8xf32>)
// TAPED:           tensor.insert_slice
// TAPED:         scf.for
// TAPED:           tensor.extract_slice %[[FORWARD]]#1
// TAPED:           math.cos
func.func @taped(%x: !x, %n: index) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !x {
    %next = math.sin %h : !x
    scf.yield %next : !x
  }
  return %y : !x
}

// BRANCH-LABEL: func @branch
// BRANCH:         scf.if %arg1
// BRANCH:           math.cos
// BRANCH:         } else {
// BRANCH:           math.exp
func.func @branch(%x: f32, %flag: i1) -> f32 {
  %y = scf.if %flag -> f32 {
    %0 = math.sin %x : f32
    scf.yield %0 : f32
  } else {
    %0 = math.exp %x : f32
    scf.yield %0 : f32
  }
  return %y : f32
}
