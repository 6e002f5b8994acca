//===- Explain.cpp - Collecting what was decided, and why -----------------===//

#include "edgewise/Placement/Explain.h"

#include "CostModel.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EW/Utils/ControlFlow.h"
#include "edgewise/Dialect/EW/Utils/Provenance.h"
#include "edgewise/Dialect/Sweep/Analysis/SizeEstimates.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "edgewise/Dialect/Sweep/Utils/Slices.h"
#include "edgewise/Placement/KernelKeys.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ew;
using Step = Explanation::Step;

static std::string formatCount(double count) {
  return llvm::formatv("{0:N}", static_cast<uint64_t>(std::min(count, 0x1p63)));
}

static std::string formatBytes(const SizeEstimates &sizes, Value tensor) {
  return sizes.isKnown(tensor) ? formatCount(sizes.getBytes(tensor)) : "?";
}

/// Returns the scalar operations of one run of the kernel `op`.
static std::string formatOperations(const SizeEstimates &sizes, Operation *op) {
  if (!isa<sweep::GenericOp, sweep::MatmulOp>(op))
    return "0";
  for (Value operand : op->getOperands())
    if (isa<TensorType>(operand.getType()) && !sizes.isKnown(operand))
      return "?";
  if (auto generic = dyn_cast<sweep::GenericOp>(op))
    return formatCount(countOperations(generic, sizes));
  auto matmul = cast<sweep::MatmulOp>(op);
  return formatCount(2 * sizes.getExtent(matmul.getLeft(), 0) *
                     sizes.getExtent(matmul.getLeft(), 1) *
                     sizes.getExtent(matmul.getOutput(), 1));
}

static std::string formatKey(Operation *op, std::optional<Layout> layout) {
  KernelKey key = getKey(op);
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (key.elementType)
    stream << key.elementType << ", ";
  if (layout)
    stream << stringifyLayout(*layout) << ", ";
  stream << getName(key.library);
  return text;
}

static StringRef getRepetition(Operation *op) {
  if (op->getNumResults() && sweep::isStatic(op->getResult(0)))
    return "; static, so done once";
  return op->getParentOfType<LoopLikeOpInterface>() ? "; in a loop" : "";
}

namespace {
class Collector {
public:
  Collector(Explanation &explanation, ModuleOp sweeps);

  void visit(func::FuncOp function);

private:
  size_t add(Step step);
  /// Returns the steps that `value` comes from.
  SetVector<size_t> findSources(Value value) const;
  void connect(ValueRange operands, size_t reader);
  /// Says in which tiles the next kernel, `op`, runs.
  std::string describeTiles(Operation *op);
  void addKernel(Operation *op, const SizeEstimates &sizes);
  void addTemporaries(Operation *op, size_t kernel, const SizeEstimates &sizes);
  void addTransfer(TransferOp op, const SizeEstimates &sizes);

  Explanation &explanation;
  int numKernels = 0, numTransforms = 0;
  DenseMap<Value, size_t> producers;
  /// The place of each kernel's result among the explanation's temporaries.
  DenseMap<Value, size_t> temporaries;
  /// The kernel of each `FusionRecord` of the current function.
  DenseMap<int64_t, size_t> kernelOfRecord;
  DenseMap<Operation *, int> firstKernelOfTiles;
  /// For the origin of each cast and relayout.
  DenseMap<Location, std::string> bytes;
  DenseMap<Location, size_t> fusedSteps;
};
} // namespace

Collector::Collector(Explanation &explanation, ModuleOp sweeps)
    : explanation(explanation) {
  for (auto function : sweeps.getOps<func::FuncOp>()) {
    SizeEstimates sizes(function);
    function.walk([&](sweep::GenericOp op) {
      for (const Origin &origin : getOrigins(op.getLoc()))
        bytes.try_emplace(origin.loc, formatBytes(sizes, op.getResult(0)));
    });
  }
}

size_t Collector::add(Step step) {
  if (step.kind == Step::Kind::Kernel)
    step.name = "k" + std::to_string(++numKernels);
  else if (step.kind == Step::Kind::Transform)
    step.name = "t" + std::to_string(++numTransforms);
  explanation.steps.push_back(std::move(step));
  return explanation.steps.size() - 1;
}

