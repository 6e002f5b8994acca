// Has every public op, and needs most of the runtime's entry points.
!x = tensor<?x2xf32>
!v = tensor<?xf32>
!i = tensor<?xi64>
!nchw = tensor<?x2x1x3xf32, #ew.data<layout = nchw>>
!nhwc = tensor<?x1x3x2xf32, #ew.data<layout = nhwc>>
!half = tensor<?x1x3x2xf16, #ew.data<layout = nhwc>>
!pinned = tensor<?x1x3x2xf16, #ew.data<layout = nhwc, place = "cpu">>

func.func @graph(%x: !x, %w: tensor<2x2xf32>, %e: !v {ew.static}, %src: !i {ew.static},
                 %dst: !i {ew.static}, %ids: !i) -> (!x, !x, !x, !x, tensor<2xf32>) {
  %z = linalg.matmul ins(%x, %w : !x, tensor<2x2xf32>) outs(%x : !x) -> !x
  %alpha = ew.edge_softmax %e, %dst : (!v, !i) -> !v
  %attended = ew.send_ue_recv mul sum %z, %alpha, %src, %dst : (!x, !v, !i, !i) -> !x
  %most = ew.send_u_recv max %x, %src, %dst ties = split : (!x, !i, !i) -> !x
  %differences = ew.send_uv sub %x, %x, %src, %dst : (!x, !x, !i, !i) -> !x
  %rows = ew.gather %x, %src : (!x, !i) -> !x
  %means = ew.segment_reduce mean %rows, %ids : (!x, !i) -> !x
  %zeros = tensor.empty() : tensor<2xf32>
  %total = linalg.reduce {arith.addf} ins(%x : !x) outs(%zeros : tensor<2xf32>) dimensions = [0]
  return %attended, %most, %differences, %means, %total : !x, !x, !x, !x, tensor<2xf32>
}

func.func private @negate(%maps: !nhwc) -> !nhwc {
  %0 = arith.negf %maps : !nhwc
  return %0 : !nhwc
}

func.func @transforms(%maps: !nchw) -> (!pinned, !half, !nhwc) {
  %0 = ew.relayout %maps : !nchw to !nhwc
  %1 = ew.cast %0 : !nhwc to !half
  %2 = ew.transfer %1 : !half to !pinned
  %3 = ew.convert %maps : !nchw to !half
  %4 = ew.call @negate(%maps) : (!nchw) -> !nhwc
  return %2, %3, %4 : !pinned, !half, !nhwc
}

func.func @places(%x: !x) -> (!x, index, index, index) {
  %properties:8 = ew.device_properties "cpu"
  %places = ew.get_places "cpu" count 2
  %count = ew.num_places %places
  %doubled = ew.parallel_do %places (%part = %x : !x) -> !x {
    %0 = arith.addf %part, %part : !x
    ew.yield %0 : !x
  }
  %rank = ew.rank
  %size = ew.world_size
  %all = ew.allgather %doubled group world : !x -> !x
  %first = arith.constant 0 : index
  %rows = tensor.dim %x, %first : !x
  %own = ew.reduce_scatter %all, %rows group world : !x -> !x
  %p = arith.constant 0.0 : f32
  %kept = ew.dropout %own, %p, %rank : (!x, f32, index) -> !x
  return %kept, %count, %rank, %size : !x, index, index, index
}
