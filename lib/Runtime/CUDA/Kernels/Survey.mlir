// Finds out about both ends of some edges. `Findings` in Accelerator.cpp says what.

!found = memref<11xi64>
!words = memref<?xi32>

// Reads an index of one word or two.
func.func private @read(%window: !words, %offset: index, %stride: index, %position: index) -> i64 {
  %c1 = arith.constant 1 : index
  %within = arith.muli %position, %stride : index
  %at = arith.addi %offset, %within : index
  %after = arith.addi %at, %stride : index
  %last = arith.subi %after, %c1 : index
  %low = memref.load %window[%at] : !words
  %high = memref.load %window[%last] : !words
  %narrow = arith.extsi %low : i32 to i64
  %wide = func.call @join(%low, %high) : (i32, i32) -> i64
  %is_narrow = arith.cmpi eq, %stride, %c1 : index
  %value = arith.select %is_narrow, %narrow, %wide : i64
  return %value : i64
}

func.func private @join(%low: i32, %high: i32) -> i64 {
  %c32 = arith.constant 32 : i64
  %wide_low = arith.extui %low : i32 to i64
  %wide_high = arith.extui %high : i32 to i64
  %shifted = arith.shli %wide_high, %c32 : i64
  %wide = arith.ori %shifted, %wide_low : i64
  return %wide : i64
}

// The finaliser of SplitMix64, which is one to one.
func.func private @mix(%value: i64) -> i64 {
  %c27 = arith.constant 27 : i64
  %c30 = arith.constant 30 : i64
  %c31 = arith.constant 31 : i64
  %gamma = arith.constant 0x9E3779B97F4A7C15 : i64
  %first = arith.constant 0xBF58476D1CE4E5B9 : i64
  %second = arith.constant 0x94D049BB133111EB : i64
  %0 = arith.addi %value, %gamma : i64
  %1 = arith.shrui %0, %c30 : i64
  %2 = arith.xori %0, %1 : i64
  %3 = arith.muli %2, %first : i64
  %4 = arith.shrui %3, %c27 : i64
  %5 = arith.xori %3, %4 : i64
  %6 = arith.muli %5, %second : i64
  %7 = arith.shrui %6, %c31 : i64
  %8 = arith.xori %6, %7 : i64
  return %8 : i64
}

// Adds the whole warp's values to found[first + field] if `is_sum`, and otherwise raises it to
// their unsigned maximum.
func.func private @report(%own: i64, %is_sum: i1, %found: !found, %first: index, %field: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c32 = arith.constant 32 : i64
  %lane, %warp, %num_warps = func.call @warps() : () -> (index, index, index)
  %total = scf.for %bit = %c0 to %c5 step %c1 iter_args(%value = %own) -> i64 {
    %distance = arith.shli %c1, %bit : index
    %partner = arith.xori %lane, %distance : index
    %shifted = arith.shrui %value, %c32 : i64
    %low = arith.trunci %value : i64 to i32
    %high = arith.trunci %shifted : i64 to i32
    %other_low = func.call @shuffle(%low, %partner) : (i32, index) -> i32
    %other_high = func.call @shuffle(%high, %partner) : (i32, index) -> i32
    %other = func.call @join(%other_low, %other_high) : (i32, i32) -> i64
    %sum = arith.addi %value, %other : i64
    %maximum = arith.maxui %value, %other : i64
    %combined = arith.select %is_sum, %sum, %maximum : i64
    scf.yield %combined : i64
  }
  %leads = arith.cmpi eq, %lane, %c0 : index
  scf.if %leads {
    %at = arith.addi %first, %field : index
    scf.if %is_sum {
      memref.atomic_rmw addi %total, %found[%at] : (i64, !found) -> i64
    } else {
      memref.atomic_rmw maxu %total, %found[%at] : (i64, !found) -> i64
    }
  }
  return
}

