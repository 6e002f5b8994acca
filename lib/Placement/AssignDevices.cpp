//===- AssignDevices.cpp - Picking the place of each kernel ---------------===//
//
// 1. A kernel that is pinned keeps its place. If the user has named a device,
//    all others take that.
// 2. Otherwise each kernel becomes a node of an assignment problem, and
//    `CostModel.h` gives its time at each place.
// 3. A tensor becomes a net, or hyperedge, of its producer and its readers, so
//    that it is paid for once at each other place that reads it. A graph
//    becomes a net of the sweeps that group it.
// 4. `AssignmentSolver` minimises the sum, and each kernel records its place
//    and the reason for it. A GPU that it picks but that cannot be started is
//    left out, with a warning.
//
//   %y = sweep.generic %g ins(%x at source) ...
//
// becomes, on a large graph,
//
//   %y = sweep.generic %g ins(%x at source) ... {ew.place = "cuda:0"}
//
// `InsertTransforms.cpp` then adds the transfers.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Analysis/BodyAnalysis.h"
#include "edgewise/Dialect/Sweep/Analysis/Work.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "edgewise/Placement/KernelKeys.h"
#include "edgewise/Placement/Passes.h"
#include "edgewise/Support/AssignmentSolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ew {
#define GEN_PASS_DEF_ASSIGNDEVICESPASS
#include "edgewise/Placement/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::ew;

/// Breaks ties in favour of the host, and then of the lowest GPU.
constexpr double kCostOfLaterPlace = 1e-3;
/// Keeps kernels together against any estimate, though not against pins.
constexpr double kCostOfDisagreement = 1e12;

static bool isKernel(Operation *op) {
  const KernelTraits &traits = getTraits(op);
  return traits.site == Site::Anywhere && traits.library != Library::None;
}

static void assign(Operation *op, Place place, const Twine &reason) {
  assignPlace(op, place);
  op->setLoc(withReason(op->getLoc(), reason));
}

static std::string formatTime(double nanoseconds) {
  constexpr double kLong = 1e7;
  return nanoseconds < kLong
             ? llvm::formatv("{0:F0} us", nanoseconds / 1e3).str()
             : llvm::formatv("{0:F0} ms", nanoseconds / 1e6).str();
}

namespace {
/// The choice of places for one function.
class Problem {
public:
  Problem(func::FuncOp function, const Machine &machine,
          ArrayRef<Place> places);

  /// Returns the kernels that are best run at `place`.
  SmallVector<Operation *> getKernelsAt(Place place) const;

  /// Assigns what has no place yet.
  void apply();

private:
  unsigned getChoice(Place place) const {
    return llvm::find(places, place) - places.begin();
  }
  SmallVector<double> getCosts(function_ref<double(Place)> getTime) const;
  /// Makes `node` a producer or reader of `value`.
  void touch(Value value, unsigned node);
  void addKernel(Operation *op);
  void addControlFlow(Operation *op);
  std::string explain(unsigned node) const;

  ArrayRef<Place> places;
  SizeEstimates sizes;
  CostModel model;
  AssignmentSolver solver;
  /// One node for each place, for all that is fixed there.
  SmallVector<unsigned> fixed;
  llvm::MapVector<Value, SmallVector<unsigned>> tensors;
  llvm::MapVector<Value, SmallVector<unsigned>> groupings;
  llvm::MapVector<Location, SmallVector<unsigned>> inexactOps;
  /// The nodes of a kernel, or of the results of a loop or branch.
  llvm::MapVector<Operation *, SmallVector<unsigned>> undecided;
  std::vector<unsigned> choices;
};
} // namespace

SmallVector<double>
Problem::getCosts(function_ref<double(Place)> getTime) const {
  return llvm::map_to_vector(places, [&](Place place) {
    return getTime(place) + kCostOfLaterPlace * getChoice(place);
  });
}

void Problem::touch(Value value, unsigned node) {
  if (auto graph = value.getDefiningOp<sweep::GraphOp>())
    for (Value end : graph->getOperands())
      touch(end, node);
  if (!isa<TensorType>(value.getType()))
    return;
  while (value.getDefiningOp() &&
         getTraits(value.getDefiningOp()).site == Site::WithOperand)
    value = value.getDefiningOp()->getOperand(0);
  if (!isMadeAnew(value))
    tensors[value].push_back(node);
}

