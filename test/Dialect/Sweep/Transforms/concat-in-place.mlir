// RUN: edgewise-opt %s --ew-pipeline=stage=scheduled --ew-prepare-bufferization \
// RUN:   --ew-bufferize --canonicalize --cse --sweep-concat-in-place | FileCheck %s

!i = tensor<?xi64>
!x = tensor<?x8xf32>
!both = tensor<?x16xf32>

// CHECK-LABEL: func @both_parts
// CHECK:         outs(%{{.*}} : memref<?x8xf32, strided<[16, 1]>>)
// CHECK:         outs(%{{.*}} : memref<?x8xf32, strided<[16, 1], offset: 8>>)
// CHECK-NOT:     memref.copy
func.func @both_parts(%x: !x, %src: !i, %dst: !i) -> !both {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = ew.gather %x, %dst : (!x, !i) -> !x
  %2 = tensor.concat dim(1) %0, %1 : (!x, !x) -> !both
  return %2 : !both
}

// CHECK-LABEL: func @not_a_part_that_is_returned
// CHECK:         memref.copy
// CHECK-NOT:     memref.copy
func.func @not_a_part_that_is_returned(%x: !x, %src: !i, %dst: !i) -> (!both, !x) {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = ew.gather %x, %dst : (!x, !i) -> !x
  %2 = tensor.concat dim(1) %0, %1 : (!x, !x) -> !both
  return %2, %1 : !both, !x
}
