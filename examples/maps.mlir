// Pools feature maps over a graph. The arguments differ in element type and layout, and no
// conversion is written: see what the compiler inserts with --explain.
!maps = tensor<20000x16x4x4xf16, #ew.data<layout = nchw>>
!pooled = tensor<20000x4x4x16xf32, #ew.data<layout = nhwc>>
!weights = tensor<2000000xf32>
!index = tensor<2000000xi32>

func.func @main(%maps: !maps, %weight: !weights {ew.static},
                %src: !index {ew.static}, %dst: !index {ew.static}) -> !pooled {
  %out = ew.send_ue_recv mul max %maps, %weight, %src, %dst
      : (!maps, !weights, !index, !index) -> !pooled
  return %out : !pooled
}
