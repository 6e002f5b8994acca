// RUN: edgewise-opt %s --convert-graphs-to-runtime | FileCheck %s

!i = memref<?xi64>
func.func private @use(!sweep.graph)

// CHECK-LABEL: func @graphs
func.func @graphs(%fixed: !i {ew.static}, %varying: !i, %n: index) {
  // CHECK: ewrt.index_bound %arg0 slot 0
  %bound = sweep.index_bound %fixed : !i
  // CHECK: %[[KEPT:.*]] = ewrt.graph_create "ids" %arg0 in %arg2, "ids" %arg0 in %arg2 slot 1 :
  %kept = sweep.graph to %fixed in %n : !i
  // CHECK: ewrt.graph_create "src" %arg0 in %arg2, "dst" %arg1 in %arg2 :
  %once = sweep.graph from %fixed in %n : !i to %varying in %n : !i
  %computed = memref.alloc(%n) : !i
  // CHECK: ewrt.graph_create "index" {{.*}} copy :
  %copied = sweep.graph from %computed in %n : !i
  // CHECK:      scf.for
  // CHECK:      }
  // CHECK-NEXT: ewrt.graph_release %[[KEPT]]
  scf.for %step = %n to %n step %n {
    func.call @use(%kept) : (!sweep.graph) -> ()
  }
  return
}
