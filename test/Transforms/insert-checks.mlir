// RUN: edgewise-opt %s --ew-insert-checks --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @checked
func.func @checked(%x: tensor<?x4xf32>, %n: index) {
  // CHECK: ewrt.assert {{.*}} "'tensor.cast' finds the extent {0} on axis 0,
  // CHECK-NOT: ewrt.assert
  // CHECK: tensor.cast
  %0 = tensor.cast %x : tensor<?x4xf32> to tensor<3x4xf32>
  // CHECK: ewrt.assert {{.*}} "'tensor.dim' asks for axis {0}
  %1 = tensor.dim %x, %n : tensor<?x4xf32>
  // CHECK: ewrt.assert {{.*}} "'scf.for' has the step {0}
  scf.for %i = %n to %n step %n {
  }
  return
}

// -----

func.func @known_to_fail(%x: tensor<?xf32>) {
  %c1 = arith.constant 1 : index
  // expected-error@+1 {{'tensor.dim' asks for axis 1 of a tensor of rank 1}}
  %0 = tensor.dim %x, %c1 : tensor<?xf32>
  return
}
