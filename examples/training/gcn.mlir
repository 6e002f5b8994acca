// Trains a two-layer GCN by gradient descent with momentum, in IR alone. It
// returns the loss of each step, and the accuracy on the test nodes. The edges
// should include self-loops, and the labels are below 7, as Cora's are.
//
//   edgewise-run examples/training/gcn.mlir --input=cora.npz:x --input=cora.npz:y \
//       --input=cora.npz:src_loops --input=cora.npz:dst_loops \
//       --input=cora.npz:train --input=cora.npz:test --input=100
!features = tensor<?x?xf32>
!hidden = tensor<?x16xf32>
!scores = tensor<?x7xf32>
!first = tensor<?x16xf32>
!second = tensor<16x7xf32>
!vector = tensor<?xf32>
!index = tensor<?xi64>
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func private @predict(%w1: !first, %w2: !second, %x: !features, %norm: !vector,
                           %src: !index, %dst: !index) -> !scores {
  %c0 = arith.constant 0 : index
  %nodes = tensor.dim %x, %c0 : !features
  %zeros = tensor.empty(%nodes) : !hidden
  %no_scores = tensor.empty(%nodes) : !scores
  %0 = linalg.matmul ins(%x, %w1 : !features, !first) outs(%zeros : !hidden) -> !hidden
  %1 = ew.send_ue_recv mul sum %0, %norm, %src, %dst : (!hidden, !vector, !index, !index) -> !hidden
  %2 = arith.maximumf %1, %zeros : !hidden
  %3 = linalg.matmul ins(%2, %w2 : !hidden, !second) outs(%no_scores : !scores) -> !scores
  %4 = ew.send_ue_recv mul sum %3, %norm, %src, %dst : (!scores, !vector, !index, !index) -> !scores
  return %4 : !scores
}

// For each of %nodes, its scores less that of its label.
func.func private @margins(%all: !scores, %y: !index, %nodes: !index) -> !scores {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %nodes, %c0 : !index
  %zeros = tensor.empty(%count) : !vector
  %scores = ew.gather %all, %nodes : (!scores, !index) -> !scores
  %labels = ew.gather %y, %nodes : (!index, !index) -> !index
  %own = linalg.generic {indexing_maps = [#each, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%scores, %labels : !scores, !index) outs(%zeros : !vector) {
  ^bb0(%score: f32, %label: i64, %sum: f32):
    %zero = arith.constant 0.0 : f32
    %column = linalg.index 1 : index
    %class = arith.index_cast %column : index to i64
    %is_label = arith.cmpi eq, %class, %label : i64
    %term = arith.select %is_label, %score, %zero : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> !vector
  %spread = linalg.broadcast ins(%own : !vector) outs(%scores : !scores) dimensions = [1]
  %margins = arith.subf %scores, %spread : !scores
  return %margins : !scores
}

func.func private @mean(%terms: !vector) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = tensor.empty() : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%terms : !vector) outs(%zero : tensor<f32>) dimensions = [0]
  %total = tensor.extract %sum[] : tensor<f32>
  %extent = tensor.dim %terms, %c0 : !vector
  %word = arith.index_cast %extent : index to i64
  %count = arith.sitofp %word : i64 to f32
  %mean = arith.divf %total, %count : f32
  return %mean : f32
}

// The cross entropy on the nodes %train.
func.func private @loss(%w1: !first, %w2: !second, %x: !features, %norm: !vector,
                        %src: !index, %dst: !index, %y: !index, %train: !index) -> f32 {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %train, %c0 : !index
  %zeros = tensor.empty(%count) : !vector
  %scores = call @predict(%w1, %w2, %x, %norm, %src, %dst)
      : (!first, !second, !features, !vector, !index, !index) -> !scores
  %margins = call @margins(%scores, %y, %train) : (!scores, !index, !index) -> !scores
  %odds = math.exp %margins : !scores
  %sums = linalg.reduce { arith.addf } ins(%odds : !scores) outs(%zeros : !vector) dimensions = [1]
  %terms = math.log %sums : !vector
  %loss = call @mean(%terms) : (!vector) -> f32
  return %loss : f32
}

