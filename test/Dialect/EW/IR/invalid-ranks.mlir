// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{has rank 1 twice in its group}}
  %0 = ew.allgather %x group [1, 0, 1] : tensor<?xf32> -> tensor<?xf32>
  return
}

// -----
func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{expected 'group'}}
  %0 = ew.allgather %x : tensor<?xf32> -> tensor<?xf32>
  return
}

// -----
func.func @f(%x: tensor<?x2xf32>) {
  // expected-error @+1 {{but only the number of rows can change}}
  %0 = ew.allgather %x group world : tensor<?x2xf32> -> tensor<?x3xf32>
  return
}

// -----
func.func @f(%x: tensor<?xi1>, %rows: index) {
  // expected-error @+1 {{cannot sum i1}}
  %0 = ew.reduce_scatter %x, %rows group world : tensor<?xi1> -> tensor<?xi1>
  return
}
