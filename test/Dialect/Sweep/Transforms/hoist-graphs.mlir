// RUN: edgewise-opt %s --sweep-hoist-graphs | FileCheck %s

// CHECK:      sweep.graph
// CHECK-NEXT: scf.for
// CHECK-NEXT:   ewrt.assert
// CHECK-NEXT:   tensor.extract
func.func @f(%i: tensor<?xi64>, %n: index, %ok: i1) {
  scf.for %step = %n to %n step %n {
    ewrt.assert %ok, "guards the read"()
    %element = tensor.extract %i[%n] : tensor<?xi64>
    %graph = sweep.graph to %i in %n : tensor<?xi64>
    sweep.check %graph
  }
  return
}
