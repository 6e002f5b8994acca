// RUN: edgewise-opt %s --ew-specialize=shapes=100x8x4,100,scalar | FileCheck %s
// RUN: not edgewise-opt %s --ew-specialize=shapes=100x8x5,100,scalar 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK:      func @main(%arg0: tensor<?x8x4xf32> {ew.example = array<i64: 100, 8, 4>}, %arg1: tensor<?xi64> {{.*}}, %arg2: index)
// CHECK-NEXT: %[[X:.*]] = tensor.cast %arg0 : tensor<?x8x4xf32> to tensor<?x?x4xf32>
// CHECK-NEXT: return %[[X]]
// BAD: argument 0 is 'tensor<?x?x4xf32>', so it cannot have the shape 100x8x5
func.func @main(%x: tensor<?x?x4xf32>, %i: tensor<?xi64>, %n: index) -> tensor<?x?x4xf32> {
  return %x : tensor<?x?x4xf32>
}
