//===- Passes.td - Passes of the sweep dialect -------------*- tablegen -*-===//

#ifndef EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_TD
#define EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def SimplifySweepsPass : Pass<"sweep-simplify", "::mlir::func::FuncOp"> {
  let summary = "Takes slices and concatenations off the edges";
  let description = [{
    Rewrites unfused sweeps, so that fusion does not depend on how a program is
    spelled. A slice of the features of edges moves up to the nodes, weights and
    arguments that it comes from. A concatenation moves down: its readers take
    one part at a time, and a sum along it, such as a matmul, becomes a sum of
    partial sums. A softmax that is written out becomes that of
    `ew.edge_softmax`.
  }];
  let dependentDialects = [
    "::mlir::math::MathDialect",
    "::mlir::sweep::SweepDialect"
  ];
}

def MoveLinearMapsPass : Pass<"sweep-move-linear-maps", "::mlir::func::FuncOp"> {
  let summary = "Moves matmuls from the edges to the nodes";
  let description = [{
    A matmul of gathered rows moves in front of the gather, unless the examples
    show more nodes than edges. One of a sum or difference of gathered
    rows of 16 features or more is distributed first. One whose result is only
    scaled, added to and summed by destination moves behind that sum.
  }];
  let options = [
    Option<"forGradient", "for-gradient", "bool", "false",
           "Keep nodes that no edge reads out of the weights' gradients">
  ];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def SaveForGradientPass : Pass<"sweep-save-for-gradient", "::mlir::ModuleOp"> {
  let summary = "Makes a function also return what its gradient should not redo";
  let description = [{
    Appends results that are marked `ew.saved`: the fewest bytes from which the
    gradient by `arguments` can be computed without repeating a matmul on nodes,
    a sum over edges or an earlier layer's work on edges.
    `--sweep-differentiate` takes them as arguments, after the cotangents.
  }];
  let options = [
    Option<"entry", "entry", "std::string", [{"main"}], "The function">,
    ListOption<"arguments", "arguments", "unsigned",
               "The arguments that gradients may be taken by">
  ];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::math::MathDialect",
    "::mlir::sweep::SweepDialect"
  ];
}

def DifferentiateSweepsPass : Pass<"sweep-differentiate", "::mlir::ModuleOp"> {
  let summary = "Turns a function of unfused sweeps into its gradient";
  let description = [{
    The function gets a further argument for each of `results`, its cotangent,
    and returns the gradients for `arguments`, in their own types. The other
    results add nothing, not even a NaN. An op that the gradient would have to
    pass through and cannot is an error. Its output can be differentiated again.
    `--ew-differentiate` takes the same options, and starts from public IR.
  }];
  let options = [
    Option<"entry", "entry", "std::string", [{"main"}], "The function">,
    ListOption<"arguments", "arguments", "unsigned",
               "The arguments to differentiate by; by default, all floats">,
    Option<"withResults", "with-results", "bool", "false",
           "Return the function's own results before the gradients">,
    ListOption<"seededResults", "results", "unsigned",
               "The results that take a cotangent; by default, all floats">
  ];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::math::MathDialect",
    "::mlir::sweep::SweepDialect"
  ];
}

def InlineGradientsPass : Pass<"sweep-inline-gradients", "::mlir::ModuleOp"> {
  let summary = "Inlines the callee of each `ew.gradient`";
  let description = [{
    The callee's ops then read a `sweep.variable` for each argument to
    differentiate by, and a `sweep.pullback` follows them. So they are lowered
    and simplified with the extents that the caller knows. Other calls must have
    been inlined.
  }];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def ExpandGradientsPass : Pass<"sweep-expand-gradients", "::mlir::func::FuncOp"> {
  let summary = "Replaces each `sweep.pullback` by its backward pass";
  let description = [{
    Takes unfused sweeps, and expands inner gradients before outer ones. No
    `sweep.variable` is left.
  }];
  let options = [
    Option<"simplify", "simplify", "bool", "false",
           "Run `--sweep-simplify` on a function that had a gradient">
  ];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::sweep::SweepDialect"
  ];
}

