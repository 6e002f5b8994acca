//===- BuildTiled.cpp - A group of sweeps as one sweep.tiled --------------===//

#include "BuildTiled.h"

#include "Dialect/Sweep/Transforms/Fusion/FusionAnalysis.h"
#include "Dialect/Sweep/Transforms/Fusion/FusionUtils.h"
#include "Dialect/Sweep/Transforms/Fusion/StoreOrRecompute.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "edgewise/Dialect/Sweep/Utils/Primitives.h"

using namespace mlir;
using namespace mlir::sweep;

/// The locals of a tile should fit half of a small L2 cache. Fewer edges than
/// the least would not repay loading the weights, and the step is a multiple of
/// the rows that a matmul holds in registers.
constexpr int64_t kTileBytes = 256 << 10;
constexpr int64_t kMinTileSize = 96, kMaxTileSize = 768, kTileSizeStep = 24;

static bool leavesGroup(Value result, const TileGroup &group) {
  return llvm::any_of(getReaders(result), [&](Operation *reader) {
    return !llvm::is_contained(group.stages, reader);
  });
}

bool sweep::isWorthTiling(const TileGroup &group) {
  return group.isByType || llvm::any_of(group.stages, [&](GenericOp op) {
           return llvm::any_of(op.getResults(), [&](OpResult result) {
             return isReadPerEdge(op, *op.getTiedOpOperand(result)) &&
                    isWide(result) && !leavesGroup(result, group);
           });
         });
}

namespace {
class TiledBuilder {
public:
  explicit TiledBuilder(const TileGroup &group);

  void build();

private:
  /// Returns the tensor of the body that stands for an `input` of a stage, and
  /// whether it is local.
  std::pair<Value, bool> mapInput(Value input);
  /// Copies a per-edge tensor into the tile, or out of it.
  Value buildCopy(Value rows, Domain from, Domain to);
  Value buildInEdgeOrder(Value sorted);
  void addDenseStage(GenericOp op);
  void addStageOnTile(GenericOp op);
  void hoistInvariants();

  const TileGroup &group;
  ImplicitLocOpBuilder builder;
  Edges edges;
  /// Has no results until its body is complete.
  TiledOp tiled;
  /// For a tensor from before, its local copy, and its copy of all edges.
  DenseMap<Value, Value> locals, wholes;
  SmallVector<Value> leaving;
};
} // namespace

TiledBuilder::TiledBuilder(const TileGroup &group)
    : group(group), builder(group.stages.back()->getLoc(), group.stages.back()),
      edges(group.getEdges(builder)) {
  for (GenericOp op : group.stages) {
    for (Value result : op.getResults())
      if (leavesGroup(result, group))
        leaving.push_back(result);
    if (std::optional<Edges> own = Edges::of(op.getGraph());
        own && !impliesBounds(edges, *own))
      ew::assignPlace(
          CheckOp::create(builder,
                          ew::getOriginLocation(op.getLoc(), "check indices"),
                          op.getGraph()),
          ew::kHost);
  }
  tiled = TiledOp::create(builder, TypeRange(), edges.buildGraph(builder),
                          kMinTileSize, group.isByType);
  builder.createBlock(&tiled.getRegion(), {},
                      {tiled.getGraph().getType(), builder.getIndexType()},
                      {tiled.getLoc(), tiled.getLoc()});
}

std::pair<Value, bool> TiledBuilder::mapInput(Value input) {
  OpResult result = findProducer(input);
  if (!result || !llvm::is_contained(group.stages, result.getOwner()))
    return {input, false};
  bool isLocal = locals.contains(result);
  Value mapped = (isLocal ? locals : wholes).at(result);
  SmallVector<Value> shape = buildShape(builder, input);
  shape.front() = buildExtent(builder, mapped, 0);
  return {buildReshape(builder, mapped, shape), isLocal};
}

Value TiledBuilder::buildCopy(Value rows, Domain from, Domain to) {
  ImplicitLocOpBuilder b(
      ew::getOriginLocation(
          tiled.getLoc(), to == Domain::Slot ? "load a tile" : "store a tile"),
      builder);
  SweepBuilder copy = createFeatureSweep(b, rows, edges);
  copy.place = ew::kHost;
  return copy.buildWithResult(b, copy.addInput(rows, from), to);
}

/// Undoes `storeInSweepOrder`. The copy is static, as the sorted one is.
Value TiledBuilder::buildInEdgeOrder(Value sorted) {
  SweepBuilder copy(sorted.getDefiningOp<GenericOp>());
  ImplicitLocOpBuilder b(sorted.getLoc(), sorted.getDefiningOp());
  copy.outputs[0].replaces = nullptr;
  copy.outputs[0].access.domain = Domain::Edge;
  return copy.build(b).getResult(0);
}

