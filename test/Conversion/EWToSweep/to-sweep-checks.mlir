// RUN: edgewise-opt %s --convert-to-sweep --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @checked
func.func @checked(%x: tensor<?x4xf32>, %n: index) {
  // CHECK: ewrt.assert {{.*}} "'tensor.cast' gives the extent {0} on axis 0,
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

// -----

func.func @scatter(%x: tensor<4xf32>, %y: tensor<5xf32>) {
  // expected-error@+1 {{Edgewise cannot compile this 'linalg.generic': its output's map affine_map<(d0) -> (d0 + 1)> must give distinct loops or 0s}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i + 1)>],
                       iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%y : tensor<5xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<5xf32>
  return
}

// -----

func.func @chase(%x: tensor<5xindex>, %y: tensor<index>) {
  // expected-error@+1 {{its 'tensor.extract' depends on an accumulator}}
  %0 = linalg.reduce ins(%x : tensor<5xindex>) outs(%y : tensor<index>) dimensions = [0] (%a: index, %at: index) {
    %next = tensor.extract %x[%at] : tensor<5xindex>
    linalg.yield %next : index
  }
  return
}
