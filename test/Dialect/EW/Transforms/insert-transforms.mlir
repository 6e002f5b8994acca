// RUN: edgewise-opt %s --ew-insert-transforms --ew-verify-placement | FileCheck %s \
// RUN:   --implicit-check-not=ew.cast --implicit-check-not=ew.relayout \
// RUN:   --implicit-check-not=ew.transfer --implicit-check-not=ew.convert

!i = tensor<?xi64>
!key = tensor<?x3x4x2xf32, #ew.data<layout = nhwc>>
!t = tensor<?x3x4x2xf16, #ew.data<layout = nhwc>>
!l = tensor<?x2x3x4xf32, #ew.data<layout = nchw>>
!p = tensor<?x3x4x2xf32, #ew.data<layout = nhwc, place = "cuda:0">>
!tl = tensor<?x2x3x4xf16, #ew.data<layout = nchw>>
!tp = tensor<?x3x4x2xf16, #ew.data<layout = nhwc, place = "cuda:0">>
!lp = tensor<?x2x3x4xf32, #ew.data<layout = nchw, place = "cuda:0">>
!tlp = tensor<?x2x3x4xf16, #ew.data<layout = nchw, place = "cuda:0">>

func.func private @kernel(!key)

// Each way in which type, layout and place can differ from a key. The narrow type travels, and
// the GPU does the relayout.
// CHECK-LABEL: @eight
func.func @eight(%same: !key, %t: !t, %l: !l, %p: !p, %tl: !tl, %tp: !tp, %lp: !lp, %tlp: !tlp) {
  // CHECK-NEXT: call @kernel(%arg0)
  ew.call @kernel(%same) : (!key) -> ()
  // CHECK-NEXT: ew.cast %arg1
  // CHECK-NEXT: call
  ew.call @kernel(%t) : (!t) -> ()
  // CHECK-NEXT: ew.relayout %arg2
  // CHECK-NEXT: call
  ew.call @kernel(%l) : (!l) -> ()
  // CHECK-NEXT: ew.transfer %arg3
  // CHECK-NEXT: call
  ew.call @kernel(%p) : (!p) -> ()
  // CHECK-NEXT: ew.relayout %arg4
  // CHECK-NEXT: ew.cast
  // CHECK-NEXT: call
  ew.call @kernel(%tl) : (!tl) -> ()
  // CHECK-NEXT: ew.transfer %arg5
  // CHECK-NEXT: ew.cast
  // CHECK-NEXT: call
  ew.call @kernel(%tp) : (!tp) -> ()
  // CHECK-NEXT: ew.relayout %arg6
  // CHECK-NEXT: ew.transfer
  // CHECK-NEXT: call
  ew.call @kernel(%lp) : (!lp) -> ()
  // CHECK-NEXT: ew.relayout %arg7
  // CHECK-NEXT: ew.transfer
  // CHECK-NEXT: ew.cast
  // CHECK-NEXT: call
  ew.call @kernel(%tlp) : (!tlp) -> ()
  return
}

// CHECK-LABEL: @narrow_before_upload
// CHECK-NEXT: ew.cast
// CHECK-NEXT: ew.transfer
// CHECK-NEXT: ew.relayout
func.func @narrow_before_upload(%x: !key) -> !tlp {
  %0 = ew.convert %x : !key to !tlp
  return %0 : !tlp
}

// An op runs with its result's key. Its indices keep their type.
// CHECK-LABEL: @named_op
// CHECK-DAG: %[[X:.*]] = ew.cast
// CHECK-DAG: ew.relayout
// CHECK-DAG: ew.transfer %arg0
// CHECK-DAG: %[[INDEX:.*]] = ew.transfer %arg1 {{.*}} to tensor<?xi64,
// CHECK: ew.send_u_recv sum %[[X]], %[[INDEX]], %[[INDEX]]
func.func @named_op(%x: !tl, %i: !i) -> !p {
  %0 = ew.send_u_recv sum %x, %i, %i : (!tl, !i, !i) -> !p
  return %0 : !p
}

// With no layout on its result, it runs in that of its first operand that has one.
// CHECK-LABEL: @first_operand
// CHECK: ew.relayout %arg1
func.func @first_operand(%x: !l, %y: !key, %i: !i) -> tensor<?x2x3x4xf32> {
  %0 = ew.send_uv add %x, %y, %i, %i : (!l, !key, !i, !i) -> tensor<?x2x3x4xf32>
  return %0 : tensor<?x2x3x4xf32>
}

