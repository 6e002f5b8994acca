// RUN: edgewise-opt %s --ew-lower-signatures | FileCheck %s

// CHECK:      func @ew.swap(%arg0: !ewrt.call) {
// CHECK-NEXT:   %[[X:.*]] = ewrt.argument 0 : memref<?xf32>
// CHECK-NEXT:   %[[BOX:.*]] = ewrt.argument 1 : memref<index>
// CHECK-NEXT:   %[[N:.*]] = memref.load %[[BOX]]
// CHECK-NEXT:   %[[OUT:.*]] = memref.alloc() {ewrt.result = 0 : i64} : memref<index>
// CHECK-NEXT:   memref.store %[[N]], %[[OUT]]
// CHECK-NEXT:   ewrt.result 0, %[[OUT]]
// CHECK-NEXT:   ewrt.result 1, %[[X]]
// CHECK-NEXT:   return{{$}}
func.func @swap(%x: memref<?xf32>, %n: index) -> (index, memref<?xf32>) {
  return %n, %x : index, memref<?xf32>
}

// CHECK: func private @helper(%arg0: index)
func.func private @helper(%n: index) {
  return
}
