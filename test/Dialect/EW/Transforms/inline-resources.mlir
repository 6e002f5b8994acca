// RUN: edgewise-opt %s --ew-inline-resources --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @inlined
// CHECK: dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
// CHECK: dense<[true, false, true]> : tensor<3xi1>
// CHECK-NOT: dialect_resources
func.func @inlined() -> (tensor<2xf32>, tensor<3xi1>) {
  %0 = arith.constant dense_resource<floats> : tensor<2xf32>
  %1 = arith.constant dense_resource<bools> : tensor<3xi1>
  return %0, %1 : tensor<2xf32>, tensor<3xi1>
}
{-# dialect_resources: { builtin: { floats: "0x040000000000803F00000040", bools: "0x01000000010001" } } #-}

// -----

func.func @elided() {
  // expected-error@+1 {{the file has no data for the resource '__elided__'}}
  %0 = arith.constant dense_resource<__elided__> : tensor<2xf32>
  return
}

// -----

// One element is not taken for a splat.
func.func @short() {
  // expected-error@+1 {{the resource 'one' has 4 bytes, but 'tensor<2xf32>' needs 8}}
  %0 = arith.constant dense_resource<one> : tensor<2xf32>
  return
}
{-# dialect_resources: { builtin: { one: "0x040000000000803F" } } #-}
