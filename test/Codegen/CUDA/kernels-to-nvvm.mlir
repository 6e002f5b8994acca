// RUN: edgewise-opt %s --convert-kernels-to-nvvm | FileCheck %s

gpu.module @kernels {
  // A memref becomes its address and its dynamic extents.
  // CHECK-LABEL: llvm.func @load(%arg0: !llvm.ptr {llvm.align = 16 : i64, llvm.noalias}, %arg1: i64)
  // CHECK:         nvvm.read.ptx.sreg.tid.x
  // CHECK:         llvm.load
  gpu.func @load(%x: memref<?x4xf32>) kernel {
    %thread = gpu.thread_id x
    %0 = memref.load %x[%thread, %thread] : memref<?x4xf32>
    gpu.return
  }

  // Only what a CPU leaves to its C library comes from libdevice.
  // CHECK-LABEL: llvm.func @functions
  // CHECK-NOT:     __nv_
  // CHECK:         llvm.intr.sqrt
  // CHECK:         llvm.call @__nv_tanf
  gpu.func @functions(%x: f32) kernel {
    %0 = math.rsqrt %x : f32
    %1 = math.tan %0 : f32
    gpu.return
  }
}
