// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{expected a map to 0s and ascending axes, but got affine_map<(d0, d1) -> (d1, d0)>}}
#transposed = #sweep.access<source (i, j) -> (j, i)>

// -----

// expected-error@+1 {{axis 1 stretches, but affine_map<(d0, d1) -> (d0)> does not use it}}
#unused = #sweep.access<edge (i, j) -> (i) stretch [1]>

// -----

// expected-error@+1 {{lanes must be a power of two up to 64, but is 6}}
#lanes = #sweep.schedule<traversal = grouped, lanes = 6, vectors = 1>

// -----

// expected-error@+1 {{prefetch must be at most 64, but is 65}}
#prefetch = #sweep.schedule<traversal = grouped, lanes = 8, vectors = 1, prefetch = 65>

// -----

func.func @no_ends() {
  // expected-error@+1 {{needs sources, destinations or both}}
  %0 = sweep.graph
  return
}

// -----

func.func @rank(%g: !sweep.graph, %x: tensor<?xf32>, %zero: f32) {
  // expected-error@+1 {{must have rank 2}}
  %0 = sweep.generic %g ins() outs(%x at destination (i) -> (i) : tensor<?xf32>) {
    sweep.yield %zero : f32
  }
  return
}

// -----

func.func @scatter(%g: !sweep.graph, %x: tensor<?xf32>, %zero: f32) {
  // expected-error@+1 {{is an output, so it must be at the destination or the edge}}
  %0 = sweep.generic %g ins() outs(%x at source () -> () : tensor<?xf32>) {
    sweep.yield %zero : f32
  }
  return
}

// -----

func.func @extents(%g: !sweep.graph, %x: tensor<?x3xf32>, %y: tensor<?x4xf32>, %zero: f32) {
  // expected-error@+1 {{disagree on axis 0: 'tensor<?x3xf32>' and 'tensor<?x4xf32>'}}
  %0 = sweep.generic %g ins(%x at source (i) -> (i) : tensor<?x3xf32>)
                        outs(%y at destination (i) -> (i) : tensor<?x4xf32>) {
    sweep.yield %zero : f32
  }
  return
}

// -----

func.func @arguments(%g: !sweep.graph, %x: tensor<?xf32>) {
  %0 = sweep.generic %g ins(%x at source () -> () : tensor<?xf32>)
                        outs(%x at destination () -> () : tensor<?xf32>) {
    // expected-error@+1 {{must have arguments of the types ('f32'), but has ('f32', 'f32')}}
    %sum = sweep.edges [sum] {
    ^bb0(%a: f32, %b: f32):
      sweep.yield %a : f32
    } -> f32
    sweep.yield %sum : f32
  }
  return
}

// -----

func.func @narrow_sum(%g: !sweep.graph, %x: tensor<?xf16>) {
  %0 = sweep.generic %g ins(%x at source () -> () : tensor<?xf16>)
                        outs(%x at destination () -> () : tensor<?xf16>) {
    // expected-error@+1 {{reduces in 32 bits or more, but result #0 is 'f16'}}
    %sum = sweep.edges [sum] {
    ^bb0(%a: f16):
      sweep.yield %a : f16
    } -> f16
    sweep.yield %sum : f16
  }
  return
}

// -----

func.func @not_elementwise(%g: !sweep.graph, %x: tensor<?xf32>, %i: index) {
  %0 = sweep.generic %g ins() outs(%x at destination () -> () : tensor<?xf32>) {
    // expected-error@+1 {{is not elementwise arithmetic on scalars}}
    %value = tensor.extract %x[%i] : tensor<?xf32>
    sweep.yield %value : f32
  }
  return
}

// -----

func.func @lost_axis(%g: !sweep.graph, %x: tensor<?x4xf32>, %y: tensor<?xf32>) {
  %0 = sweep.generic %g ins(%x at destination (i) -> (i) : tensor<?x4xf32>)
                        outs(%y at destination (i) -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    // expected-error@+1 {{yields a value that varies along an axis which}}
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @traversal(%g: !sweep.graph, %x: tensor<?xi64>) {
  // expected-error@+1 {{cannot run with the traversal 'edges'}}
  %0 = sweep.generic %g schedule <traversal = edges, lanes = 8, vectors = 1>
      ins() outs(%x at destination () -> () : tensor<?xi64>) {
    %degree = sweep.degree
    sweep.yield %degree : i64
  }
  return
}
