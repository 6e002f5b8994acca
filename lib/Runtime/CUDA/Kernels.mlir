// The kernels with which the runtime checks, groups and copies on a GPU. Like generated ones, they
// take any grid, and any block size that is a multiple of the warp size.

!bytes = memref<?xi8>
!words = memref<?xi32>

gpu.module @runtime {
  // Returns this thread's number in the grid, and how many there are.
  func.func private @grid() -> (index, index) {
    %thread = gpu.thread_id x
    %block = gpu.block_id x
    %block_size = gpu.block_dim x
    %grid_size = gpu.grid_dim x
    %before = arith.muli %block, %block_size : index
    %first = arith.addi %before, %thread : index
    %step = arith.muli %grid_size, %block_size : index
    return %first, %step : index, index
  }

  func.func private @load(%list: !words, %at: index) -> index {
    %word = memref.load %list[%at] : !words
    %value = arith.index_castui %word : i32 to index
    return %value : index
  }

  func.func private @store(%value: index, %list: !words, %at: index) {
    %word = arith.index_castui %value : index to i32
    memref.store %word, %list[%at] : !words
    return
  }

  // Adds to a counter, and returns what it held.
  func.func private @claim(%count: index, %counters: !words, %at: index) -> index {
    %word = arith.index_castui %count : index to i32
    %old = memref.atomic_rmw addi %word, %counters[%at] : (i32, !words) -> i32
    %value = arith.index_castui %old : i32 to index
    return %value : index
  }

  func.func private @size(%list: !words) -> index {
    %c0 = arith.constant 0 : index
    %size = memref.dim %list, %c0 : !words
    return %size : index
  }

  //===--------------------------------------------------------------------===//
  // Checking and copying
  //===--------------------------------------------------------------------===//

  // Reads an index of one word or two.
  func.func private @read(%indices: !words, %stride: index, %position: index) -> i64 {
    %c1 = arith.constant 1 : index
    %at = arith.muli %position, %stride : index
    %low = memref.load %indices[%at] : !words
    %is_narrow = arith.cmpi eq, %stride, %c1 : index
    %value = scf.if %is_narrow -> i64 {
      %wide = arith.extsi %low : i32 to i64
      scf.yield %wide : i64
    } else {
      %c32 = arith.constant 32 : i64
      %next = arith.addi %at, %c1 : index
      %high = memref.load %indices[%next] : !words
      %wide_low = arith.extui %low : i32 to i64
      %wide_high = arith.extui %high : i32 to i64
      %shifted = arith.shli %wide_high, %c32 : i64
      %wide = arith.ori %shifted, %wide_low : i64
      scf.yield %wide : i64
    }
    return %value : i64
  }

  // Lowers found[0] to the first position that is out of range, raises found[1] to the largest
  // index, and lowers found[2] to the first position whose index is less than the one before.
  gpu.func @survey(%indices: !words, %stride: index, %size: index, %bound: i64,
                   %found: memref<3xi64>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %none = arith.constant -1 : i64
    %first, %step = func.call @grid() : () -> (index, index)
    %own:3 = scf.for %at = %first to %size step %step
        iter_args(%invalid = %none, %largest = %none, %descent = %none) -> (i64, i64, i64) {
      %nonzero = arith.maxui %at, %c1 : index
      %before = arith.subi %nonzero, %c1 : index
      %value = func.call @read(%indices, %stride, %at) : (!words, index, index) -> i64
      %previous = func.call @read(%indices, %stride, %before) : (!words, index, index) -> i64
      %position = arith.index_cast %at : index to i64
      %is_invalid = arith.cmpi uge, %value, %bound : i64
      %descends = arith.cmpi slt, %value, %previous : i64
      %if_invalid = arith.select %is_invalid, %position, %none : i64
      %if_descends = arith.select %descends, %position, %none : i64
      %0 = arith.minui %invalid, %if_invalid : i64
      %1 = arith.maxsi %largest, %value : i64
      %2 = arith.minui %descent, %if_descends : i64
      scf.yield %0, %1, %2 : i64, i64, i64
    }
    memref.atomic_rmw minu %own#0, %found[%c0] : (i64, memref<3xi64>) -> i64
    memref.atomic_rmw maxs %own#1, %found[%c1] : (i64, memref<3xi64>) -> i64
    memref.atomic_rmw minu %own#2, %found[%c2] : (i64, memref<3xi64>) -> i64
    gpu.return
  }

  // Copies `size` units, of a word if `is_word` and otherwise of a byte. Each axis, from the inside
  // out, has its extent and its strides in the source and the target, in units.
  gpu.func @copy(%source: !bytes, %source_offset: index, %target: !bytes, %target_offset: index,
                 %is_word: i1, %size: index, %axes: memref<?x3xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %rank = memref.dim %axes, %c0 : memref<?x3xindex>
    %source_words = memref.view %source[%c0][%size] : !bytes to !words
    %target_words = memref.view %target[%c0][%size] : !bytes to !words
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %unit = %first to %size step %step {
      %at:3 = scf.for %axis = %c0 to %rank step %c1
          iter_args(%from = %source_offset, %to = %target_offset, %rest = %unit)
          -> (index, index, index) {
        %extent = memref.load %axes[%axis, %c0] : memref<?x3xindex>
        %source_stride = memref.load %axes[%axis, %c1] : memref<?x3xindex>
        %target_stride = memref.load %axes[%axis, %c2] : memref<?x3xindex>
        %coordinate = arith.remui %rest, %extent : index
        %source_part = arith.muli %coordinate, %source_stride : index
        %target_part = arith.muli %coordinate, %target_stride : index
        %0 = arith.addi %from, %source_part : index
        %1 = arith.addi %to, %target_part : index
        %2 = arith.divui %rest, %extent : index
        scf.yield %0, %1, %2 : index, index, index
      }
      scf.if %is_word {
        %word = memref.load %source_words[%at#0] : !words
        memref.store %word, %target_words[%at#1] : !words
      } else {
        %byte = memref.load %source[%at#0] : !bytes
        memref.store %byte, %target[%at#1] : !bytes
      }
    }
    gpu.return
  }

  //===--------------------------------------------------------------------===//
  // A stable radix sort, one byte at a time
  //===--------------------------------------------------------------------===//

  // Returns order[at], or `at` itself if the order is empty.
  func.func private @follow(%order: !words, %at: index) -> index {
    %c0 = arith.constant 0 : index
    %size = func.call @size(%order) : (!words) -> index
    %is_empty = arith.cmpi eq, %size, %c0 : index
    %id = scf.if %is_empty -> index {
      scf.yield %at : index
    } else {
      %own = func.call @load(%order, %at) : (!words, index) -> index
      scf.yield %own : index
    }
    return %id : index
  }

  // Writes the low words of the indices, in the given order.
  gpu.func @gather(%indices: !words, %stride: index, %order: !words, %list: !words) kernel {
    %size = func.call @size(%list) : (!words) -> index
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %at = %first to %size step %step {
      %id = func.call @follow(%order, %at) : (!words, index) -> index
      %from = arith.muli %id, %stride : index
      %word = memref.load %indices[%from] : !words
      memref.store %word, %list[%at] : !words
    }
    gpu.return
  }

  // The keys are cut into chunks. Returns the counter for the byte of keys[at] in its chunk.
  func.func private @find_counter(%keys: !words, %at: index, %shift: index, %chunk_length: index)
      -> index {
    %c255 = arith.constant 255 : index
    %size = func.call @size(%keys) : (!words) -> index
    %key = func.call @load(%keys, %at) : (!words, index) -> index
    %shifted = arith.shrui %key, %shift : index
    %byte = arith.andi %shifted, %c255 : index
    %num_chunks = arith.ceildivui %size, %chunk_length : index
    %chunk = arith.divui %at, %chunk_length : index
    %row = arith.muli %byte, %num_chunks : index
    %counter = arith.addi %row, %chunk : index
    return %counter : index
  }

  gpu.func @count(%keys: !words, %shift: index, %chunk_length: index, %counters: !words) kernel {
    %c1 = arith.constant 1 : index
    %size = func.call @size(%keys) : (!words) -> index
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %at = %first to %size step %step {
      %counter = func.call @find_counter(%keys, %at, %shift, %chunk_length)
          : (!words, index, index, index) -> index
      func.call @claim(%c1, %counters, %counter) : (index, !words, index) -> index
    }
    gpu.return
  }

  // Replaces each value by the sum of those before it in its segment, and writes each segment's sum.
  gpu.func @scan(%values: !words, %segment_length: index, %sums: !words) kernel {
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %size = func.call @size(%values) : (!words) -> index
    %num_segments = func.call @size(%sums) : (!words) -> index
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %segment = %first to %num_segments step %step {
      %begin = arith.muli %segment, %segment_length : index
      %next = arith.addi %begin, %segment_length : index
      %end = arith.minui %next, %size : index
      %total = scf.for %at = %begin to %end step %c1 iter_args(%before = %zero) -> i32 {
        %value = memref.load %values[%at] : !words
        memref.store %before, %values[%at] : !words
        %sum = arith.addi %before, %value : i32
        scf.yield %sum : i32
      }
      memref.store %total, %sums[%segment] : !words
    }
    gpu.return
  }

  // Adds each segment's start to its values.
  gpu.func @spread(%values: !words, %segment_length: index, %starts: !words) kernel {
    %size = func.call @size(%values) : (!words) -> index
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %at = %first to %size step %step {
      %segment = arith.divui %at, %segment_length : index
      %start = memref.load %starts[%segment] : !words
      %value = memref.load %values[%at] : !words
      %sum = arith.addi %start, %value : i32
      memref.store %sum, %values[%at] : !words
    }
    gpu.return
  }

  // Moves keys and ids to the places that the scanned counters give. One warp takes a chunk, from
  // first to last, and lanes with the same byte claim their places together; so the order is stable.
  gpu.func @scatter(%keys: !words, %ids: !words, %shift: index, %chunk_length: index,
                    %counters: !words, %new_keys: !words, %new_ids: !words) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %warp_size = arith.constant 32 : index
    %one = arith.constant 1 : i32
    %all = arith.constant -1 : i32
    %width = arith.constant 32 : i32
    %size = func.call @size(%keys) : (!words) -> index
    %last = arith.subi %size, %c1 : index
    %thread, %num_threads = func.call @grid() : () -> (index, index)
    %lane = arith.remui %thread, %warp_size : index
    %lane_number = arith.index_castui %lane : index to i32
    %own_bit = arith.shli %one, %lane_number : i32
    %lower_bits = arith.subi %own_bit, %one : i32
    %warp = arith.divui %thread, %warp_size : index
    %num_warps = arith.divui %num_threads, %warp_size : index
    %first = arith.muli %warp, %chunk_length : index
    %step = arith.muli %num_warps, %chunk_length : index
    scf.for %begin = %first to %size step %step {
      %next = arith.addi %begin, %chunk_length : index
      %end = arith.minui %next, %size : index
      scf.for %base = %begin to %end step %warp_size {
        // Lanes past the end follow the last key, and write nothing.
        %own = arith.addi %base, %lane : index
        %at = arith.minui %own, %last : index
        %counter = func.call @find_counter(%keys, %at, %shift, %chunk_length)
            : (!words, index, index, index) -> index
        %tag = arith.index_castui %counter : index to i32
        %peers = nvvm.match.sync any %all, %tag : i32 -> i32
        %earlier = arith.andi %peers, %lower_bits : i32
        %rank = math.ctpop %earlier : i32
        %leader = math.cttz %peers : i32
        %leads = arith.cmpi eq, %leader, %lane_number : i32
        %claimed = scf.if %leads -> i32 {
          %count = math.ctpop %peers : i32
          %old = memref.atomic_rmw addi %count, %counters[%counter] : (i32, !words) -> i32
          scf.yield %old : i32
        } else {
          scf.yield %rank : i32
        }
        %start, %valid = gpu.shuffle idx %claimed, %leader, %width : i32
        %exists = arith.cmpi eq, %own, %at : index
        scf.if %exists {
          %place = arith.addi %start, %rank : i32
          %to = arith.index_castui %place : i32 to index
          %key = memref.load %keys[%at] : !words
          %id = func.call @follow(%ids, %at) : (!words, index) -> index
          memref.store %key, %new_keys[%to] : !words
          func.call @store(%id, %new_ids, %to) : (index, !words, index) -> ()
        }
      }
    }
    gpu.return
  }

  //===--------------------------------------------------------------------===//
  // Rows
  //===--------------------------------------------------------------------===//

  // Writes, for each row, how many of the sorted keys are less than it.
  gpu.func @find_offsets(%keys: !words, %offsets: !words) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = func.call @size(%keys) : (!words) -> index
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
        %key = func.call @load(%keys, %middle) : (!words, index) -> index
        %is_less = arith.cmpi ult, %key, %row : index
        %0 = arith.select %is_less, %after, %low : index
        %1 = arith.select %is_less, %high, %middle : index
        scf.yield %0, %1 : index, index
      }
      func.call @store(%found#0, %offsets, %row) : (index, !words, index) -> ()
    }
    gpu.return
  }

  // Lists the rows that are longer than a part, and counts them and their parts. Their order in the
  // lists varies, and shows in no result.
  gpu.func @list_long_rows(%offsets: !words, %part_length: index, %counts: !words, %rows: !words,
                           %first_parts: !words, %part_owners: !words) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %num_offsets = func.call @size(%offsets) : (!words) -> index
    %num_rows = arith.subi %num_offsets, %c1 : index
    %first, %step = func.call @grid() : () -> (index, index)
    scf.for %row = %first to %num_rows step %step {
      %next = arith.addi %row, %c1 : index
      %begin = func.call @load(%offsets, %row) : (!words, index) -> index
      %end = func.call @load(%offsets, %next) : (!words, index) -> index
      %degree = arith.subi %end, %begin : index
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
}
