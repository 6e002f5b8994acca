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

// With another factor, one side alone may be NaN, or the zeros may differ.
// CHECK-LABEL: func @leaky_relu
// CHECK: arith.cmpf ogt
// CHECK: arith.select
// CHECK-COUNT-3: arith.maximumf
func.func @leaky_relu(%x: f32) -> (f32, f32, f32, f32) {
  %slope = arith.constant 0.2 : f32
  %by_slope = arith.mulf %x, %slope : f32
  %0 = arith.maximumf %x, %by_slope : f32
  %negative = arith.constant -0.2 : f32
  %by_negative = arith.mulf %x, %negative : f32
  %1 = arith.maximumf %x, %by_negative : f32
  %zero = arith.constant 0.0 : f32
  %by_zero = arith.mulf %x, %zero : f32
  %2 = arith.maximumf %x, %by_zero : f32
  %infinity = arith.constant 0x7F800000 : f32
  %by_infinity = arith.mulf %x, %infinity : f32
  %3 = arith.maximumf %x, %by_infinity : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// The functions of f32 become arithmetic on the whole vector. Those of f64 stay.
// CHECK-LABEL: func @elementary
// CHECK-NOT:     math.{{log|log1p|atan2}} {{.*}}xf32>
// CHECK:         math.log %{{.*}} : vector<8xf64>
func.func @elementary(%x: vector<8xf32>, %wide: vector<8xf64>) -> (vector<8xf32>, vector<8xf64>) {
  %0 = math.log %x : vector<8xf32>
  %1 = math.log1p %0 : vector<8xf32>
  %2 = math.atan2 %1, %x : vector<8xf32>
  %3 = math.log %wide : vector<8xf64>
  return %2, %3 : vector<8xf32>, vector<8xf64>
}