void Problem::addKernel(Operation *op) {
  unsigned node = fixed[getChoice(getAssignedPlace(op).value_or(kHost))];
  if (isKernel(op) && !getAssignedPlace(op)) {
    node = solver.addNode(
        getCosts([&](Place place) { return model.getKernelTime(op, place); }));
    undecided[op] = {node};
  }
  for (Value value : op->getOperands())
    touch(value, node);
  for (Value value : op->getResults())
    touch(value, node);

  auto generic = dyn_cast<sweep::GenericOp>(op);
  if (!generic)
    return;
  if (sweep::getRequiredTraversal(generic) == sweep::Traversal::Grouped)
    groupings[generic.getGraph()].push_back(node);
  // A maximum's gradient finds the winner by computing each message again, so
  // all copies of an op must round alike, which two libraries do not.
  for (Operation &nested : *generic.getBody())
    if (sweep::needsMathLibrary(&nested))
      inexactOps[nested.getLoc()].push_back(node);
}

void Problem::addControlFlow(Operation *op) {
  for (const CarriedValue &carried : getCarriedValues(op)) {
    unsigned node = solver.addNode(getCosts([](Place) { return 0; }));
    undecided[op].push_back(node);
    for (Value receiver : carried.receivers)
      touch(receiver, node);
    for (OpOperand *sender : carried.senders)
      touch(sender->get(), node);
  }
}

Problem::Problem(func::FuncOp function, const Machine &machine,
                 ArrayRef<Place> places)
    : places(places), sizes(function), model(machine, sizes),
      solver(places.size()) {
  for (unsigned choice : llvm::seq(places.size()))
    fixed.push_back(solver.addFixedNode(choice));
  auto touchDeclared = [&](ValueRange values, TypeRange types) {
    for (auto [value, type] : llvm::zip_equal(values, types))
      touch(value, fixed[getChoice(getPlace(type))]);
  };
  FunctionType declared = getDeclaredType(function);
  touchDeclared(function.getArguments(), declared.getInputs());
  function.walk([&](Operation *op) {
    if (isa<func::ReturnOp>(op))
      touchDeclared(op->getOperands(), declared.getResults());
    else if (isControlFlow(op))
      addControlFlow(op);
    else if (isKernel(op) || getTraits(op).site == Site::Host)
      addKernel(op);
  });

  // Each tensor pays for the place where it is made too, which is a constant.
  for (auto &[tensor, members] : tensors)
    solver.addNet(members, SmallVector<double>(places.size(),
                                               model.getTransferTime(tensor)));
  for (auto &[graph, members] : groupings)
    solver.addNet(members, getCosts([&, &graph = graph](Place place) {
                    return model.getGroupingTime(graph, place);
                  }));
  for (auto &[location, members] : inexactOps)
    if (!llvm::all_equal(members))
      solver.addNet(members,
                    SmallVector<double>(places.size(), kCostOfDisagreement));
  choices = solver.solve();
}

SmallVector<Operation *> Problem::getKernelsAt(Place place) const {
  SmallVector<Operation *> kernels;
  for (const auto &[op, nodes] : undecided)
    if (isKernel(op) && places[choices[nodes[0]]] == place)
      kernels.push_back(op);
  return kernels;
}

/// Compares a kernel's place with the best one that it could move to alone.
std::string Problem::explain(unsigned node) const {
  unsigned own = choices[node];
  auto getTotal = [&](unsigned choice) {
    return solver.getCost(node, choice) +
           solver.getNetCost(choices, node, choice);
  };
  unsigned other = own == 0;
  for (unsigned choice : llvm::seq(places.size()))
    if (choice != own && getTotal(choice) < getTotal(other))
      other = choice;
  double extra = solver.getNetCost(choices, node, other) -
                 solver.getNetCost(choices, node, own);
  std::string text = formatTime(solver.getCost(node, own)) + " here; " +
                     formatTime(solver.getCost(node, other)) + " on " +
                     formatPlace(places[other]);
  if (extra > kCostOfDisagreement / 2)
    return text + ", where a value that it recomputes would round otherwise";
  return text + ", with " + formatTime(std::abs(extra)) +
         (extra < 0 ? " less" : " more") + " for its data";
}

void Problem::apply() {
  for (auto &[op, nodes] : undecided) {
    if (isKernel(op)) {
      assign(op, places[choices[nodes[0]]], explain(nodes[0]));
      continue;
    }
    Builder builder(op);
    op->setDiscardableAttr(
        EWDialect::kPlaceAttrName,
        builder.getArrayAttr(
            llvm::map_to_vector(nodes, [&](unsigned node) -> Attribute {
              return builder.getStringAttr(formatPlace(places[choices[node]]));
            })));
  }
}

namespace {
class AssignDevicesPass
    : public ew::impl::AssignDevicesPassBase<AssignDevicesPass> {
public:
  using Base::Base;

private:
  void runOnOperation() override;
  LogicalResult run(func::FuncOp function);
  /// Places the `free` kernels, at `named` places or on any other GPU.
  void choose(func::FuncOp function, ArrayRef<Place> named,
              ArrayRef<Operation *> free);
  /// Settles which kind of place runs the parts of `op`.
  LogicalResult resolve(ewrt::ParallelDoOp op);
  LogicalResult check(Location loc, Place place) {
    if (llvm::Error error = choice.machine.check(place))
      return emitError(loc, llvm::toString(std::move(error)));
    return success();
  }

  DeviceChoice choice;
};
} // namespace

