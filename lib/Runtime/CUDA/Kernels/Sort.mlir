// One round of a stable radix sort. The keys are cut into chunks, and one warp takes each. `counts`
// has a row for each digit, with an entry for each chunk.

// For each warp of a block, a counter for each digit.
!counters = memref<8x512xi32, #gpu.address_space<workgroup>>
!words = memref<?xi32>

func.func private @warp_in_block() -> index {
  %warp_size = arith.constant 32 : index
  %thread = gpu.thread_id x
  %warp = arith.divui %thread, %warp_size : index
  return %warp : index
}

func.func private @sync_warp() {
  %all = arith.constant -1 : i32
  nvvm.bar.warp.sync %all : i32
  return
}

// Returns the positions of piece `number`, where `size` is cut into pieces of `length`.
func.func private @piece(%number: index, %length: index, %size: index) -> (index, index) {
  %begin = arith.muli %number, %length : index
  %next = arith.addi %begin, %length : index
  %end = arith.minui %next, %size : index
  return %begin, %end : index, index
}

func.func private @digit(%key: index, %shift: index, %num_digits: index) -> index {
  %c1 = arith.constant 1 : index
  %mask = arith.subi %num_digits, %c1 : index
  %shifted = arith.shrui %key, %shift : index
  %digit = arith.andi %shifted, %mask : index
  return %digit : index
}

// Cuts `size` values, from `first` on, into a piece for each lane. Returns this lane's positions,
// the sum of all values before them, and the sum of all.
func.func private @scan_pieces(%values: !words, %first: index, %size: index)
    -> (index, index, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c31 = arith.constant 31 : index
  %warp_size = arith.constant 32 : index
  %zero = arith.constant 0 : i32
  %lane, %warp, %num_warps = func.call @warps() : () -> (index, index, index)
  %length = arith.ceildivui %size, %warp_size : index
  %own:2 = func.call @piece(%lane, %length, %size) : (index, index, index) -> (index, index)
  %begin = arith.addi %first, %own#0 : index
  %end = arith.addi %first, %own#1 : index
  %sum = scf.for %at = %begin to %end step %c1 iter_args(%so_far = %zero) -> i32 {
    %value = memref.load %values[%at] : !words
    %next = arith.addi %so_far, %value : i32
    scf.yield %next : i32
  }
  %inclusive = scf.for %bit = %c0 to %c5 step %c1 iter_args(%so_far = %sum) -> i32 {
    %distance = arith.shli %c1, %bit : index
    %has_partner = arith.cmpi uge, %lane, %distance : index
    %lower = arith.subi %lane, %distance : index
    %partner = arith.andi %lower, %c31 : index
    %other = func.call @shuffle(%so_far, %partner) : (i32, index) -> i32
    %added = arith.select %has_partner, %other, %zero : i32
    %next = arith.addi %so_far, %added : i32
    scf.yield %next : i32
  }
  %before = arith.subi %inclusive, %sum : i32
  %total = func.call @shuffle(%inclusive, %c31) : (i32, index) -> i32
  return %begin, %end, %before, %total : index, index, i32, i32
}

gpu.func @count_digits(%keys: !words, %stride: index, %size: index, %shift: index,
                       %num_digits: index, %chunk_length: index, %counts: !words)
    workgroup(%counters: !counters) kernel {
  %warp_size = arith.constant 32 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %own = func.call @warp_in_block() : () -> index
  %lane, %warp, %num_warps = func.call @warps() : () -> (index, index, index)
  %num_chunks = arith.ceildivui %size, %chunk_length : index
  scf.for %chunk = %warp to %num_chunks step %num_warps {
    scf.for %digit = %lane to %num_digits step %warp_size {
      memref.store %zero, %counters[%own, %digit] : !counters
    }
    func.call @sync_warp() : () -> ()
    %begin, %end = func.call @piece(%chunk, %chunk_length, %size)
        : (index, index, index) -> (index, index)
    %first = arith.addi %begin, %lane : index
    scf.for %at = %first to %end step %warp_size {
      %key = func.call @load_low(%keys, %stride, %at) : (!words, index, index) -> index
      %digit = func.call @digit(%key, %shift, %num_digits) : (index, index, index) -> index
      memref.atomic_rmw addi %one, %counters[%own, %digit] : (i32, !counters) -> i32
    }
    func.call @sync_warp() : () -> ()
    scf.for %digit = %lane to %num_digits step %warp_size {
      %count = memref.load %counters[%own, %digit] : !counters
      %row = arith.muli %digit, %num_chunks : index
      %at = arith.addi %row, %chunk : index
      memref.store %count, %counts[%at] : !words
    }
  }
  gpu.return
}

