// RUN: edgewise-opt %s --sweep-inline-gradients --symbol-dce --cse | FileCheck %s

!v = tensor<?xf32>

func.func private @product(%a: !v, %b: !v) -> !v {
  %0 = arith.mulf %a, %b : !v
  return %0 : !v
}

// One tensor becomes two variables, which CSE leaves apart.
// CHECK-LABEL: func @twice
// CHECK-NEXT:    %[[A:.*]] = sweep.variable %arg0
// CHECK-NEXT:    %[[B:.*]] = sweep.variable %arg0
// CHECK-NEXT:    %[[Y:.*]] = arith.mulf %[[A]], %[[B]]
// CHECK-NEXT:    %[[D:.*]]:2 = sweep.pullback(%[[Y]] : {{.*}}) with(%arg1 : {{.*}}) by(%[[A]], %[[B]] :
// CHECK-NEXT:    return %[[Y]], %[[D]]#0, %[[D]]#1
func.func @twice(%x: !v, %seed: !v) -> (!v, !v, !v) {
  %0:3 = ew.gradient @product(%x, %x, %seed) by [0, 1] with_results : (!v, !v, !v) -> (!v, !v, !v)
  return %0#0, %0#1, %0#2 : !v, !v, !v
}

// CHECK-LABEL: func @nested
// CHECK-COUNT-2: sweep.pullback
// CHECK-NOT:     ew.gradient
func.func @nested(%x: !v) -> !v {
  %0 = ew.gradient @twice(%x, %x, %x, %x, %x) by [0] : (!v, !v, !v, !v, !v) -> !v
  return %0 : !v
}
