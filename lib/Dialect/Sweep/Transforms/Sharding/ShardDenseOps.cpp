//===- ShardDenseOps.cpp - Dense ops on one rank's rows -------------------===//
//
// A dense sweep, a slice or a view gets this rank's number of rows. Only a fold
// along those rows needs the other ranks.
//
//===----------------------------------------------------------------------===//

#include "Sharder.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"
#include "edgewise/Runtime/Runtime.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

/// Combines the `partial` results of all ranks in their order, so that every
/// rank gets the same bits.
Value Sharder::buildAllReduce(ImplicitLocOpBuilder &b, Value partial,
                              AtomicRMWKind kind) {
  SmallVector<Value> shape = buildShape(b, partial);
  SweepBuilder sweep(b.getLoc(), shape);
  Access access = Access::getIdentity(Domain::Uniform, sweep.getNumAxes()),
         output = access;
  access.axes.insert(access.axes.begin(), sweep.getNumAxes());
  shape.insert(shape.begin(), ConstantIndexOp::create(b, 1));
  Value all =
      buildCollective(b, buildReshape(b, partial, shape), /*rows=*/nullptr,
                      /*group=*/{}, getElementTypeOrSelf(partial));
  sweep.extents.push_back(buildExtent(b, all, 0));
  return sweep.buildWithResult(b,
                               FoldOp::create(sweep.bodyBuilder, kind,
                                              sweep.addInput(all, access),
                                              access.axes[0], /*tree=*/false),
                               output);
}

/// Makes an iota give each element's offset in the whole tensor.
void Sharder::renumberIota(ImplicitLocOpBuilder &b, SweepBuilder &sweep,
                           unsigned input, int32_t split) {
  SweepBuilder::Input iota = sweep.inputs[input];
  SmallVector<Value> shape = buildShape(b, iota.tensor);
  Value rowSize = ConstantIndexOp::create(b, 1);
  for (Value extent : ValueRange(shape).drop_front())
    rowSize = b.createOrFold<MulIOp>(rowSize, extent);
  auto toWord = [&](Value index) {
    return b.createOrFold<IndexCastOp>(b.getI64Type(), index);
  };

  ImplicitLocOpBuilder inner(b.getLoc(), b.getContext());
  inner.setInsertionPointToStart(sweep.body.get());
  Value offset = sweep.body->getArgument(input);
  Access row(Domain::Uniform, iota.access.axes[0]);
  Value number =
      sweep.addInput(signature.buildNumbers(b, split, shape[0]), row);
  Value shift = SubIOp::create(
      inner, number,
      sweep.addInput(
          IotaOp::create(b, getTensorType(shape[0], b.getI64Type()), shape[0]),
          row));
  auto whole = AddIOp::create(inner, offset,
                              MulIOp::create(inner, shift, toWord(rowSize)));
  offset.replaceUsesWithIf(
      whole, [&](OpOperand &use) { return use.getOwner() != whole; });
  if (sweep.outputs[0].value == offset)
    sweep.outputs[0].value = whole;
}

LogicalResult Sharder::rewriteDense(GenericOp op) {
  auto axes = llvm::filter_to_vector(
      llvm::seq(static_cast<int>(op.getNumAxes())),
      [&](int axis) { return analysis.get(op, axis) != EW_WHOLE; });
  if (axes.empty())
    return success();
  if (axes.size() > 1 || op.getNumResults() != 1)
    return emitNotShardable(op)
           << "it pairs each node or edge with every other";

  ImplicitLocOpBuilder b(op.getLoc(), op);
  PinScope pin(op, getAssignedPlace(op));
  int32_t split = analysis.get(op, axes[0]);
  SweepBuilder sweep(op);
  sweep.extents[axes[0]] =
      signature.buildRows(b, split, sweep.extents[axes[0]]);
  for (unsigned input : llvm::seq<unsigned>(sweep.inputs.size()))
    if (Value tensor = sweep.inputs[input].tensor;
        tensor.getDefiningOp<IotaOp>() && analysis.get(tensor) != EW_WHOLE)
      renumberIota(b, sweep, input, split);

  std::optional<AtomicRMWKind> kind;
  if (sweep.getFoldedAxes()[axes[0]]) {
    auto last = sweep.outputs[0].value.getDefiningOp<FoldOp>();
    if (!last || llvm::any_of(sweep.body->getOps<FoldOp>(), [&](FoldOp fold) {
          return fold.getKind() != last.getKind();
        }))
      return emitNotShardable(op) << "it is already fused";
    kind = last.getKind();
  }
  sweep.outputs[0].replaces = nullptr;
  Value result = sweep.build(b).getResult(0);
  replace(b, op.getResult(0), kind ? buildAllReduce(b, result, *kind) : result);
  return success();
}

