// Code that is scheduled for AVX-512 gives the same results on any CPU, where
// LLVM splits its vectors.
// RUN: edgewise-opt %s --ew-fuse --ew-schedule-cpu=vector-bits=512 -o %t
// RUN: FileCheck %s --check-prefix=SCHEDULE < %t
// RUN: edgewise-run %t --input=[[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19]] \
// RUN:   --input=[2,1] --input=[0,0] | FileCheck %s

// SCHEDULE: lanes = 16, {{.*}} predicated = true
// CHECK:      [ 3. 6. 9. 12. 15. 18. 21. 24. 27. 30. 33. 36. 39. 42. 45. 48. 51. 54.
// CHECK-NEXT: 57.]

!x = tensor<?x19xf16>
!i = tensor<?xi64>
func.func @main(%x: !x, %y: tensor<?xf16>, %i: !i) -> !x {
  %0 = ew.send_ue_recv mul sum %x, %y, %i, %i : (!x, tensor<?xf16>, !i, !i) -> !x
  return %0 : !x
}