SetVector<size_t> Collector::findSources(Value value) const {
  SetVector<size_t> sources;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    value = reached[next];
    if (auto known = producers.find(value); known != producers.end()) {
      sources.insert(known->second);
    } else if (!isa<TensorType, sweep::GraphType>(value.getType())) {
      continue;
    } else if (Operation *op = value.getDefiningOp()
                                   ? value.getDefiningOp()
                                   : value.getParentBlock()->getParentOp();
               isControlFlow(op)) {
      for (const CarriedValue &carried : getCarriedValues(op))
        for (OpOperand *sender : carried.senders)
          // What the next iteration gets is no source of this one.
          if (llvm::is_contained(carried.receivers, value) &&
              (isa<OpResult>(value) || !isa<scf::YieldOp>(sender->getOwner())))
            reached.insert(sender->get());
    } else if (auto result = dyn_cast<OpResult>(value)) {
      reached.insert_range(result.getOwner()->getOperands());
      for (Region &region : result.getOwner()->getRegions())
        reached.insert(
            region.front().back().getOperand(result.getResultNumber()));
    } else {
      reached.insert(cast<sweep::TiledOp>(op).getGraph());
    }
  }
  return sources;
}

void Collector::connect(ValueRange operands, size_t reader) {
  SetVector<size_t> sources;
  for (Value operand : operands)
    sources.insert_range(findSources(operand));
  for (size_t source : sources)
    explanation.flows.emplace_back(source, reader);
}

/// Returns the tensor whose memory `value` is, or is a copy of.
static Value findStorage(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (auto tiled = dyn_cast<sweep::TiledOp>(op))
      value = tiled.getYieldedValues()[cast<OpResult>(value).getResultNumber()];
    else if (sweep::isView(op) || sweep::isReadInPlace(op) ||
             isa<TransferOp>(op))
      value = op->getOperand(0);
    else
      break;
  }
  return value;
}

/// Returns whether `result` lives only in a tile.
static bool takesNoMemory(OpResult result) {
  auto tiled = dyn_cast<sweep::TiledOp>(result.getOwner()->getParentOp());
  return tiled && cast<ShapedType>(result.getType()).getRank() > 0 &&
         sweep::hasExtent(result, 0, tiled.getCount());
}

void Collector::addTemporaries(Operation *op, size_t kernel,
                               const SizeEstimates &sizes) {
  for (Value operand : op->getOperands())
    if (auto known = temporaries.find(findStorage(operand));
        known != temporaries.end())
      explanation.temporaries[known->second].readers.insert(kernel);

  std::optional<FusionRecord> record =
      isa<sweep::GenericOp, sweep::MatmulOp>(op) ? getFusionRecord(op->getLoc())
                                                 : std::nullopt;
  for (OpResult result : op->getResults()) {
    if (!isa<TensorType>(result.getType()) || takesNoMemory(result))
      continue;
    unsigned number = result.getResultNumber();
    std::string reason = isa<OffsetSizeAndStrideOpInterface>(op)
                             ? "a slice or a concatenation is a copy"
                             : "a library or the runtime computes it";
    if (isa<sweep::GenericOp>(op) && record &&
        number < record->whyStored.size())
      reason = record->whyStored[number];
    if (auto stage = dyn_cast<sweep::GenericOp>(op);
        stage && stage.isInTile() &&
        stage.getDomain(*stage.getTiedOpOperand(result)) == sweep::Domain::Edge)
      reason =
          "a reader cannot share its tiles, and storing it costs less than "
          "computing it again";
    temporaries[result] = explanation.temporaries.size();
    explanation.temporaries.push_back(
        {kernel, formatBytes(sizes, result), reason});
  }

  if (!record)
    return;
  kernelOfRecord[record->number] = kernel;
  if (record->sibling && kernelOfRecord.contains(*record->sibling))
    explanation.siblings.push_back(
        {kernelOfRecord[*record->sibling], kernel, record->whyApart});
}

std::string Collector::describeTiles(Operation *op) {
  auto tiled = dyn_cast<sweep::TiledOp>(op->getParentOp());
  if (!tiled)
    return "";
  auto [first, isNew] = firstKernelOfTiles.try_emplace(tiled, numKernels + 1);
  return isNew ? llvm::formatv("; in tiles of {0} edges", tiled.getSize()).str()
               : llvm::formatv("; in the tiles of k{0}", first->second).str();
}

