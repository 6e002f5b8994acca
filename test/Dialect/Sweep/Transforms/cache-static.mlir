// RUN: edgewise-opt %s --ew-fuse --sweep-cache-static --canonicalize | FileCheck %s

!i = tensor<?xi64>
!v = tensor<?xf32>

// CHECK:      %[[MISSING:.*]] = ewrt.cache_miss 0(%{{.*}})
// CHECK-NEXT: scf.if %[[MISSING]]
// CHECK:        math.sqrt
// CHECK:        ewrt.cache_store 0
// CHECK:      ewrt.cache_load 0
// CHECK-NOT:  math.sqrt
// CHECK:      arith.addf
func.func @main(%x: !v, %w: !v {ew.static}) -> !v {
  %roots = math.sqrt %w : !v
  %out = arith.addf %x, %roots : !v
  return %out : !v
}
