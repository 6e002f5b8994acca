// RUN: edgewise-opt %s --ew-protect-arguments | FileCheck %s

// CHECK: func @f(%arg0: tensor<?xf32> {bufferization.writable = false}, %arg1: index)
func.func @f(%x: tensor<?xf32>, %n: index) {
  return
}
