// DEFINE: %{lower} = edgewise-opt %s --split-input-file --ew-pipeline="device=cuda:0 stage
// RUN: %{lower}=scheduled" | FileCheck %s --check-prefix=SCHEDULE
// RUN: %{lower}=loops" --verify-roundtrip | FileCheck %s
// RUN: %{lower}=nvvm" | FileCheck %s --check-prefix=NVVM
// RUN: %{lower}=llvm-dialect" | FileCheck %s --check-prefix=PTX

// A row of 16 floats takes four threads, so eight rows share a warp.
// SCHEDULE-LABEL: @narrow
// SCHEDULE: <traversal = grouped, lanes = 4, vectors = 1, prefetch = 4, threads = 4>
// CHECK-LABEL: @ew.narrow
// CHECK: ewrt.gpu_sweep "grouped" %{{.*}} on "cuda:0" {{.*}} @kernels ["sweep0_rows", "sweep0_part0", "sweep0_combine0"]
// CHECK: gpu.func @sweep0_rows
// CHECK: nvvm.shfl.sync
// CHECK: vector.load {{.*}} {alignment = 16 : i64}
// CHECK-NOT: atomic
// NVVM: llvm.func @sweep0_rows(%arg0: !llvm.ptr {llvm.align = 16 : i64, llvm.noalias}, %arg1: i64
// PTX: llvm.mlir.global private constant @kernels("{{.*}}.target sm_80{{.*}}ld.global.nc.v4
!x = tensor<?x16xf32>
!i = tensor<?xi64>
func.func @narrow(%x: !x, %i: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, !i, !i) -> !x
  return %0 : !x
}

// -----
// Rows of an odd length are not aligned, so each thread takes one element.
// SCHEDULE-LABEL: @odd
// SCHEDULE: <traversal = edges, lanes = 1, vectors = 1, threads = 32>
// CHECK-LABEL: @ew.odd
!x = tensor<?x33xf16>
func.func @odd(%x: !x, %i: tensor<?xi32>) -> !x {
  %0 = ew.gather %x, %i : (!x, tensor<?xi32>) -> !x
  return %0 : !x
}

// -----
// CHECK-LABEL: @ew.relayout
// CHECK: gpu.func @sweep0_transposition({{.*}}) workgroup({{.*}} memref<64x65xf16,
// CHECK-COUNT-2: gpu.barrier
!from = tensor<?x?x?x?xf32, #ew.data<layout = nchw>>
!to = tensor<?x?x?x?xf16, #ew.data<layout = nhwc>>
func.func @relayout(%x: !from) -> !to {
  %0 = ew.convert %x : !from to !to
  return %0 : !to
}

// -----
// Only what a CPU leaves to its C library comes from libdevice.
// NVVM-LABEL: @ew.functions
// NVVM-NOT: __nv_
// NVVM: llvm.intr.sqrt
func.func @functions(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = math.rsqrt %x : tensor<?xf32>
  %1 = math.exp %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}