def BatchSweepsPass : Pass<"sweep-batch", "::mlir::ModuleOp"> {
  let summary = "Makes a function of unfused sweeps work on a batch of features";
  let description = [{
    Each of `arguments`, and every result, gets a further axis of `size`
    elements: axis 1, after its rows, or the only one. The batch shares its
    graphs. Indices, scalars, control flow and collectives cannot vary over it,
    and are an error if they would.
  }];
  let options = [
    Option<"entry", "entry", "std::string", [{"main"}], "The function">,
    ListOption<"arguments", "arguments", "unsigned",
               "The arguments that vary over the batch">,
    Option<"size", "size", "int64_t", "1", "The extent of the batch">
  ];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def ShardSweepsPass : Pass<"sweep-shard", "::mlir::ModuleOp"> {
  let summary = "Rewrites functions of unfused sweeps for one of several ranks";
  let description = [{
    Each public function takes its rank's rows of every tensor that counts nodes
    or edges, and further arguments that say which those are; `EwRole` lists
    them. It exchanges rows through halos, where they are narrowest, and combines
    sums over all rows in rank order. `docs/ranks.md` says what is refused.

    `--ew-shard` takes the same option, and starts from public IR.
  }];
  let options = [
    Option<"ranks", "ranks", "unsigned", "1",
           "Guides only the choice of devices: the code runs on any number">
  ];
  let dependentDialects = [
    "::mlir::ewrt::EWRTDialect",
    "::mlir::sweep::SweepDialect"
  ];
}

def FuseSweepsPass : Pass<"sweep-fuse", "::mlir::func::FuncOp"> {
  let summary = "Fuses sweeps, so that few per-edge tensors are stored";
  let description = [{
    Applies these rules, each looking through reshapes of the features:

    1. A large contraction, such as a matmul, is computed once and from factors
       in memory. Elementwise work after it joins it, and what several sweeps
       would compute from its result is stored too.
    2. Any other value with a row for each edge is recomputed in every sweep
       that reads it, on the same edges or their reverse. A third array of
       indices picks rows in the body. A dense value is recomputed in its reader
       if that repeats no work.
    3. A sweep's rows are not stored for a reader that wants them at their own
       destination: the two become one. So a softmax joins the sum that it
       weights, and a bias or activation joins the row's end.
    4. Narrow sweeps over the same destinations share a kernel.
    5. Static work is not fused into other work, unless it is wide and per
       edge. Narrow static edge values are copied into sweep order.

    If that takes more than 4 times the arithmetic on edges, the values that
    cost most for their size are stored instead, until it does not.

    Sweeps that are pinned to different places never fuse.
    Every rounding to a narrower type stays. `--ew-fuse` starts from public IR.
  }];
  let options = [
    Option<"keepApart", "keep-apart", "bool", "false",
           "Fuse nothing, and only prepare each sweep to run by itself">,
    Option<"leastMemory", "least-memory", "bool", "false",
           "Recompute values however much arithmetic that takes">,
    Option<"explain", "explain", "bool", "false",
           "Record in each sweep's location why it was not fused further">,
    Option<"remarks", "remarks", "bool", "false",
           "Report those reasons as remarks">
  ];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def FormTilesPass : Pass<"sweep-form-tiles", "::mlir::func::FuncOp"> {
  let summary = "Runs fused sweeps on the host over tiles of their edges";
  let description = [{
    Sweeps that pass wide per-edge tensors on become the stages of a
    `sweep.tiled`, in which those tensors exist for one tile only. A tensor that
    two such groups need is stored, or recomputed in the second if that spares
    several tensors or takes no matmul.
  }];
  let options = [
    Option<"leastMemory", "least-memory", "bool", "false",
           "Recompute whatever need not be stored">
  ];
  let dependentDialects = ["::mlir::sweep::SweepDialect"];
}

def HoistGraphsPass : Pass<"sweep-hoist-graphs"> {
  let summary = "Moves graphs and extents out of loops";
  let description = [{
    Then all iterations share one grouping of the edges. Unlike upstream's
    loop-invariant code motion, it moves no access to a tensor's elements, which
    must stay behind its checks.
  }];
}

def CacheStaticPass : Pass<"sweep-cache-static", "::mlir::ModuleOp"> {
  let summary = "Runs work on static arguments once for each binding";
  let description = [{
    A tensor that depends only on `{ew.static}` arguments, constants and
    extents is computed, or transferred, when the runtime's cache misses,
    under those extents as its key, and otherwise taken from there.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::ewrt::EWRTDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def PrepareBufferizationPass
    : Pass<"ew-prepare-bufferization", "::mlir::func::FuncOp"> {
  let summary = "Keeps arguments unwritten and buffers contiguous";
  let description = [{
    Marks each tensor argument `bufferization.writable = false`, and copies the
    result of each `tensor.extract_slice`, unless sweeps can read it as a window
    of each row. Each sweep gets empty tensors of its own, so that no buffer is
    allocated early.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect"];
}

def BufferizePass : Pass<"ew-bufferize", "::mlir::ModuleOp"> {
  let summary = "Upstream's one-shot bufferization, with places as memory spaces";
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def ConcatInPlacePass : Pass<"sweep-concat-in-place", "::mlir::func::FuncOp"> {
  let summary = "Lets sweeps write the parts of a concatenation where they belong";
  let description = [{
    Runs after bufferization, and before buffers are freed. A sweep whose output
    is only copied into a window of a wider buffer writes that window instead.
  }];
}

def AwaitArrivalsPass : Pass<"sweep-await-arrivals", "::mlir::func::FuncOp"> {
  let summary = "Waits for the rows of other ranks as late as possible";
  let description = [{
    Runs on buffers, after they are freed. Each `ewrt.halo_move` that brings rows
    then only starts. A sweep by rows on the host may read its output, or an
    `{ew.arriving}` argument, at the sources before that is complete. Any other
    use gets an `ewrt.await`.
  }];
  let dependentDialects = ["::mlir::ewrt::EWRTDialect"];
}

#endif // EDGEWISE_DIALECT_SWEEP_TRANSFORMS_PASSES_TD
