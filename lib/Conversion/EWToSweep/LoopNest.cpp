//===- LoopNest.cpp - A structured op, as loops around its body -----------===//

#include "LoopNest.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

SmallVector<int> ew::getLoopsOfAxes(AffineMap map) {
  return llvm::map_to_vector(map.getResults(), [](AffineExpr index) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    return loop ? static_cast<int>(loop.getPosition()) : kUnit;
  });
}

SmallVector<int> ew::listLoops(AxisSet loops) {
  return llvm::filter_to_vector(llvm::seq<int>(kMaxAxes),
                                [&](int loop) { return loops[loop]; });
}

std::optional<int> ew::matchLoopIndex(Value value) {
  // No loop is expected to outrun 32 bits of its own index.
  while (auto cast = value.getDefiningOp<arith::IndexCastOp>()) {
    if (!cast.getType().isIndex() &&
        cast.getType().getIntOrFloatBitWidth() < 32)
      break;
    value = cast.getIn();
  }
  if (auto index = value.getDefiningOp<linalg::IndexOp>())
    return static_cast<int>(index.getDim());
  return std::nullopt;
}

Value ew::buildCount(ImplicitLocOpBuilder &builder, ValueRange extents) {
  if (extents.empty())
    return arith::ConstantIndexOp::create(builder, 1);
  Value count = extents.front();
  for (Value extent : extents.drop_front())
    count = builder.createOrFold<arith::MulIOp>(count, extent);
  return count;
}

Value ew::buildFlat(ImplicitLocOpBuilder &builder, Value tensor) {
  return buildReshape(builder, tensor,
                      buildCount(builder, buildShape(builder, tensor)));
}

Value ew::castInteger(ImplicitLocOpBuilder &builder, Value value, Type type) {
  return getValueOrCreateCastToIndexLike(builder, builder.getLoc(), type,
                                         value);
}

SmallVector<int> LoopTensor::getLoops() const {
  return llvm::filter_to_vector(axes, [](int loop) { return loop != kUnit; });
}

//===----------------------------------------------------------------------===//
// LoopNest
//===----------------------------------------------------------------------===//

SetVector<Value> LoopNest::findSources(Value value,
                                       const IRMapping &known) const {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    if (source.getParentBlock() == op.getBlock() && isa<OpResult>(source) &&
        !reads.contains(source) && !known.contains(source))
      sources.insert_range(source.getDefiningOp()->getOperands());
  }
  return sources;
}

AxisSet LoopNest::findLoops(Value value) const {
  AxisSet loops;
  for (Value source : findSources(value)) {
    if (auto index = source.getDefiningOp<linalg::IndexOp>())
      loops.set(index.getDim());
    for (int loop : reads.lookup(source).getLoops())
      loops.set(loop);
  }
  return loops;
}

bool LoopNest::isCarried(Value value) const {
  return op.getNumReductionLoops() &&
         llvm::any_of(findSources(value), [&](Value source) {
           return llvm::is_contained(op.getRegionOutputArgs(), source);
         });
}

SmallVector<int> LoopNest::getReducedLoops() const {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  return llvm::to_vector_of<int>(loops);
}

SmallVector<Value> LoopNest::getExtents(ArrayRef<int> loops) const {
  return llvm::map_to_vector(loops, [&](int loop) { return extents[loop]; });
}

LoopTensor LoopNest::getInit(OpOperand &init) const {
  return {init.get(), getLoopsOfAxes(op.getMatchingIndexingMap(&init))};
}

//===----------------------------------------------------------------------===//
// LoopSweep
//===----------------------------------------------------------------------===//

LoopSweep::LoopSweep(const LoopNest &nest, ArrayRef<int> kept,
                     ArrayRef<int> folded)
    : nest(nest), sweep(nest.context.getLoc(), /*extents=*/{}),
      axisOfLoop(nest.extents.size(), kUnit) {
  for (int loop : llvm::concat<const int>(kept, folded)) {
    axisOfLoop[loop] = sweep.getNumAxes();
    foldedAxes[axisOfLoop[loop]] = llvm::is_contained(folded, loop);
    sweep.extents.push_back(nest.extents[loop]);
  }
}

Value LoopSweep::read(LoopTensor source) {
  auto isFixed = [&](int loop) { return nest.fixed.contains(loop); };
  if (llvm::any_of(source.axes, isFixed)) {
    LoweringContext &context = nest.context;
    SmallVector<OpFoldResult> sizes =
        getAsOpFoldResult(buildShape(context, source.tensor));
    SmallVector<OpFoldResult> offsets(sizes.size(), context.getIndexAttr(0));
    SmallVector<OpFoldResult> strides(sizes.size(), context.getIndexAttr(1));
    for (auto [loop, offset, size] :
         llvm::zip_equal(source.axes, offsets, sizes))
      if (isFixed(loop)) {
        offset = nest.fixed.at(loop);
        size = context.getIndexAttr(1);
      }
    source.tensor = tensor::ExtractSliceOp::create(
        context, skipCasts(source.tensor), offsets, sizes, strides);
  }
  Access access(Domain::Uniform, source.axes);
  renumber(access, axisOfLoop);
  return sweep.addInput(source.tensor, access);
}

Value LoopSweep::getPosition(ArrayRef<int> loops) {
  return read({buildIota(nest.context, nest.getExtents(loops)),
               llvm::to_vector(loops)});
}

Value LoopSweep::get(Value value) {
  SetVector<Value> sources = nest.findSources(value, copies);
  auto isMissing = [&](Value own) {
    return sources.contains(own) && !copies.contains(own);
  };
  for (const auto &[element, source] : nest.reads)
    if (isMissing(element))
      copies.map(element, read(source));

  ImplicitLocOpBuilder &b = getBuilder();
  for (Operation &op : nest.op.getBlock()->without_terminator()) {
    if (llvm::none_of(op.getResults(), isMissing))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(op)) {
      int loop = static_cast<int>(index.getDim());
      Value position = nest.fixed.lookup(loop);
      copies.map(index.getResult(),
                 position ? position
                          : castInteger(b, getPosition(loop), index.getType()));
      continue;
    }
    auto operands = llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      return copies.lookupOrDefault(operand);
    });
    copies.map(op.getResults(), buildArithmetic(b, &op, operands));
  }
  return copies.lookupOrDefault(value);
}

Value LoopSweep::fold(Value value, arith::AtomicRMWKind kind) {
  return buildFolds(sweep, value, kind, foldedAxes);
}

LoopTensor LoopSweep::build(Value value, ArrayRef<int> axes) {
  Access access(Domain::Uniform, axes);
  renumber(access, axisOfLoop);
  return {sweep.buildWithResult(nest.context, value, access),
          llvm::to_vector(axes)};
}
