//===- LowerSignatures.cpp - The runtime's calling convention -------------===//
//
// The runtime calls every function through one C signature, whatever its types.
//
// 1. Each public function is renamed, and takes only the state of the call.
// 2. It fetches its arguments from there. A scalar comes in a memref of rank 0.
// 3. It hands over its results in the same way, and returns nothing.
//    Their allocations are marked, so that they can be the caller's buffers.
//
//   func.func @main(%x: memref<?xf32>) -> memref<?xf32> {
//     return %x
//   }
//
// becomes
//
//   func.func @ew.main(%call: !ewrt.call) {
//     %x = ewrt.argument 0 : memref<?xf32>
//     ewrt.result 0, %x
//     return
//   }
//
//===----------------------------------------------------------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/EWRT/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ewrt {
#define GEN_PASS_DEF_LOWERSIGNATURESPASS
#include "edgewise/Dialect/EWRT/Transforms/Passes.h.inc"
} // namespace mlir::ewrt

using namespace mlir;

static void lowerArgument(OpBuilder &builder, BlockArgument argument) {
  Location loc = argument.getLoc();
  Type type = argument.getType();
  bool isScalar = !isa<MemRefType>(type);
  Value value = ewrt::ArgumentOp::create(
      builder, loc, isScalar ? MemRefType::get({}, type) : type,
      argument.getArgNumber());
  if (isScalar)
    value = memref::LoadOp::create(builder, loc, value);
  argument.replaceAllUsesWith(value);
}

static void markAllocation(Value result, unsigned position) {
  while (auto view = result.getDefiningOp<ViewLikeOpInterface>())
    result = view.getViewSource();
  if (auto alloc = result.getDefiningOp<memref::AllocOp>())
    alloc->setDiscardableAttr(ewrt::EWRTDialect::kResultAttrName,
                              Builder(alloc).getI64IntegerAttr(position));
}

static void lowerReturn(func::ReturnOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (!isa<MemRefType>(value.getType())) {
      value = memref::AllocOp::create(builder,
                                      MemRefType::get({}, value.getType()));
      memref::StoreOp::create(builder, operand.get(), value);
    }
    markAllocation(value, operand.getOperandNumber());
    ewrt::ResultOp::create(builder, operand.getOperandNumber(), value);
  }
  op->setOperands({});
}

static LogicalResult lowerSignature(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  for (Type passed :
       llvm::concat<const Type>(type.getInputs(), type.getResults())) {
    auto memref = dyn_cast<MemRefType>(passed);
    if (memref ? !memref.getLayout().isIdentity()
               : !passed.isIntOrIndexOrFloat())
      return function.emitOpError()
             << "must pass scalars and contiguous memrefs, but passes "
             << passed;
  }

  Block &entry = function.front();
  auto builder = OpBuilder::atBlockBegin(&entry);
  for (BlockArgument argument : entry.getArguments())
    lowerArgument(builder, argument);
  function.walk(lowerReturn);

  Type call = ewrt::CallType::get(function.getContext());
  entry.eraseArguments(0, entry.getNumArguments());
  entry.addArgument(call, function.getLoc());
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(builder.getFunctionType(call, {}));
  function->removeAttr(ew::EWDialect::kDeclaredAttrName);
  function->removeAttr(ew::EWDialect::kPlaceAttrName);
  if (function.isPublic())
    function.setSymName(ewrt::getEntrySymbol(function.getSymName()));
  return success();
}

namespace {
struct LowerSignaturesPass
    : ewrt::impl::LowerSignaturesPassBase<LowerSignaturesPass> {
  void runOnOperation() override {
    DenseSet<StringRef> bodies;
    getOperation().walk(
        [&](ewrt::ParallelDoOp op) { bodies.insert(op.getBody()); });
    for (auto function : getOperation().getOps<func::FuncOp>())
      if ((function.isPublic() || bodies.contains(function.getName())) &&
          failed(lowerSignature(function)))
        return signalPassFailure();
  }
};
} // namespace