LogicalResult AssignDevicesPass::resolve(ewrt::ParallelDoOp op) {
  auto count = op.getCount().getDefiningOp<ewrt::CountPlacesOp>();
  if (op.getKind() == "auto")
    op.setKind(choice.device.value_or(kHost) != kHost ||
                       !choice.machine.getUsableGPUs().empty()
                   ? "cuda"
                   : "cpu");
  if (count)
    count.setKind(op.getKind());
  Place place = {op.getKind() == "cpu" ? EW_CPU : EW_CUDA, 0};
  assignPlace(SymbolTable::lookupNearestSymbolFrom(op, op.getBodyAttr()),
              place);
  if (place != kHost && count && count.getCount() > 0)
    place.index = static_cast<int32_t>(
        std::min<uint64_t>(count.getCount() - 1, INT32_MAX));
  return check(op.getLoc(), place);
}

LogicalResult AssignDevicesPass::run(func::FuncOp function) {
  SmallVector<Place> places = {kHost};
  auto include = [&](Location loc, Place place) {
    if (llvm::is_contained(places, place))
      return success();
    places.push_back(place);
    return check(loc, place);
  };
  FunctionType declared = getDeclaredType(function);
  for (Type type :
       llvm::concat<const Type>(declared.getInputs(), declared.getResults()))
    if (failed(include(function.getLoc(), getPlace(type))))
      return failure();

  std::optional<Place> ofPart = getAssignedPlace(function);
  SmallVector<Operation *> free;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (auto parallel = dyn_cast<ewrt::ParallelDoOp>(op))
      return resolve(parallel);
    if (!isKernel(op))
      return success();
    if (ofPart)
      assign(op, *ofPart, "in a parallel_do, on each of its places");
    else if (std::optional<Place> pinned = getAssignedPlace(op))
      assign(op, *pinned, "pinned");
    else if (choice.device)
      assign(op, *choice.device, "the device asked for");
    else
      free.push_back(op);
    return include(op->getLoc(), getAssignedPlace(op).value_or(kHost));
  });
  if (result.wasInterrupted())
    return failure();

  if (!free.empty())
    choose(function, places, free);
  else if (places.size() > 1)
    Problem(function, choice.machine, places).apply();
  return success();
}

static bool multiplies(Operation *op) {
  auto generic = dyn_cast<sweep::GenericOp>(op);
  return generic && !sweep::findContractions(generic).empty();
}

void AssignDevicesPass::choose(func::FuncOp function, ArrayRef<Place> named,
                               ArrayRef<Operation *> free) {
  const Machine &machine = choice.machine;
  // Once CUDA has been started, no forked child can use it.
  if (std::optional<Machine> assumed =
          named.size() == 1 ? machine.assumeGPU() : std::nullopt) {
    std::array places = {kHost, Place{EW_CUDA, 0}};
    if (Problem problem(function, *assumed, places);
        problem.getKernelsAt(places[1]).empty())
      return problem.apply();
  }

  std::string fault;
  SmallVector<Place> places(named);
  for (Place gpu : machine.getUsableGPUs(&fault))
    if (!llvm::is_contained(places, gpu))
      places.push_back(gpu);
  auto warn = llvm::scope_exit([&] {
    if (!fault.empty())
      emitWarning(function.getLoc(),
                  "the device auto leaves out a GPU: " + fault);
  });
  while (places.size() > 1) {
    Problem problem(function, machine, places);
    Place *broken = std::find_if(
        places.begin() + named.size(), places.end(), [&](Place gpu) {
          SmallVector<Operation *> kernels = problem.getKernelsAt(gpu);
          llvm::Error error =
              kernels.empty()
                  ? llvm::Error::success()
                  : machine.start(gpu, llvm::any_of(kernels, multiplies));
          return error && !(fault = llvm::toString(std::move(error))).empty();
        });
    if (broken == places.end())
      return problem.apply();
    places.erase(broken);
  }
  for (Operation *op : free)
    assign(op, kHost, fault.empty() ? "the only device" : fault);
}

void AssignDevicesPass::runOnOperation() {
  if (llvm::Error error =
          DeviceChoice::parse(machine, device).moveInto(choice)) {
    emitError(getOperation().getLoc(), llvm::toString(std::move(error)));
    return signalPassFailure();
  }
  // The body of a `parallel_do` comes after the function that runs it.
  for (auto function : getOperation().getOps<func::FuncOp>())
    if (!function.isExternal() && failed(run(function)))
      return signalPassFailure();
}
