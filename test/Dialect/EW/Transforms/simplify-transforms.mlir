// RUN: edgewise-opt %s --ew-insert-transforms --ew-verify-placement | FileCheck %s \
// RUN:   --implicit-check-not=ew.cast --implicit-check-not=ew.relayout \
// RUN:   --implicit-check-not=ew.transfer
// RUN: edgewise-opt %s --ew-insert-transforms=simplify=false --ew-simplify-transforms \
// RUN:   | FileCheck %s \
// RUN:   --implicit-check-not=ew.cast --implicit-check-not=ew.relayout \
// RUN:   --implicit-check-not=ew.transfer

!nchw = tensor<?x2x3x4xf32, #ew.data<layout = nchw>>
!nhwc = tensor<?x3x4x2xf32, #ew.data<layout = nhwc>>
!far = tensor<?x3x4x2xf64, #ew.data<layout = nhwc, place = "cuda:0">>

func.func private @kernel(!nhwc)

// CHECK-LABEL: @shared
// CHECK: %[[ONCE:.*]] = ew.relayout
// CHECK-COUNT-2: call @kernel(%[[ONCE]])
func.func @shared(%x: !nchw, %flag: i1) {
  scf.if %flag {
    ew.call @kernel(%x) : (!nchw) -> ()
  }
  ew.call @kernel(%x) : (!nchw) -> ()
  return
}

// CHECK-LABEL: @lossless_round_trip
// CHECK-NEXT: return %arg0
func.func @lossless_round_trip(%x: !nchw) -> !nchw {
  %0 = ew.convert %x : !nchw to !far
  %1 = ew.convert %0 : !far to !nchw
  return %1 : !nchw
}

// CHECK-LABEL: @lossy_round_trips
// CHECK-COUNT-4: ew.cast
func.func @lossy_round_trips(%x: tensor<?xf32>, %n: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %0 = ew.cast %x : tensor<?xf32> to tensor<?xf16>
  %1 = ew.cast %0 : tensor<?xf16> to tensor<?xf32>
  %2 = ew.cast %n : tensor<?xi32> to tensor<?xf32>
  %3 = ew.cast %2 : tensor<?xf32> to tensor<?xi32>
  return %1, %3 : tensor<?xf32>, tensor<?xi32>
}

// CHECK-LABEL: @hoisted
// CHECK: ew.relayout
// CHECK: scf.for
func.func @hoisted(%x: !nchw, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    ew.call @kernel(%x) : (!nchw) -> ()
  }
  return
}

// The chain between the relayouts runs in the layout of its ends.
// CHECK-LABEL: @carried
// CHECK: math.exp %arg0 {{.*}}nhwc
// CHECK: arith.addf {{.*}}nhwc
func.func @carried(%x: !nhwc, %y: !nhwc) -> !nhwc {
  %0 = ew.relayout %x : !nhwc to !nchw
  %1 = ew.relayout %y : !nhwc to !nchw
  %2 = math.exp %0 : !nchw
  %3 = arith.addf %2, %1 : !nchw
  %4 = ew.relayout %3 : !nchw to !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @converted_once
// CHECK: arith.addf %arg0, %arg1
// CHECK: ew.relayout
func.func @converted_once(%x: !nhwc, %y: !nhwc) -> !nchw {
  %0 = ew.relayout %x : !nhwc to !nchw
  %1 = ew.relayout %y : !nhwc to !nchw
  %2 = arith.addf %0, %1 : !nchw
  return %2 : !nchw
}

// CHECK-LABEL: @made_anew
// CHECK: tensor.splat {{.*}}nhwc
func.func @made_anew(%value: f32, %n: index) {
  %0 = tensor.splat %value[%n] : !nchw
  ew.call @kernel(%0) : (!nchw) -> ()
  return
}
