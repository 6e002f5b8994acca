// RUN: edgewise-opt %s --split-input-file --ew-pipeline="cpu=x86-64-v3 stage=buffers" \
// RUN:   --convert-graphs-to-runtime --convert-sweep-to-loops --cse | FileCheck %s

// Twenty features are three accumulators, the last with a masked tail.
// CHECK-LABEL: func @tail
// CHECK:       ewrt.sweep_rows {{.*}} rows @sweep0_rows long_rows [@sweep0_part0, @sweep0_combine0] captures
// CHECK:       func private @sweep0_rows
// CHECK:       iter_args({{.*}}) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>)
// CHECK:         memref.prefetch
// CHECK-COUNT-2: vector.load
// CHECK:         vector.maskedload
// CHECK-COUNT-3: vector.fma
// CHECK:       vector.store {{.*}} vector<4xf32>
!i = tensor<?xi64>
func.func @tail(%x: tensor<?x20xf32>, %y: tensor<?xf32>, %i: !i {ew.static}) -> tensor<?x20xf32> {
  %0 = ew.send_ue_recv mul sum %x, %y, %i, %i : (tensor<?x20xf32>, tensor<?xf32>, !i, !i) -> tensor<?x20xf32>
  return %0 : tensor<?x20xf32>
}

// -----

// A head's weight is converted once, and then spread over its lanes.
// CHECK-LABEL: func @heads
// CHECK:       ewrt.sweep_edges
// CHECK:       %[[Y:.*]] = vector.load {{.*}} vector<2xf16>
// CHECK-NEXT:  %[[WIDE:.*]] = arith.extf %[[Y]] : vector<2xf16> to vector<2xf32>
// CHECK-NEXT:  vector.shuffle %[[WIDE]], %[[WIDE]] [0, 0, 0, 0, 1, 1, 1, 1]
!i = tensor<?xi64>
func.func @heads(%x: tensor<?x2x4xf16>, %y: tensor<?x2x1xf16>, %i: !i) -> tensor<?x2x4xf16> {
  %0 = ew.send_uv mul %x, %y, %i, %i : (tensor<?x2x4xf16>, tensor<?x2x1xf16>, !i, !i) -> tensor<?x2x4xf16>
  return %0 : tensor<?x2x4xf16>
}

// -----

// Two dynamic axes are merged, and vectorised.
// CHECK-LABEL: func @dynamic
// CHECK:       func private @sweep0_rows
// CHECK:       -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
// CHECK:       vector.maskedload
// CHECK:       vector.maskedstore
!i = tensor<?xi64>
func.func @dynamic(%x: tensor<?x?x?xf32>, %i: !i) -> tensor<?x?x?xf32> {
  %0 = ew.send_u_recv sum %x, %i, %i : (tensor<?x?x?xf32>, !i, !i) -> tensor<?x?x?xf32>
  return %0 : tensor<?x?x?xf32>
}

// -----

// CHECK-LABEL: func @direct
// CHECK:       %[[OUT:.*]] = memref.alloc
// CHECK:       direct [@sweep0_start, @sweep0_accumulate, @sweep0_finish] into %[[OUT]]
!i = tensor<?xi64>
func.func @direct(%x: tensor<?x8xf32>, %i: !i) -> tensor<?x8xf32> {
  %0 = ew.send_u_recv mean %x, %i, %i : (tensor<?x8xf32>, !i, !i) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// -----

// A matmul keeps six rows of two vectors in registers.
// CHECK-LABEL:    func @matmul
// CHECK:          ewrt.for_range
// CHECK:          scf.for {{.*}} iter_args
// CHECK-COUNT-12:   vector.fma
// CHECK-NEXT:       scf.yield
func.func @matmul(%x: tensor<?x100xf32>, %w: tensor<100x16xf32>, %c: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<?x100xf32>, tensor<100x16xf32>) outs(%c : tensor<?x16xf32>) -> tensor<?x16xf32>
  return %0 : tensor<?x16xf32>
}