void Collector::addKernel(Operation *op, const SizeEstimates &sizes) {
  SmallVector<Origin> origins = getOrigins(op->getLoc());
  SetVector<StringRef> names;
  std::optional<Layout> layout;
  for (const Origin &origin : origins) {
    names.insert(origin.opName);
    layout = layout ? layout : origin.layout;
  }
  if (names.empty())
    names.insert(op->getName().getStringRef());
  StringRef reason =
      getTraits(op).library == Library::MPI ? "ranks exchange through the host"
      : getTraits(op).site == Site::Host    ? "splits and joins on the host"
                                            : getReason(op->getLoc());
  size_t kernel =
      add({.kind = Step::Kind::Kernel,
           .what = llvm::join(llvm::reverse(names), ", "),
           .place = formatPlace(getKey(op).place),
           .detail = formatKey(op, layout),
           .operations = formatOperations(sizes, op),
           .reason = (reason + describeTiles(op) + getRepetition(op)).str()});
  connect(op->getOperands(), kernel);
  for (Value result : op->getResults())
    producers[result] = kernel;
  addTemporaries(op, kernel, sizes);

  for (const Origin &origin : llvm::reverse(origins)) {
    if (origin.change.empty())
      continue;
    auto [known, isNew] = fusedSteps.try_emplace(origin.loc);
    if (isNew)
      known->second =
          add({.kind = Step::Kind::Transform,
               .what = origin.change.str(),
               .detail = bytes.lookup(origin.loc),
               .reason = origin.reason.empty() ? "written in the program"
                                               : origin.reason.str()});
    std::string &fusedInto = explanation.steps[known->second].fusedInto;
    fusedInto +=
        (fusedInto.empty() ? "" : ", ") + explanation.steps[kernel].name;
  }
}

void Collector::addTransfer(TransferOp op, const SizeEstimates &sizes) {
  std::string to = formatPlace(getPlace(op.getType()));
  size_t transfer = add(
      {.kind = Step::Kind::Transform,
       .what = "transfer " + formatPlace(getPlace(op.getSource().getType())) +
               " -> " + to,
       .place = to,
       .detail = formatBytes(sizes, op)});
  connect(op.getSource(), transfer);
  producers[op] = transfer;
  explanation.steps[transfer].reason = getRepetition(op);
}

void Collector::visit(func::FuncOp function) {
  std::string prefix =
      function.isPublic() ? "" : ("@" + function.getName() + " ").str();
  auto addValue = [&](StringRef noun, size_t number, Type type) {
    return add({.kind = Step::Kind::Value,
                .name = llvm::formatv("{0}{1} {2}", prefix, noun, number),
                .place = formatPlace(getPlace(type))});
  };
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      producers[argument] =
          addValue("argument", argument.getArgNumber(), argument.getType());

  kernelOfRecord.clear();
  SizeEstimates sizes(function);
  function.walk([&](Operation *op) {
    if (auto transfer = dyn_cast<TransferOp>(op))
      addTransfer(transfer, sizes);
    else if (getTraits(op).library != Library::None &&
             !sweep::isReadInPlace(op))
      addKernel(op, sizes);
  });
  for (auto [number, value] :
       llvm::enumerate(function.front().back().getOperands()))
    if (isa<TensorType>(value.getType()))
      connect(value, addValue("result", number, value.getType()));
}

Explanation::Explanation(ModuleOp sweeps, ModuleOp placed) {
  Collector collector(*this, sweeps);
  for (auto function : placed.getOps<func::FuncOp>())
    collector.visit(function);
  std::erase_if(temporaries,
                [](const Temporary &own) { return own.readers.empty(); });

  // A transfer's reason is the steps at its two ends.
  std::vector<SmallVector<StringRef>> sources(steps.size()), readers(sources);
  for (auto [source, reader] : flows) {
    sources[reader].push_back(steps[source].name);
    readers[source].push_back(steps[reader].name);
  }
  auto list = [](ArrayRef<StringRef> names) {
    return names.empty() ? "a value" : llvm::join(names, ", ");
  };
  for (auto [step, from, to] : llvm::zip_equal(steps, sources, readers))
    if (step.kind == Step::Kind::Transform && step.fusedInto.empty())
      step.reason = list(from) + " is needed" +
                    (to.empty() ? " there" : " by " + list(to)) + step.reason;
}
