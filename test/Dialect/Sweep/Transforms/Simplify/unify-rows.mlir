// RUN: edgewise-opt %s --convert-to-sweep --cse --sweep-simplify --canonicalize | FileCheck %s

!i = tensor<?xi64>
!x = tensor<?x8xf32>
!part = tensor<?x2xf32>

// The product has shown that `%e` has a row for each edge.
// CHECK-LABEL: func @checked_to_be_equal
// CHECK-SAME:    (%[[X:[^:]*]]: tensor<?x8xf32>,
// CHECK:         tensor.extract_slice %[[X]]
func.func @checked_to_be_equal(%x: !x, %e: !x, %src: !i) -> !part {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %e, %c0 : !x
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = arith.mulf %0, %e : !x
  %2 = tensor.extract_slice %1[0, 4] [%rows, 2] [1, 1] : !x to !part
  return %2 : !part
}

// CHECK-LABEL: func @not_any_number
// CHECK:         %[[ROWS:.*]] = sweep.generic
// CHECK:         tensor.extract_slice %[[ROWS]]
func.func @not_any_number(%x: !x, %src: !i, %rows: index) -> !part {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = tensor.extract_slice %0[0, 4] [%rows, 2] [1, 1] : !x to !part
  return %1 : !part
}
