// DEFINE: %{gradient} = edgewise-opt %s --convert-to-sweep --cse --sweep-differentiate
// DEFINE: %{clean} = --canonicalize --cse
// RUN: %{gradient}=entry=gather %{clean} | FileCheck %s --check-prefix=GATHER
// RUN: %{gradient}=entry=sum %{clean} | FileCheck %s --check-prefix=SUM
// RUN: %{gradient}="entry=two results=0" %{clean} | FileCheck %s --check-prefix=FIRST
// RUN: %{gradient}="entry=two with-results" %{clean} | FileCheck %s --check-prefix=BOTH
// RUN: not %{gradient}="entry=gather arguments=1" 2>&1 | FileCheck %s --check-prefix=INTEGER
// RUN: %{gradient}=entry=square %{clean} | edgewise-run - --entry=square --input=[-3] --input=[1] \
// RUN:   | FileCheck %s --check-prefix=SQUARE
// RUN: %{gradient}=entry=held %{clean} | edgewise-run - --entry=held --input=[3] --input=[1] \
// RUN:   | FileCheck %s --check-prefix=HELD

!i = tensor<?xi64>
!v = tensor<?xf32>

// The gradient of a gather is a sum into the rows that it read.
// GATHER-LABEL: func @gather(%arg0: tensor<?xf32>, %arg1: tensor<?xi64>, %arg2: tensor<?xf32>)
// GATHER:         sweep.graph to %arg1
// GATHER:         outs(%{{.*}} at destination
// GATHER:           sweep.reduce addf
// INTEGER: error: {{.*}}argument 1
func.func @gather(%x: !v, %src: !i) -> !v {
  %0 = ew.gather %x, %src : (!v, !i) -> !v
  return %0 : !v
}

// That of a sum is a gather, and does not need the sum itself.
// SUM-LABEL: func @sum
// SUM-NOT:     sweep.reduce
// SUM:         ins(%{{.*}} at {{source|destination}}
// SUM-NEXT:    outs(%{{.*}} at edge
// SUM-NOT:     sweep.reduce
// SUM-LABEL: func @two
func.func @sum(%e: !v, %dst: !i) -> !v {
  %0 = ew.segment_reduce sum %e, %dst : (!v, !i) -> !v
  return %0 : !v
}

// A result without a cotangent adds nothing.
// FIRST-LABEL: func @two(%arg0: tensor<?xf32>, %arg1: tensor<?xf32>) -> tensor<?xf32>
// FIRST-NOT:     math.sqrt
// BOTH:        func @two({{.*}}, %arg2: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>)
func.func @two(%x: !v) -> (!v, !v) {
  %0 = math.exp %x : !v
  %1 = math.sqrt %x : !v
  return %0, %1 : !v, !v
}

// One tensor as both operands: the derivative of |x| * |x| at -3 is -6.
// SQUARE: [-6.]
func.func @square(%x: !v) -> !v {
  %0 = math.absf %x : !v
  %1 = math.absf %x : !v
  %2 = arith.mulf %0, %1 : !v
  return %2 : !v
}

// A factor that is held constant: the derivative of x * c, where c = x = 3, is 3.
// HELD: [3.]
func.func @held(%x: !v) -> !v {
  %0 = ew.stop_gradient %x : !v
  %1 = arith.mulf %0, %x : !v
  return %1 : !v
}
