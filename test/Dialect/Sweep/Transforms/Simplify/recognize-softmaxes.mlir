// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-simplify --canonicalize | FileCheck %s

!i = tensor<100xi64>
!x = tensor<10x4xf32>
!e = tensor<100x4xf32>

// CHECK-LABEL: func @written_out
// CHECK:         sweep.reduce maximumf %{{.*}} ties none
// CHECK:         arith.mulf %{{.*}} fastmath<reassoc>
func.func @written_out(%logits: !e, %dst: !i) -> !e {
  %n = arith.constant 10 : index
  %epsilon = arith.constant dense<1.0e-16> : !e
  %0 = ew.segment_reduce max %logits, %dst out_size %n : (!e, !i) -> !x
  %1 = ew.gather %0, %dst : (!x, !i) -> !e
  %2 = arith.subf %logits, %1 : !e
  %3 = math.exp %2 : !e
  %4 = ew.segment_reduce sum %3, %dst out_size %n : (!e, !i) -> !x
  %5 = ew.gather %4, %dst : (!x, !i) -> !e
  %6 = arith.addf %5, %epsilon : !e
  %7 = arith.divf %3, %6 : !e
  return %7 : !e
}

// CHECK-LABEL: func @not_with_a_large_epsilon
// CHECK-NOT:     ties none
func.func @not_with_a_large_epsilon(%logits: !e, %dst: !i) -> !e {
  %n = arith.constant 10 : index
  %epsilon = arith.constant dense<1.0e-3> : !e
  %0 = ew.segment_reduce max %logits, %dst out_size %n : (!e, !i) -> !x
  %1 = ew.gather %0, %dst : (!x, !i) -> !e
  %2 = arith.subf %logits, %1 : !e
  %3 = math.exp %2 : !e
  %4 = ew.segment_reduce sum %3, %dst out_size %n : (!e, !i) -> !x
  %5 = ew.gather %4, %dst : (!x, !i) -> !e
  %6 = arith.addf %5, %epsilon : !e
  %7 = arith.divf %3, %6 : !e
  return %7 : !e
}
