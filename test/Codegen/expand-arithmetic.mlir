// RUN: edgewise-opt %s --ew-expand-arithmetic | FileCheck %s --implicit-check-not=bf16 --implicit-check-not=math.exp

// CHECK-LABEL: func @f(%arg0: vector<4xi16>) -> (vector<4xf32>, i16)
// CHECK: arith.constant 16256 : i16
// CHECK: arith.shli
func.func @f(%x: vector<4xbf16>) -> (vector<4xf32>, bf16) {
  %one = arith.constant 1.0 : bf16
  %wide = arith.extf %x : vector<4xbf16> to vector<4xf32>
  return %wide, %one : vector<4xf32>, bf16
}

// CHECK-LABEL: func @exp
// CHECK: math.fma {{.*}} : vector<8xf32>
func.func @exp(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  return %0 : vector<8xf32>
}
