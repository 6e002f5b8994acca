// Programs of more than one op.

!x = tensor<?xf32>
!i = tensor<?xi64>

func.func private @step(%x: !x, %src: !i, %dst: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %src, %dst : (!x, !i, !i) -> !x
  return %0 : !x
}

// The edges turn a ring by one place.
// DEFINE: %{turn} = edgewise-run %s --entry=turn --input=[1,2,3] --input=[0,1,2]
// RUN: %{turn} --input=[1,2,0] --input=4 | FileCheck %s --check-prefix=TURNED
// RUN: edgewise-opt %s --emit-bytecode | edgewise-run - --entry=turn --input=[1,2,3] \
// RUN:   --input=[0,1,2] --input=[1,2,0] --input=1 | FileCheck %s --check-prefix=TURNED
// TURNED: [3. 1. 2.]

// A loop that never runs never meets its bad index.
// RUN: %{turn} --input=[1,2,9] --input=0 | FileCheck %s --check-prefix=UNTURNED
// UNTURNED: [1. 2. 3.]
// RUN: not %{turn} --input=[1,2,9] --input=1 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: programs.mlir:7:8: dst[2] = 9 is out of range [0, 3)
func.func @turn(%x: !x, %src: !i, %dst: !i, %steps: index) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %out = scf.for %step = %c0 to %steps step %c1 iter_args(%h = %x) -> !x {
    %next = func.call @step(%h, %src, %dst) : (!x, !i, !i) -> !x
    scf.yield %next : !x
  }
  return %out : !x
}

// Indices that the program computes.
// RUN: edgewise-run %s --entry=relabel --input=[1,2,4] --input=[0,1,2] --input=[1,1,0] | FileCheck %s --check-prefix=RELABEL
// RELABEL: [0. 7. 0.]
func.func @relabel(%x: !x, %src: !i, %labels: !i) -> !x {
  %dst = ew.gather %labels, %src : (!i, !i) -> !i
  %once = func.call @step(%x, %src, %dst) : (!x, !i, !i) -> !x
  %twice = func.call @step(%once, %src, %dst) : (!x, !i, !i) -> !x
  return %twice : !x
}

// RUN: edgewise-run %s --entry=choose --input=[1,2] --input=[1,1] --input=true | FileCheck %s --check-prefix=TRUE
// RUN: edgewise-run %s --entry=choose --input=[1,2] --input=[1,1] --input=false | FileCheck %s --check-prefix=FALSE
// TRUE-COUNT-2:  [0. 4.]
// FALSE-COUNT-2: [1. 2.]
func.func @choose(%x: !x, %i: !i, %condition: i1) -> (!x, !x) {
  %out = scf.if %condition -> !x {
    %0 = func.call @step(%x, %i, %i) : (!x, !i, !i) -> !x
    scf.yield %0 : !x
  } else {
    scf.yield %x : !x
  }
  return %out, %out : !x, !x
}

// A function may have the name of one in the C library.
// RUN: edgewise-run %s --entry=memcpy | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: [1.5 2. ]
func.func @memcpy() -> tensor<2xbf16> {
  %0 = arith.constant dense<[1.5, 2.0]> : tensor<2xbf16>
  return %0 : tensor<2xbf16>
}