LogicalResult Sharder::rewriteSlice(OffsetSizeAndStrideOpInterface op,
                                    int32_t split) {
  auto extraction = dyn_cast<tensor::ExtractSliceOp>(*op);
  auto insertion = dyn_cast<tensor::InsertSliceOp>(*op);
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets(),
                            sizes = op.getMixedSizes(),
                            strides = op.getMixedStrides();
  if (!isZeroInteger(offsets[0]) || !isOneInteger(strides[0]) ||
      (extraction ? extraction.getDroppedDims()
                  : insertion.getDroppedDims())[0])
    return emitNotShardable(op) << "a slice of nodes or edges must take "
                                   "consecutive rows from the first on";

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value rows = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[0]);
  if (split != EW_BY_NODE)
    ewrt::AssertOp::create(
        b, b.createOrFold<CmpIOp>(CmpIPredicate::eq, rows, wholeRows.at(op)),
        "cannot shard this: it takes {0} of {1} edges",
        ValueRange{rows, wholeRows.at(op)});
  sizes[0] = signature.buildRows(b, split, rows);
  if (extraction)
    replace(b, extraction,
            tensor::ExtractSliceOp::create(
                b, cast<RankedTensorType>(withAnyRows(extraction.getType())),
                extraction.getSource(), offsets, sizes, strides));
  else
    replace(b, insertion,
            tensor::InsertSliceOp::create(b, insertion.getSource(),
                                          insertion.getDest(), offsets, sizes,
                                          strides));
  return success();
}

/// Rewrites an op, other than a sweep, whose result is split.
LogicalResult Sharder::rewriteRows(Operation *op, int32_t split) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result = op->getResult(0);
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    return rewriteSlice(slice, split);
  if (isa<tensor::CastOp>(op)) {
    result.setType(withAnyRows(result.getType()));
    return success();
  }
  if (isa<ConstantOp>(op) && split != EW_BY_NODE)
    return emitNotShardable(op)
           << "edges must come from arguments, not from constants";
  if (!isa<ConstantOp, IotaOp, ReshapeOp, tensor::EmptyOp>(op))
    return emitNotShardable(op)
           << "'" << op->getName() << "' names single nodes or edges";

  SmallVector<Value> shape = buildShape(b, result);
  Value whole =
      std::exchange(shape[0], signature.buildRows(b, split, shape[0]));
  if (isa<ReshapeOp>(op)) {
    ewrt::AssertOp::create(
        b, b.createOrFold<CmpIOp>(CmpIPredicate::eq, whole, wholeRows.at(op)),
        "cannot shard this: it reshapes {1} nodes or edges into {0} rows",
        ValueRange{whole, wholeRows.at(op)});
    replace(
        b, result,
        ReshapeOp::create(b, getTensorType(shape, getElementTypeOrSelf(result)),
                          op->getOperand(0), shape));
  } else if (isa<ConstantOp>(op)) {
    Edges own = {.source = {signature.buildNumbers(b, split, shape[0]), whole}};
    replace(b, result,
            buildGather(b, own, b.clone(*op)->getResult(0), Domain::Source));
  } else {
    replace(b, result,
            isa<IotaOp>(op)
                ? buildIota(b, shape)
                : buildEmpty(b, shape, getElementTypeOrSelf(result)));
  }
  return success();
}
