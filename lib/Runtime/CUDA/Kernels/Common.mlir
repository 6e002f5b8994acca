// The kernels of this folder check, group and copy for the runtime, and make up one `gpu.module`.
// Like generated ones, they take any grid, and blocks of up to 8 whole warps.

!words = memref<?xi32>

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

// Returns this thread's number in its warp, that warp's in the grid, and how many there are.
func.func private @warps() -> (index, index, index) {
  %warp_size = arith.constant 32 : index
  %thread, %num_threads = func.call @grid() : () -> (index, index)
  %lane = arith.remui %thread, %warp_size : index
  %warp = arith.divui %thread, %warp_size : index
  %num_warps = arith.divui %num_threads, %warp_size : index
  return %lane, %warp, %num_warps : index, index, index
}

// Returns the word of another lane. The whole warp must call it together.
func.func private @shuffle(%word: i32, %lane: index) -> i32 {
  %width = arith.constant 32 : i32
  %source = arith.index_castui %lane : index to i32
  %result, %valid = gpu.shuffle idx %word, %source, %width : i32
  return %result : i32
}

// Returns the low word of the index at `position`, where each has `stride` words.
func.func private @load_low(%indices: !words, %stride: index, %position: index) -> index {
  %at = arith.muli %position, %stride : index
  %value = func.call @load(%indices, %at) : (!words, index) -> index
  return %value : index
}

// Reads an array that begins `offset` words into an aligned one.
func.func private @load_within(%window: !words, %offset: index, %position: index) -> index {
  %at = arith.addi %offset, %position : index
  %value = func.call @load(%window, %at) : (!words, index) -> index
  return %value : index
}
