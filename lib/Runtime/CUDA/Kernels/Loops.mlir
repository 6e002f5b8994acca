// Replaces self-loops. `order` lists the `num_kept` other edges first, or is empty if that is all.

!origins = memref<?xi64>
!words = memref<?xi32>

gpu.func @mark_loops(%src: !words, %src_offset: index, %dst: !words, %dst_offset: index,
                     %marks: !words) kernel {
  %size = func.call @size(%marks) : (!words) -> index
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %at = %first to %size step %step {
    %from = func.call @load_within(%src, %src_offset, %at) : (!words, index, index) -> index
    %to = func.call @load_within(%dst, %dst_offset, %at) : (!words, index, index) -> index
    %is_loop = arith.cmpi eq, %from, %to : index
    %mark = arith.extui %is_loop : i1 to i32
    memref.store %mark, %marks[%at] : !words
  }
  gpu.return
}

// Writes the kept edges and then new loops. Unless `origins` is empty, it gets the positions of the
// former, and -1 for the latter.
gpu.func @replace_loops(%src: !words, %src_offset: index, %dst: !words, %dst_offset: index,
                        %order: !words, %num_kept: index, %new_src: !words, %new_dst: !words,
                        %origins: !origins) kernel {
  %c0 = arith.constant 0 : index
  %none = arith.constant -1 : index
  %size = func.call @size(%new_src) : (!words) -> index
  %num_origins = memref.dim %origins, %c0 : !origins
  %has_origins = arith.cmpi ne, %num_origins, %c0 : index
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %at = %first to %size step %step {
    %is_kept = arith.cmpi ult, %at, %num_kept : index
    %edge:3 = scf.if %is_kept -> (index, index, index) {
      %id = func.call @follow(%order, %at) : (!words, index) -> index
      %from = func.call @load_within(%src, %src_offset, %id) : (!words, index, index) -> index
      %to = func.call @load_within(%dst, %dst_offset, %id) : (!words, index, index) -> index
      scf.yield %from, %to, %id : index, index, index
    } else {
      %node = arith.subi %at, %num_kept : index
      scf.yield %node, %node, %none : index, index, index
    }
    func.call @store(%edge#0, %new_src, %at) : (index, !words, index) -> ()
    func.call @store(%edge#1, %new_dst, %at) : (index, !words, index) -> ()
    scf.if %has_origins {
      %origin = arith.index_cast %edge#2 : index to i64
      memref.store %origin, %origins[%at] : !origins
    }
  }
  gpu.return
}

// Raises each new loop's origin to the position of its node's last loop.
gpu.func @find_last_loops(%src: !words, %src_offset: index, %order: !words, %num_kept: index,
                          %origins: !origins) kernel {
  %c0 = arith.constant 0 : index
  %size = func.call @size(%order) : (!words) -> index
  %num_origins = memref.dim %origins, %c0 : !origins
  %thread, %step = func.call @grid() : () -> (index, index)
  %first = arith.addi %num_kept, %thread : index
  scf.for %at = %first to %size step %step {
    %id = func.call @load(%order, %at) : (!words, index) -> index
    %node = func.call @load_within(%src, %src_offset, %id) : (!words, index, index) -> index
    %loop = arith.addi %num_kept, %node : index
    %has_loop = arith.cmpi ult, %loop, %num_origins : index
    scf.if %has_loop {
      %origin = arith.index_cast %id : index to i64
      memref.atomic_rmw maxs %origin, %origins[%loop] : (i64, !origins) -> i64
    }
  }
  gpu.return
}
