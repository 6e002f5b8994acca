// Makes the lists of an `EwrtGpuBalancedRows`.

!words = memref<?xi32>

// Writes the low words of the indices, in the given order.
gpu.func @gather(%indices: !words, %stride: index, %order: !words, %list: !words) kernel {
  %size = func.call @size(%list) : (!words) -> index
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %at = %first to %size step %step {
    %id = func.call @follow(%order, %at) : (!words, index) -> index
    %value = func.call @load_low(%indices, %stride, %id) : (!words, index, index) -> index
    func.call @store(%value, %list, %at) : (index, !words, index) -> ()
  }
  gpu.return
}

// Writes, for each row, how many of the sorted keys are less than it.
gpu.func @find_offsets(%keys: !words, %stride: index, %size: index, %offsets: !words) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %num_offsets = func.call @size(%offsets) : (!words) -> index
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %row = %first to %num_offsets step %step {
    %found:2 = scf.while (%low = %c0, %high = %size) : (index, index) -> (index, index) {
      %is_open = arith.cmpi ult, %low, %high : index
      scf.condition(%is_open) %low, %high : index, index
    } do {
    ^bb0(%low: index, %high: index):
      %sum = arith.addi %low, %high : index
      %middle = arith.shrui %sum, %c1 : index
      %after = arith.addi %middle, %c1 : index
      %key = func.call @load_low(%keys, %stride, %middle) : (!words, index, index) -> index
      %is_less = arith.cmpi ult, %key, %row : index
      %0 = arith.select %is_less, %after, %low : index
      %1 = arith.select %is_less, %high, %middle : index
      scf.yield %0, %1 : index, index
    }
    func.call @store(%found#0, %offsets, %row) : (index, !words, index) -> ()
  }
  gpu.return
}

func.func private @bounds(%offsets: !words, %row: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %next = arith.addi %row, %c1 : index
  %begin = func.call @load(%offsets, %row) : (!words, index) -> index
  %end = func.call @load(%offsets, %next) : (!words, index) -> index
  return %begin, %end : index, index
}

// Gives each row a rank, which is 0 if it is longer than a part, and rises as its degree falls by
// `degree_step`. Lists the long rows, and counts them and their parts. Their order in the lists
// varies, and shows in no result.
gpu.func @rank_rows(%offsets: !words, %part_length: index, %degree_step: index, %ranks: !words,
                    %counts: !words, %rows: !words, %first_parts: !words, %part_owners: !words)
    kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %num_rows = func.call @size(%ranks) : (!words) -> index
  %longest = arith.addi %part_length, %degree_step : index
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %row = %first to %num_rows step %step {
    %begin, %end = func.call @bounds(%offsets, %row) : (!words, index) -> (index, index)
    %degree = arith.subi %end, %begin : index
    %capped = arith.minui %degree, %longest : index
    %spare = arith.subi %longest, %capped : index
    %rank = arith.divui %spare, %degree_step : index
    func.call @store(%rank, %ranks, %row) : (index, !words, index) -> ()
    %is_long = arith.cmpi ugt, %degree, %part_length : index
    scf.if %is_long {
      %num_parts = arith.ceildivui %degree, %part_length : index
      %owner = func.call @claim(%c1, %counts, %c0) : (index, !words, index) -> index
      %first_part = func.call @claim(%num_parts, %counts, %c1) : (index, !words, index) -> index
      func.call @store(%row, %rows, %owner) : (index, !words, index) -> ()
      func.call @store(%first_part, %first_parts, %owner) : (index, !words, index) -> ()
      %end_part = arith.addi %first_part, %num_parts : index
      scf.for %part = %first_part to %end_part step %c1 {
        func.call @store(%owner, %part_owners, %part) : (index, !words, index) -> ()
      }
    }
  }
  gpu.return
}

// Writes the rows' segments in the given order. Posts `stamp` plus the number of parts to the host.
gpu.func @list_segments(%offsets: !words, %order: !words, %segments: !words, %counts: !words,
                        %stamp: index, %mailboxes: memref<?xi64>, %mailbox: index) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %num_rows = func.call @size(%order) : (!words) -> index
  %first, %step = func.call @grid() : () -> (index, index)
  %posts = arith.cmpi eq, %first, %c0 : index
  scf.if %posts {
    %num_parts = func.call @load(%counts, %c1) : (!words, index) -> index
    %stamped = arith.addi %stamp, %num_parts : index
    %word = arith.index_castui %stamped : index to i64
    memref.store %word, %mailboxes[%mailbox] : memref<?xi64>
  }
  scf.for %at = %first to %num_rows step %step {
    %row = func.call @load(%order, %at) : (!words, index) -> index
    %begin, %end = func.call @bounds(%offsets, %row) : (!words, index) -> (index, index)
    %row_at = arith.muli %at, %c3 : index
    %begin_at = arith.addi %row_at, %c1 : index
    %end_at = arith.addi %begin_at, %c1 : index
    func.call @store(%row, %segments, %row_at) : (index, !words, index) -> ()
    func.call @store(%begin, %segments, %begin_at) : (index, !words, index) -> ()
    func.call @store(%end, %segments, %end_at) : (index, !words, index) -> ()
  }
  gpu.return
}
