// RUN: edgewise-opt %s --convert-to-sweep --sweep-expand-gradients --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=sweep.variable --implicit-check-not=sweep.pullback

// Only the variable's use counts, and not the other one of %x.
// CHECK-LABEL: func @product
// CHECK-NEXT:    %[[DX:.*]] = arith.mulf %arg1, %arg0
// CHECK-NEXT:    return %[[DX]]
func.func @product(%x: f32, %seed: f32) -> f32 {
  %v = sweep.variable %x : f32
  %y = arith.mulf %v, %x : f32
  %dx = sweep.pullback(%y : f32) with(%seed : f32) by(%v : f32) -> f32
  return %dx : f32
}

// CHECK-LABEL: func @unreached
// CHECK-NEXT:    %[[ZERO:.*]] = arith.constant 0.0
// CHECK-NEXT:    return %[[ZERO]]
func.func @unreached(%x: f32, %seed: f32) -> f32 {
  %v = sweep.variable %x : f32
  %y = math.sqrt %x : f32
  %dx = sweep.pullback(%y : f32) with(%seed : f32) by(%v : f32) -> f32
  return %dx : f32
}
