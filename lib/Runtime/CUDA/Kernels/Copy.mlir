// Copies between two layouts.

!bytes = memref<?xi8>
!words = memref<?xi32>

// Takes one axis's coordinate from `rest`, and moves both positions by it.
func.func private @step_along(%extent: index, %source_stride: index, %target_stride: index,
                              %from: index, %to: index, %rest: index) -> (index, index, index) {
  %coordinate = arith.remui %rest, %extent : index
  %source_part = arith.muli %coordinate, %source_stride : index
  %target_part = arith.muli %coordinate, %target_stride : index
  %0 = arith.addi %from, %source_part : index
  %1 = arith.addi %to, %target_part : index
  %2 = arith.divui %rest, %extent : index
  return %0, %1, %2 : index, index, index
}

// Copies `size` units, of a word if `is_word` and otherwise of a byte. Each axis, from the inside
// out, has its extent and its strides in the source and the target, in units.
gpu.func @copy(%source: !bytes, %source_offset: index, %target: !bytes, %target_offset: index,
               %is_word: i1, %size: index,
               %extent0: index, %from0: index, %to0: index,
               %extent1: index, %from1: index, %to1: index,
               %extent2: index, %from2: index, %to2: index,
               %extent3: index, %from3: index, %to3: index) kernel {
  %c0 = arith.constant 0 : index
  %source_words = memref.view %source[%c0][%size] : !bytes to !words
  %target_words = memref.view %target[%c0][%size] : !bytes to !words
  %first, %step = func.call @grid() : () -> (index, index)
  scf.for %unit = %first to %size step %step {
    %0:3 = func.call @step_along(%extent0, %from0, %to0, %source_offset, %target_offset, %unit)
        : (index, index, index, index, index, index) -> (index, index, index)
    %1:3 = func.call @step_along(%extent1, %from1, %to1, %0#0, %0#1, %0#2)
        : (index, index, index, index, index, index) -> (index, index, index)
    %2:3 = func.call @step_along(%extent2, %from2, %to2, %1#0, %1#1, %1#2)
        : (index, index, index, index, index, index) -> (index, index, index)
    %at:3 = func.call @step_along(%extent3, %from3, %to3, %2#0, %2#1, %2#2)
        : (index, index, index, index, index, index) -> (index, index, index)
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
