//===- LoopTape.cpp - A loop's values, for its gradient -------------------===//
//
// The iterations lie along axis 1 of a tape. Its rows are then still the nodes
// or the edges, so that it can be sharded.
//
//===----------------------------------------------------------------------===//

#include "LoopTape.h"

#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::sweep;

/// Returns the shape of `count` iterations' values like `value`.
static SmallVector<Value> buildTapeShape(ImplicitLocOpBuilder &b, Value value,
                                         Value count) {
  SmallVector<Value> shape;
  if (isa<TensorType>(value.getType()))
    shape = buildShape(b, value);
  shape.insert(shape.begin() + !shape.empty(), count);
  return shape;
}

namespace {
/// Where one iteration's tensor lies in its tape.
struct Frame {
  Frame(ImplicitLocOpBuilder &b, Value like, Value iteration)
      : shape(buildTapeShape(b, like, ConstantIndexOp::create(b, 1))),
        offsets(shape.size(), b.getIndexAttr(0)),
        sizes(getAsOpFoldResult(shape)),
        strides(shape.size(), b.getIndexAttr(1)) {
    offsets[shape.size() > 1] = iteration;
  }

  SmallVector<Value> shape;
  SmallVector<OpFoldResult> offsets, sizes, strides;
};
} // namespace

static Value convertInteger(ImplicitLocOpBuilder &b, Value value, Type type) {
  return value.getType() == type ? value
                                 : b.createOrFold<IndexCastUIOp>(type, value);
}

LoopTape::LoopTape(scf::ForOp loop) : loop(loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value begin = loop.getLowerBound(), end = loop.getUpperBound();
  end = loop.getUnsignedCmp() ? b.createOrFold<MaxUIOp>(begin, end)
                              : b.createOrFold<MaxSIOp>(begin, end);
  tripCount =
      convertInteger(b,
                     b.createOrFold<CeilDivUIOp>(
                         b.createOrFold<SubIOp>(end, begin), loop.getStep()),
                     b.getIndexType());
  for (Value init : loop.getInitArgs())
    tapes.push_back(buildEmpty(b, buildTapeShape(b, init, tripCount),
                               getElementTypeOrSelf(init)));
}

IRMapping LoopTape::buildReads(ImplicitLocOpBuilder &b, Value numLater) const {
  scf::ForOp op = loop;
  Value iteration = SubIOp::create(
      b, SubIOp::create(b, tripCount, ConstantIndexOp::create(b, 1)), numLater);
  IRMapping mapping;
  Value offset = MulIOp::create(
      b, convertInteger(b, iteration, op.getStep().getType()), op.getStep());
  mapping.map(op.getInductionVar(),
              AddIOp::create(b, op.getLowerBound(), offset).getResult());
  for (auto [argument, tape] : llvm::zip_equal(op.getRegionIterArgs(), tapes)) {
    if (!isa<TensorType>(argument.getType())) {
      mapping.map(argument,
                  tensor::ExtractOp::create(b, tape, iteration).getResult());
      continue;
    }
    Frame frame(b, argument, iteration);
    Value slice = tensor::ExtractSliceOp::create(b, tape, frame.offsets,
                                                 frame.sizes, frame.strides);
    mapping.map(argument, b.createOrFold<tensor::CastOp>(
                              argument.getType(),
                              buildReshape(b, slice, buildShape(b, argument))));
  }
  return mapping;
}

scf::ForOp LoopTape::record() {
  SmallVector<unsigned> read;
  SmallVector<Value> starts(loop.getInitArgs());
  for (auto [number, tape] : llvm::enumerate(tapes)) {
    if (tape.use_empty()) {
      tape.getDefiningOp()->erase();
      continue;
    }
    read.push_back(number);
    starts.push_back(tape);
  }
  if (read.empty())
    return loop;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto copy = scf::ForOp::create(
      b, loop.getLowerBound(), loop.getUpperBound(), loop.getStep(), starts,
      /*bodyBuilder=*/nullptr, loop.getUnsignedCmp());
  b.setInsertionPointToStart(copy.getBody());
  Value iteration = convertInteger(
      b,
      DivUIOp::create(
          b, SubIOp::create(b, copy.getInductionVar(), loop.getLowerBound()),
          loop.getStep()),
      b.getIndexType());
  SmallVector<Value> filled;
  for (auto [number, tape, result] :
       llvm::zip_equal(read, copy.getRegionIterArgs().take_back(read.size()),
                       copy.getResults().take_back(read.size()))) {
    tapes[number].replaceAllUsesExcept(result, copy);
    Value value = copy.getRegionIterArg(number);
    if (!isa<TensorType>(value.getType())) {
      filled.push_back(tensor::InsertOp::create(b, value, tape, iteration));
      continue;
    }
    Frame frame(b, value, iteration);
    filled.push_back(tensor::InsertSliceOp::create(
        b, buildReshape(b, value, frame.shape), tape, frame.offsets,
        frame.sizes, frame.strides));
  }

  IRMapping mapping;
  mapping.map(loop.getBody()->getArguments(), copy.getBody()->getArguments());
  for (Operation &op : *loop.getBody())
    b.clone(op, mapping);
  copy.getBody()->getTerminator()->insertOperands(loop.getNumResults(), filled);
  loop->replaceAllUsesWith(copy.getResults().take_front(loop.getNumResults()));
  return copy;
}