// Reports on one end, from found[fields] on. Unless `copy` is empty, it gets the low words.
func.func private @survey_end(%window: !words, %offset: index, %stride: index, %copy: !words,
                              %size: index, %found: !found, %fields: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %false = arith.constant false
  %true = arith.constant true
  %zero = arith.constant 0 : i64
  %sign = arith.constant 0x8000000000000000 : i64
  %all_but_sign = arith.constant 0x7FFFFFFFFFFFFFFF : i64
  %num_copied = func.call @size(%copy) : (!words) -> index
  %copies = arith.cmpi ne, %num_copied, %c0 : index
  %first, %step = func.call @grid() : () -> (index, index)
  %own:5 = scf.for %at = %first to %size step %step
      iter_args(%highest = %zero, %lowest = %zero, %descents = %zero, %sum = %zero,
                %other_sum = %zero) -> (i64, i64, i64, i64, i64) {
    %nonzero = arith.maxui %at, %c1 : index
    %before = arith.subi %nonzero, %c1 : index
    %value = func.call @read(%window, %offset, %stride, %at) : (!words, index, index, index) -> i64
    %previous = func.call @read(%window, %offset, %stride, %before)
        : (!words, index, index, index) -> i64
    scf.if %copies {
      %low = arith.trunci %value : i64 to i32
      memref.store %low, %copy[%at] : !words
    }
    %rising = arith.xori %value, %sign : i64
    %falling = arith.xori %value, %all_but_sign : i64
    %descends = arith.cmpi slt, %value, %previous : i64
    %descent = arith.extui %descends : i1 to i64
    %position = arith.index_cast %at : index to i64
    %salt = func.call @mix(%position) : (i64) -> i64
    %salted = arith.xori %salt, %value : i64
    %hash = func.call @mix(%salted) : (i64) -> i64
    %other_hash = func.call @mix(%hash) : (i64) -> i64
    %0 = arith.maxui %highest, %rising : i64
    %1 = arith.maxui %lowest, %falling : i64
    %2 = arith.ori %descents, %descent : i64
    %3 = arith.addi %sum, %hash : i64
    %4 = arith.addi %other_sum, %other_hash : i64
    scf.yield %0, %1, %2, %3, %4 : i64, i64, i64, i64, i64
  }
  func.call @report(%own#0, %false, %found, %fields, %c0) : (i64, i1, !found, index, index) -> ()
  func.call @report(%own#1, %false, %found, %fields, %c1) : (i64, i1, !found, index, index) -> ()
  func.call @report(%own#2, %false, %found, %fields, %c2) : (i64, i1, !found, index, index) -> ()
  func.call @report(%own#3, %true, %found, %fields, %c3) : (i64, i1, !found, index, index) -> ()
  func.call @report(%own#4, %true, %found, %fields, %c4) : (i64, i1, !found, index, index) -> ()
  return
}

gpu.func @survey(%src: !words, %src_offset: index, %src_stride: index, %src_copy: !words,
                 %dst: !words, %dst_offset: index, %dst_stride: index, %dst_copy: !words,
                 %size: index, %found: !found) kernel {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %true = arith.constant true
  %zero = arith.constant 0 : i64
  func.call @survey_end(%src, %src_offset, %src_stride, %src_copy, %size, %found, %c0)
      : (!words, index, index, !words, index, !found, index) -> ()
  func.call @survey_end(%dst, %dst_offset, %dst_stride, %dst_copy, %size, %found, %c5)
      : (!words, index, index, !words, index, !found, index) -> ()
  %first, %step = func.call @grid() : () -> (index, index)
  %num_loops = scf.for %at = %first to %size step %step iter_args(%count = %zero) -> i64 {
    %from = func.call @read(%src, %src_offset, %src_stride, %at)
        : (!words, index, index, index) -> i64
    %to = func.call @read(%dst, %dst_offset, %dst_stride, %at)
        : (!words, index, index, index) -> i64
    %is_loop = arith.cmpi eq, %from, %to : i64
    %own = arith.extui %is_loop : i1 to i64
    %sum = arith.addi %count, %own : i64
    scf.yield %sum : i64
  }
  func.call @report(%num_loops, %true, %found, %c10, %c0) : (i64, i1, !found, index, index) -> ()
  gpu.return
}
