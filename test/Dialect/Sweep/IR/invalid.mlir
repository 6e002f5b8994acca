// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{expected a map to 0s and distinct axes, but got affine_map<(d0) -> (d0, d0)>}}
#diagonal = #sweep.access<source (i) -> (i, i)>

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
  // expected-error@+1 {{needs either index arrays or a number of edges}}
  %0 = sweep.graph
  return
}

// -----

func.func @rank(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{must have rank 2}}
  %0 = sweep.generic %g extents(%n)
      ins(%x at edge (i) -> (i) : tensor<?xf32>)
      outs(%y at edge (i) -> (i) : tensor<?x4xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @scatter(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{is an output, so it cannot be at the source}}
  %0 = sweep.generic %g extents()
      ins(%x at edge () -> () : tensor<?xf32>)
      outs(%x at source () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @no_graph(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{must be uniform, as there is no graph}}
  %0 = sweep.generic extents()
      ins(%x at edge () -> () : tensor<?xf32>)
      outs(%x at edge () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @body_types(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{needs a body that takes ('f32') and yields ('f32')}}
  %0 = sweep.generic %g extents()
      ins(%x at edge () -> () : tensor<?xf32>)
      outs(%x at edge () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield
  }
  return
}

// -----

func.func @kind(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  %0 = sweep.generic %g extents()
      ins(%x at edge () -> () : tensor<?xf32>)
      outs(%x at destination () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    // expected-error@+1 {{cannot combine 'f32' by addi}}
    %sum = sweep.reduce addi %a : f32
    sweep.yield %sum : f32
  }
  return
}

// -----

func.func @not_elementwise(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  %0 = sweep.generic %g extents()
      ins(%x at edge () -> () : tensor<?xf32>)
      outs(%x at edge () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    // expected-error@+1 {{is not elementwise arithmetic on scalars}}
    %value = tensor.extract %x[%n] : tensor<?xf32>
    sweep.yield %value : f32
  }
  return
}

// -----

func.func @unreduced(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{yields a value that varies where}}
  %0 = sweep.generic %g extents()
      ins(%x at source () -> () : tensor<?xf32>)
      outs(%x at destination () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @lost_axis(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{yields a value that varies where}}
  %0 = sweep.generic %g extents(%n)
      ins(%y at edge (i) -> (i) : tensor<?x4xf32>)
      outs(%x at edge (i) -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @folded_output(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{folds an axis that an output has}}
  %0 = sweep.generic %g extents(%n)
      ins(%y at edge (i) -> (i) : tensor<?x4xf32>)
      outs(%y at edge (i) -> (i) : tensor<?x4xf32>) {
  ^bb0(%a: f32):
    %sum = sweep.fold addf %a over 0 : f32
    sweep.yield %sum : f32
  }
  return
}

// -----

func.func @traversal(%g: !sweep.graph, %x: tensor<?xf32>, %y: tensor<?x4xf32>, %n: index) {
  // expected-error@+1 {{cannot run with the traversal 'direct'}}
  %0 = sweep.generic %g extents() schedule <traversal = direct, lanes = 8, vectors = 1>
      ins(%x at source () -> () : tensor<?xf32>)
      outs(%x at edge () -> () : tensor<?xf32>) {
  ^bb0(%a: f32):
    sweep.yield %a : f32
  }
  return
}

// -----

func.func @table(%g: !sweep.graph, %x: tensor<?xf32>) {
  %0 = sweep.generic %g extents()
      ins(%x at lookup () -> () : tensor<?xf32>)
      outs(%x at edge () -> () : tensor<?xf32>) {
  ^bb0(%table: f32):
    // expected-error@+1 {{must use an input at lookup as the table}}
    %1 = arith.negf %table : f32
    sweep.yield %1 : f32
  }
  return
}

// -----

func.func @index(%g: !sweep.graph, %x: tensor<?x4xf32>, %i: tensor<?x4xi32>, %n: index) {
  %0 = sweep.generic %g extents(%n)
      ins(%x at lookup (j) -> (j) : tensor<?x4xf32>, %i at edge (j) -> (j) : tensor<?x4xi32>)
      outs(%x at edge (j) -> (j) : tensor<?x4xf32>) {
  ^bb0(%table: f32, %index: i32):
    // expected-error@+1 {{has an index that varies along an axis}}
    %1 = sweep.lookup %table[%index] : f32, i32
    sweep.yield %1 : f32
  }
  return
}

// -----

func.func @stage(%g: !sweep.graph, %x: tensor<?xf32>) {
  %0 = sweep.tiled %g size 96 -> tensor<?xf32> {
  ^bb0(%tile: !sweep.graph, %count: index):
    // expected-error@+1 {{is a stage, so it must run over the tile}}
    %1 = sweep.generic %g extents()
        ins(%x at edge () -> () : tensor<?xf32>)
        outs(%x at edge () -> () : tensor<?xf32>) {
    ^bb0(%a: f32):
      sweep.yield %a : f32
    }
    sweep.tiled_yield %1 : tensor<?xf32>
  }
  return
}
