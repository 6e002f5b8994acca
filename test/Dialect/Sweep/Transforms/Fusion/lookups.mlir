// RUN: edgewise-opt %s --ew-pipeline=stage=sweeps --sweep-fuse=remarks --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s

!i = tensor<?xi64>
!x = tensor<?x8xf32>
!table = tensor<5x8xf32>

// CHECK-LABEL: func @third_index
// CHECK-SAME:    (%[[X:.*]]: tensor<?x8xf32>, %[[TABLE:.*]]: tensor<5x8xf32>,
// CHECK:         sweep.check
// CHECK:         sweep.generic
// CHECK-DAG:       %[[X]] at source
// CHECK-DAG:       %[[TABLE]] at lookup
// CHECK:           sweep.lookup
// CHECK-NOT:     sweep.generic
func.func @third_index(%x: !x, %table: !table, %src: !i, %dst: !i, %types: !i) -> !x {
  %0 = ew.gather %table, %types : (!table, !i) -> !x
  %1 = ew.send_ue_recv mul sum %x, %0, %src, %dst : (!x, !x, !i, !i) -> !x
  return %1 : !x
}

// The sources take the place of the types, which had come first.
// CHECK-LABEL: func @table_gives_way
// CHECK-SAME:    (%[[X:.*]]: tensor<?x8xf32>, %[[TABLE:.*]]: tensor<5x8xf32>,
// CHECK:         sweep.generic
// CHECK-DAG:       %[[X]] at source
// CHECK-DAG:       %[[TABLE]] at lookup
// CHECK-NOT:     sweep.generic
func.func @table_gives_way(%x: !x, %table: !table, %src: !i, %dst: !i, %types: !i, %n: index) -> !x {
  %0 = ew.gather %x, %src : (!x, !i) -> !x
  %1 = ew.gather %table, %types : (!table, !i) -> !x
  %2 = arith.mulf %0, %1 : !x
  %3 = ew.segment_reduce sum %2, %dst out_size %n : (!x, !i) -> !x
  return %3 : !x
}

// CHECK-LABEL: func @not_the_table_itself
// CHECK:         math.tanh
// CHECK:         sweep.generic
// CHECK-NOT:       math.tanh
func.func @not_the_table_itself(%x: !x, %table: !table, %src: !i, %dst: !i, %types: !i) -> !x {
  // expected-remark @+1 {{stored: it is a table, in which its reader looks rows up}}
  %0 = math.tanh %table : !table
  %1 = ew.gather %0, %types : (!table, !i) -> !x
  %2 = ew.send_ue_recv mul sum %x, %1, %src, %dst : (!x, !x, !i, !i) -> !x
  return %2 : !x
}
