// DEFINE: %{extract} = --sweep-assign-devices="machine=any device=cuda:0" --sweep-extract-matmuls
// RUN: edgewise-opt %s --ew-fuse %{extract} | FileCheck %s --implicit-check-not=sweep.generic
// RUN: edgewise-opt %s --ew-differentiate=arguments=1 --sweep-fuse %{extract} | FileCheck %s --check-prefix=GRADIENT
// RUN: edgewise-opt %s --ew-assign-devices=device=cpu --sweep-extract-matmuls | FileCheck %s --check-prefix=HOST --implicit-check-not=sweep.matmul

// CHECK: sweep.matmul %arg0, %arg1 into
// GRADIENT: sweep.matmul %arg0 transposed, %{{.*}} into
// HOST: sweep.fold
func.func @main(%x: tensor<1000x8xf32>, %w: tensor<8x4xf32>) -> tensor<1000x4xf32> {
  %zeros = tensor.empty() : tensor<1000x4xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<1000x8xf32>, tensor<8x4xf32>)
      outs(%zeros : tensor<1000x4xf32>) -> tensor<1000x4xf32>
  return %0 : tensor<1000x4xf32>
}
