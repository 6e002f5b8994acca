// RUN: edgewise-opt %s --ew-verify-input --split-input-file --verify-diagnostics

func.func @op(%x: memref<4xf32>) { // expected-error {{the type 'memref<4xf32>' is not supported}}
  return
}

// -----

func.func @op() {
  // expected-error@+1 {{Edgewise cannot compile 'memref.alloc'}}
  %0 = memref.alloc() : memref<4xf32>
  return
}

// -----

// expected-error@+1 {{has rank 17, but the limit is 16}}
func.func @rank(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  return
}

// -----

// expected-error@+1 {{has more than 2^60 elements}}
func.func @size(%x: tensor<?x4294967296x4294967296xf32>) {
  return
}

// -----

// expected-error@+1 {{@ping calls itself}}
func.func @ping() {
  call @pong() : () -> ()
  return
}
func.func @pong() {
  call @ping() : () -> ()
  return
}

// -----

// expected-error@+1 {{no function can be no_inline}}
func.func private @kept() attributes {no_inline} {
  return
}
