// RUN: edgewise-opt %s --ew-pipeline="device=cuda:0 stage=nvvm" --ew-compile-kernels \
// RUN:   | FileCheck %s --implicit-check-not=gpu.module

// Inputs are loaded as vectors, through the read-only cache.
// CHECK: ewrt.gpu_code @kernels "{{.*}}.target sm_75{{.*}}.entry sweep0_rows{{.*}}ld.global.nc.v4
!x = tensor<?x16xf32>
!i = tensor<?xi64>
func.func @narrow(%x: !x, %i: !i) -> !x {
  %0 = ew.send_u_recv sum %x, %i, %i : (!x, !i, !i) -> !x
  return %0 : !x
}