func.func private @accuracy(%scores: !scores, %y: !index, %test: !index) -> f32 {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %test, %c0 : !index
  %zeros = tensor.empty(%count) : !vector
  %margins = call @margins(%scores, %y, %test) : (!scores, !index, !index) -> !scores
  %most = linalg.reduce { arith.maximumf } ins(%margins : !scores) outs(%zeros : !vector) dimensions = [1]
  %is_right = arith.cmpf oeq, %most, %zeros : !vector
  %hits = arith.uitofp %is_right : tensor<?xi1> to !vector
  %accuracy = call @mean(%hits) : (!vector) -> f32
  return %accuracy : f32
}

// Weights of -0.1 and 0.1 at random: dropout makes each 0.1 either 0 or 0.2.
func.func private @draw(%rows: index, %columns: index, %seed: i64) -> !features {
  %half = arith.constant 0.5 : f32
  %size = arith.constant 0.1 : f32
  %sizes = tensor.splat %size[%rows, %columns] : !features
  %some = ew.dropout %sizes, %half, %seed : (!features, f32, i64) -> !features
  %weights = arith.subf %some, %sizes : !features
  return %weights : !features
}

func.func @main(%x: !features, %y: !index, %src: !index {ew.static}, %dst: !index {ew.static},
                %train: !index {ew.static}, %test: !index {ew.static}, %steps: index) -> (!vector, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c16 = arith.constant 16 : index
  %one = arith.constant 1.0 : f32
  %rate = arith.constant 2.0 : f32
  %momentum = arith.constant 0.9 : f32
  %seed1 = arith.constant 1 : i64
  %seed2 = arith.constant 2 : i64
  %nodes = tensor.dim %x, %c0 : !features
  %width = tensor.dim %x, %c1 : !features

  %ones = tensor.splat %one[%nodes] : !vector
  %degree = ew.send_u_recv sum %ones, %src, %dst : (!vector, !index, !index) -> !vector
  %root = math.rsqrt %degree : !vector
  %norm = ew.send_uv mul %root, %root, %src, %dst : (!vector, !vector, !index, !index) -> !vector

  %drawn1 = call @draw(%width, %c16, %seed1) : (index, index, i64) -> !features
  %drawn2 = call @draw(%c16, %c7, %seed2) : (index, index, i64) -> !features
  %start1 = tensor.cast %drawn1 : !features to !first
  %start2 = tensor.cast %drawn2 : !features to !second
  %rest1 = tensor.empty(%width) : !first
  %rest2 = tensor.empty() : !second
  %momenta1 = tensor.splat %momentum[%width] : !first
  %momenta2 = tensor.splat %momentum : !second
  %no_losses = tensor.empty(%steps) : !vector

  %end:5 = scf.for %step = %c0 to %steps step %c1
      iter_args(%w1 = %start1, %w2 = %start2, %v1 = %rest1, %v2 = %rest2, %losses = %no_losses)
      -> (!first, !second, !first, !second, !vector) {
    // The cotangent of the loss scales its gradients, so it is the learning rate.
    %loss, %d1, %d2 = ew.gradient @loss(%w1, %w2, %x, %norm, %src, %dst, %y, %train, %rate)
        by [0, 1] with_results
        : (!first, !second, !features, !vector, !index, !index, !index, !index, f32) -> (f32, !first, !second)
    %next_v1 = math.fma %momenta1, %v1, %d1 : !first
    %next_v2 = math.fma %momenta2, %v2, %d2 : !second
    %next_w1 = arith.subf %w1, %next_v1 : !first
    %next_w2 = arith.subf %w2, %next_v2 : !second
    %next_losses = tensor.insert %loss into %losses[%step] : !vector
    scf.yield %next_w1, %next_w2, %next_v1, %next_v2, %next_losses : !first, !second, !first, !second, !vector
  }

  %scores = call @predict(%end#0, %end#1, %x, %norm, %src, %dst)
      : (!first, !second, !features, !vector, !index, !index) -> !scores
  %accuracy = call @accuracy(%scores, %y, %test) : (!scores, !index, !index) -> f32
  return %end#4, %accuracy : !vector, f32
}
