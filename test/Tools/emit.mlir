// RUN: edgewise-run %s --emit=fused | FileCheck %s --check-prefix=DYNAMIC
// DYNAMIC: at source (d0) -> (d0) : tensor<?x?xf32>

// DEFINE: %{run} = edgewise-run %s --input=[[1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9,1,2,3]] --input=[2] --input=[0]
// RUN: %{run} --emit=fused | FileCheck %s --check-prefix=SPECIALIZED
// SPECIALIZED: at source (d0) -> (d0) : tensor<?x21xf32>

// RUN: %{run} --emit=loops | FileCheck %s --check-prefix=LOOPS
// LOOPS: vector.fma

// RUN: %{run} --emit=llvm | FileCheck %s --check-prefix=LLVM
// LLVM: define void @ew.main

// RUN: %{run} --emit=asm --cpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// AVX2-DAG: vmaskmovps
// AVX2-DAG: vfmadd{{.*}}ymm

// RUN: %{run} --emit=asm --target=aarch64 --cpu=neoverse-v2 | FileCheck %s --check-prefix=NEON --implicit-check-not=ptrue
// NEON: fmla v{{[0-9]+}}.4s

// RUN: %{run} --emit=asm --cpu=skylake-avx512 | FileCheck %s --check-prefix=AVX512
// RUN: %{run} --emit=asm --cpu=znver4 | FileCheck %s --check-prefix=AVX512
// AVX512-DAG: vfmadd{{.*}}zmm
// AVX512-DAG: vmovups %zmm{{.*}} {%k{{[1-7]}}}

// RUN: %{run} --benchmark=3 --threads=1 | FileCheck %s --check-prefix=JSON --match-full-lines
// JSON: {"compile_ms": {{[0-9.]+}}, "prepare_ms": {{[0-9.]+}}, "min_ms": {{[0-9.]+}}, "median_ms": {{[0-9.]+}}, "peak_temp_bytes": 0, "runs": 3, "threads": 1}
// JSON-NOT: {{.}}

!x = tensor<?x?xf32>
!i = tensor<?xi64>
func.func @main(%x: !x, %y: tensor<?xf32>, %i: !i {ew.static}) -> !x {
  %0 = ew.send_ue_recv mul sum %x, %y, %i, %i : (!x, tensor<?xf32>, !i, !i) -> !x
  return %0 : !x
}