/// A matmul stays dense, so that its kernel takes several edges at a time. It
/// then needs their rows side by side.
void TiledBuilder::addDenseStage(GenericOp op) {
  SweepBuilder sweep(op);
  if (sweep.edges)
    (void)convertToDenseSweep(sweep);
  sweep.extents.front() = tiled.getCount();
  for (auto &[tensor, access] : sweep.inputs) {
    if (!access.getAxisSet()[0])
      continue;
    auto [mapped, isLocal] = mapInput(tensor);
    if (!isLocal && !locals.contains(tensor))
      locals[tensor] = buildCopy(mapped, Domain::Edge, Domain::Slot);
    tensor = isLocal ? mapped : locals.at(tensor);
  }
  for (SweepBuilder::Output &output : sweep.outputs)
    output.replaces = nullptr;
  for (auto [old, local] :
       llvm::zip_equal(op.getResults(), sweep.build(builder).getResults())) {
    locals[old] = local;
    if (llvm::is_contained(leaving, old))
      wholes[old] = buildCopy(local, Domain::Slot, Domain::Edge);
  }
}

void TiledBuilder::addStageOnTile(GenericOp op) {
  SweepBuilder sweep(op);
  if (!sweep.edges)
    (void)convertToEdgeSweep(sweep, 0, Domain::Edge, edges);
  Edges own = *std::exchange(sweep.edges, edges);
  for (auto &[tensor, access] : sweep.inputs) {
    Domain &domain = access.domain;
    if (domain == Domain::Slot)
      tensor = buildInEdgeOrder(tensor);
    auto [mapped, isLocal] = mapInput(tensor);
    tensor = mapped;
    if (isPerEdge(domain))
      domain = isLocal ? Domain::Slot : Domain::Edge;
    else if (domain == Domain::Source || domain == Domain::Destination)
      domain =
          (domain == Domain::Source ? own.source : own.destination).indices ==
                  edges.destination.indices
              ? Domain::Destination
              : Domain::Source;
  }

  for (SweepBuilder::Output &output : sweep.outputs)
    if (Value old = std::exchange(output.replaces, nullptr);
        output.access.domain == Domain::Edge &&
        !llvm::is_contained(leaving, old))
      output.access.domain = Domain::Slot;
  GenericOp stage = sweep.build(builder);
  for (auto [old, output] :
       llvm::zip_equal(op.getResults(), stage.getOutputsMutable()))
    (stage.getDomain(output) == Domain::Slot ? locals : wholes)[old] =
        stage.getTiedOpResult(&output);
}

/// Moves out all that is the same for every tile, such as the buffers that they
/// fill together.
void TiledBuilder::hoistInvariants() {
  for (Operation &op : llvm::make_early_inc_range(*tiled.getBody()))
    if (llvm::none_of(op.getOperands(), [&](Value operand) {
          return operand.getParentBlock() == tiled.getBody();
        }))
      op.moveBefore(tiled);
}

/// Returns the most bytes that the locals of one edge take at a time.
static int64_t countLiveBytes(TiledOp op) {
  int64_t most = 1;
  SmallVector<std::pair<int64_t, SetVector<Operation *>>> live;
  for (auto stage : op.getBody()->getOps<GenericOp>()) {
    for (OpResult result : stage.getResults())
      if (cast<ShapedType>(result.getType()).getRank() > 0 &&
          hasExtent(result, 0, op.getCount()))
        live.emplace_back(*getRowBytes(result), getReaders(result));
    int64_t bytes = 0;
    for (auto &[own, readers] : live) {
      bytes += readers.empty() ? 0 : own;
      readers.remove(stage);
    }
    most = std::max(most, bytes);
  }
  return most;
}

void TiledBuilder::build() {
  for (GenericOp op : group.stages) {
    if (op.getGraph() ? isMatmulByType(op) : !findContractions(op).empty())
      addDenseStage(op);
    else
      addStageOnTile(op);
  }
  hoistInvariants();
  auto yield = TiledYieldOp::create(
      builder,
      llvm::map_to_vector(leaving, [&](Value old) { return wholes.at(old); }));

  int64_t size = std::clamp(kTileBytes / countLiveBytes(tiled), kMinTileSize,
                            kMaxTileSize);
  builder.setInsertionPoint(tiled);
  auto complete =
      TiledOp::create(builder, yield.getOperandTypes(), tiled.getGraph(),
                      size - size % kTileSizeStep, group.isByType);
  complete.getRegion().takeBody(tiled.getRegion());
  for (auto [old, result] : llvm::zip_equal(leaving, complete.getResults()))
    replaceTensor(builder, old, result);
  tiled.erase();
}

void sweep::buildTiled(const TileGroup &group) { TiledBuilder(group).build(); }
