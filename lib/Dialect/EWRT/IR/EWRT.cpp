//===- EWRT.cpp - The ewrt dialect ----------------------------------------===//

#include "edgewise/Dialect/EWRT/IR/EWRT.h"

#include "edgewise/Dialect/EW/IR/Effects.h"
#include "edgewise/Runtime/Place.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ewrt;
using ew::addArrayEffects;
using ew::Effects;

#include "edgewise/Dialect/EWRT/IR/EWRTDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "edgewise/Dialect/EWRT/IR/EWRTTypes.cpp.inc"

#define GET_OP_CLASSES
#include "edgewise/Dialect/EWRT/IR/EWRTOps.cpp.inc"

void EWRTDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "edgewise/Dialect/EWRT/IR/EWRTTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "edgewise/Dialect/EWRT/IR/EWRTOps.cpp.inc"
      >();
}

void HaloOp::getEffects(Effects &effects) { addArrayEffects(*this, effects); }
void HaloListOp::getEffects(Effects &effects) {
  addArrayEffects(*this, effects);
}
void HaloMoveOp::getEffects(Effects &effects) {
  addArrayEffects(*this, effects);
}
void NodeListOp::getEffects(Effects &effects) {
  addArrayEffects(*this, effects);
}

void CollectiveOp::getEffects(Effects &effects) {
  addArrayEffects(*this, effects);
  effects.emplace_back(MemoryEffects::Write::get());
}

FunctionType ewrt::getKernelType(MLIRContext *context) {
  Type pack = PackType::get(context);
  return FunctionType::get(context, {CallType::get(context), pack, pack}, {});
}

//===----------------------------------------------------------------------===//
// AssertOp
//===----------------------------------------------------------------------===//

LogicalResult AssertOp::verify() {
  for (size_t field = getValues().size(); field < 10; ++field)
    if (getMessage().contains("{" + std::to_string(field) + "}"))
      return emitOpError() << "has no value for {" << field << "}";
  return success();
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

LogicalResult DevicePropertiesOp::verify() {
  if (!edgewise::parsePlace(getPlace()))
    return emitError(edgewise::describeBadPlace(getPlace()));
  if (getNumbers().size() * sizeof(int64_t) >
      offsetof(EwDeviceProperties, name))
    return emitOpError("has more results than there are properties");
  return success();
}

void ParallelDoOp::getEffects(Effects &effects) {
  addArrayEffects(*this, effects);
}

LogicalResult
ParallelDoOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  if (!isa_and_nonnull<FunctionOpInterface>(
          symbolTable.lookupNearestSymbolFrom(*this, getBodyAttr())))
    return emitOpError() << "needs " << getBodyAttr() << " to be a function";
  return success();
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

static std::optional<int64_t> findNumber(ArrayRef<StringRef> names,
                                         StringRef name) {
  const StringRef *found = llvm::find(names, name);
  if (found == names.end())
    return std::nullopt;
  return found - names.begin();
}

static LogicalResult verifyKernels(Operation *op, ArrayRef<Attribute> symbols,
                                   SymbolTableCollection &symbolTable) {
  FunctionType expected = getKernelType(op->getContext());
  for (Attribute symbol : symbols) {
    auto kernel = symbolTable.lookupNearestSymbolFrom<FunctionOpInterface>(
        op, cast<SymbolRefAttr>(symbol));
    if (!kernel || kernel.getFunctionType() != expected)
      return op->emitOpError()
             << "needs " << symbol << " to be a function of type " << expected;
  }
  return success();
}

LogicalResult
SweepEdgesOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  return verifyKernels(*this, getKernelAttr(), symbolTable);
}

LogicalResult
SweepRowsOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  SmallVector<Attribute> symbols = {getRowsAttr()};
  llvm::append_range(symbols, getLongRows());
  if (getDirect())
    llvm::append_range(symbols, getDirectAttr());
  return verifyKernels(*this, symbols, symbolTable);
}

LogicalResult ForRangeOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  return verifyKernels(*this, getKernelAttr(), symbolTable);
}

LogicalResult
SweepTotalOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  return verifyKernels(*this, {getBlockAttr(), getCombineAttr()}, symbolTable);
}

LogicalResult
SweepTilesOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  return verifyKernels(*this, getBodyAttr(), symbolTable);
}

std::optional<int64_t> SweepTilesOp::getCutNumber() {
  return findNumber({"edges", "rows", "pieces"}, getCut());
}

LogicalResult SweepTilesOp::verify() {
  if (!getCutNumber())
    return emitOpError("must be cut into edges, rows or pieces");
  return success();
}

LogicalResult SweepRowsOp::verify() {
  if (getLongRows().size() % 2)
    return emitOpError("needs two long_rows kernels for each pass");
  if (getDirect() ? getDirectAttr().size() != 3 || !getAccumulators()
                  : static_cast<bool>(getAccumulators()))
    return emitOpError("needs three direct kernels with their accumulators");
  for (int32_t position : getArriving().value_or(ArrayRef<int32_t>())) {
    auto type = position >= 0 && position < std::ssize(getCaptures())
                    ? dyn_cast<MemRefType>(getCaptures()[position].getType())
                    : nullptr;
    if (getInTile() || !type || type.getRank() == 0 || !type.isDynamicDim(0))
      return emitOpError() << "cannot read capture " << position << " early";
  }
  return success();
}

std::optional<int64_t> GpuSweepOp::getTraversalNumber() {
  return findNumber({"dense", "edges", "total", "grouped", "balanced"},
                    getTraversal());
}

LogicalResult GpuSweepOp::verify() {
  if (edgewise::parsePlace(getPlace()).value_or(edgewise::kHost) ==
      edgewise::kHost)
    return emitOpError() << "needs a GPU, but is on '" << getPlace() << "'";
  if (!getTraversalNumber() || !getGraph() != (getTraversal() == "dense"))
    return emitOpError("must be dense and have no graph, or be edges, total, "
                       "grouped or balanced and have one");
  if (getGuards() && !llvm::all_of(*getGuards(), llvm::IsaPred<NameLoc>))
    return emitOpError("needs a named location for each guard");
  return success();
}

LogicalResult GpuSweepOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  if (!symbolTable.lookupNearestSymbolFrom(*this, getCodeAttr()))
    return emitOpError() << "needs the code " << getCodeAttr();
  return success();
}
