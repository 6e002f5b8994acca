// RUN: edgewise-opt %s --convert-ewrt-to-llvm --reconcile-unrealized-casts | FileCheck %s

// CHECK-LABEL: llvm.func @entry(%arg0: !llvm.ptr,
// CHECK:        llvm.cond_br %{{.*}}, ^bb1, ^[[FAIL:bb[0-9]]]
// CHECK:        llvm.call @ewrtAllocate(%arg0,
// CHECK-NEXT:   %[[STATUS:.*]] = llvm.load %arg0 : !llvm.ptr -> i32
// CHECK:        llvm.icmp "eq" %[[STATUS]]
// CHECK:        llvm.call @ewrtFree(%arg0,
// CHECK:      ^[[FAIL]]:
// CHECK:        llvm.call @ewrtFail(%arg0,
// CHECK-NEXT:   llvm.return
func.func @entry(%call: !ewrt.call, %ok: i1, %n: index) {
  ewrt.assert %ok, "bad {0}"(%n)
  %0 = memref.alloc(%n) : memref<?x4xf32>
  memref.dealloc %0 : memref<?x4xf32>
  return
}

// A memref takes a word for its address and one for each dynamic extent.
// CHECK-LABEL: llvm.func internal @kernel
// CHECK: %[[THIRD:.*]] = llvm.getelementptr %arg1[16]
// CHECK: %[[EDGE:.*]] = llvm.load %[[THIRD]] : !llvm.ptr -> i64
// CHECK: llvm.call @ewrtReportEdge(%arg0, %{{.*}}, %{{.*}}, %[[EDGE]])
func.func private @kernel(%call: !ewrt.call, %captures: !ewrt.pack, %task: !ewrt.pack) {
  %x, %edge = ewrt.unpack %captures : memref<?x4xf32>, index
  ewrt.report_edge %edge, "bad"
  return
}
