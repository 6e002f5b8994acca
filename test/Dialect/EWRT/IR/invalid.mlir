// RUN: edgewise-opt %s --split-input-file --verify-diagnostics

func.func @missing_value(%ok: i1, %n: index) {
  // expected-error@+1 {{has no value for {1}}
  ewrt.assert %ok, "{0} and {1}."(%n)
  return
}

// -----

func.func @not_a_kernel(%graph: !ewrt.graph, %n: index) {
  // expected-error@+1 {{needs @not_a_kernel to be a function of type}}
  ewrt.sweep_edges %graph width %n @not_a_kernel captures()
  return
}

// -----

func.func @odd(%graph: !ewrt.graph, %n: index) {
  // expected-error@+1 {{needs two long_rows kernels for each pass}}
  ewrt.sweep_rows %graph width %n state_bytes %n rows @k long_rows [@k] captures()
  return
}