// Replaces each count by the sum of those before it in its row, and writes each row's sum.
gpu.func @scan_counts(%counts: !words, %num_chunks: index, %totals: !words) kernel {
  %c1 = arith.constant 1 : index
  %num_digits = func.call @size(%totals) : (!words) -> index
  %lane, %warp, %num_warps = func.call @warps() : () -> (index, index, index)
  scf.for %digit = %warp to %num_digits step %num_warps {
    %row = arith.muli %digit, %num_chunks : index
    %begin, %end, %start, %total = func.call @scan_pieces(%counts, %row, %num_chunks)
        : (!words, index, index) -> (index, index, i32, i32)
    scf.for %at = %begin to %end step %c1 iter_args(%before = %start) -> i32 {
      %count = memref.load %counts[%at] : !words
      memref.store %before, %counts[%at] : !words
      %sum = arith.addi %before, %count : i32
      scf.yield %sum : i32
    }
    memref.store %total, %totals[%digit] : !words
  }
  gpu.return
}

// Moves keys and ids to their places. A warp goes through its chunk from first to last, and lanes
// with the same digit claim their places together; so the order is stable.
gpu.func @move_keys(%keys: !words, %stride: index, %ids: !words, %shift: index,
                    %chunk_length: index, %counts: !words, %totals: !words, %new_keys: !words,
                    %new_ids: !words) workgroup(%places: !counters) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %warp_size = arith.constant 32 : index
  %one = arith.constant 1 : i32
  %all = arith.constant -1 : i32
  %size = func.call @size(%new_keys) : (!words) -> index
  %last = arith.subi %size, %c1 : index
  %num_digits = func.call @size(%totals) : (!words) -> index
  %num_chunks = arith.ceildivui %size, %chunk_length : index
  %own = func.call @warp_in_block() : () -> index
  %lane, %warp, %num_warps = func.call @warps() : () -> (index, index, index)
  %lane_number = arith.index_castui %lane : index to i32
  %own_bit = arith.shli %one, %lane_number : i32
  %lower_bits = arith.subi %own_bit, %one : i32
  scf.for %chunk = %warp to %num_chunks step %num_warps {
    %digits:4 = func.call @scan_pieces(%totals, %c0, %num_digits)
        : (!words, index, index) -> (index, index, i32, i32)
    scf.for %digit = %digits#0 to %digits#1 step %c1 iter_args(%lesser = %digits#2) -> i32 {
      %row = arith.muli %digit, %num_chunks : index
      %at = arith.addi %row, %chunk : index
      %earlier = memref.load %counts[%at] : !words
      %total = memref.load %totals[%digit] : !words
      %place = arith.addi %lesser, %earlier : i32
      memref.store %place, %places[%own, %digit] : !counters
      %sum = arith.addi %lesser, %total : i32
      scf.yield %sum : i32
    }
    func.call @sync_warp() : () -> ()

    %begin, %end = func.call @piece(%chunk, %chunk_length, %size)
        : (index, index, index) -> (index, index)
    scf.for %base = %begin to %end step %warp_size {
      // Lanes past the end follow the last key, and write nothing.
      %position = arith.addi %base, %lane : index
      %at = arith.minui %position, %last : index
      %key = func.call @load_low(%keys, %stride, %at) : (!words, index, index) -> index
      %id = func.call @follow(%ids, %at) : (!words, index) -> index
      %digit = func.call @digit(%key, %shift, %num_digits) : (index, index, index) -> index
      %tag = arith.index_castui %digit : index to i32
      %peers = nvvm.match.sync any %all, %tag : i32 -> i32
      %earlier = arith.andi %peers, %lower_bits : i32
      %rank = math.ctpop %earlier : i32
      %leader = math.cttz %peers : i32
      %leads = arith.cmpi eq, %leader, %lane_number : i32
      %claimed = scf.if %leads -> i32 {
        %count = math.ctpop %peers : i32
        %old = memref.atomic_rmw addi %count, %places[%own, %digit] : (i32, !counters) -> i32
        scf.yield %old : i32
      } else {
        scf.yield %rank : i32
      }
      %leading_lane = arith.index_castui %leader : i32 to index
      %start = func.call @shuffle(%claimed, %leading_lane) : (i32, index) -> i32
      %exists = arith.cmpi eq, %position, %at : index
      scf.if %exists {
        %place = arith.addi %start, %rank : i32
        %to = arith.index_castui %place : i32 to index
        func.call @store(%key, %new_keys, %to) : (index, !words, index) -> ()
        func.call @store(%id, %new_ids, %to) : (index, !words, index) -> ()
      }
    }
  }
  gpu.return
}
