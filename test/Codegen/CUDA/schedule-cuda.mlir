// RUN: edgewise-opt %s --ew-pipeline="device=cuda:0 stage=placed" --ew-schedule-cuda | FileCheck %s

!i = tensor<?xi64>

// A row of 16 floats takes four threads, so eight rows share a warp.
// CHECK-LABEL: func @narrow
// CHECK: <traversal = grouped, lanes = 4, vectors = 1, prefetch = 4, threads = 4>
func.func @narrow(%x: tensor<?x16xf32>, %i: !i) -> tensor<?x16xf32> {
  %0 = ew.send_u_recv sum %x, %i, %i : (tensor<?x16xf32>, !i, !i) -> tensor<?x16xf32>
  return %0 : tensor<?x16xf32>
}

// Rows of an odd length are not aligned. Words are still taken four at a time.
// CHECK-LABEL: func @odd_words
// CHECK: <traversal = edges, lanes = 4, vectors = 1, threads = 16>
func.func @odd_words(%x: tensor<?x47xf32>, %i: !i) -> tensor<?x47xf32> {
  %0 = ew.gather %x, %i : (tensor<?x47xf32>, !i) -> tensor<?x47xf32>
  return %0 : tensor<?x47xf32>
}

// Of narrower elements, each thread takes one.
// CHECK-LABEL: func @odd(
// CHECK: <traversal = edges, lanes = 1, vectors = 1, threads = 32>
func.func @odd(%x: tensor<?x33xf16>, %i: !i) -> tensor<?x33xf16> {
  %0 = ew.gather %x, %i : (tensor<?x33xf16>, !i) -> tensor<?x33xf16>
  return %0 : tensor<?x33xf16>
}

// CHECK-LABEL: func @on_the_host
// CHECK-NOT: traversal
func.func @on_the_host(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = math.exp %x {ew.place = "cpu"} : tensor<?xf32>
  return %0 : tensor<?xf32>
}
