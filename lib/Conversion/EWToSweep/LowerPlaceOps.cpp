//===- LowerPlaceOps.cpp - Lowering the ops on places ---------------------===//
//
// A list of places is lowered to its length. Its kind must be known where it is
// used, since the body of a `parallel_do` is compiled for it.
//
//===----------------------------------------------------------------------===//

#include "LoweringContext.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ew;
using namespace mlir::sweep;

static void lower(LoweringContext &context, GetPlacesOp op) {
  std::optional<EwPlaceKind> kind = edgewise::parsePlaceKind(op.getKind());
  context.replaceOp(
      ewrt::CountPlacesOp::create(
          context, kind ? edgewise::getName(*kind) : "auto", op.getCount())
          .getResult());
}

static void lower(LoweringContext &context, NumPlacesOp op) {
  context.replaceOp(op->getOperand(0));
}

static void lower(LoweringContext &context, DevicePropertiesOp op) {
  auto nameType = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Value> results =
      ewrt::DevicePropertiesOp::create(
          context,
          MemRefType::get(nameType.getShape(), nameType.getElementType()),
          TypeRange(op->getResults().drop_front()), op.getPlace())
          .getResults();
  results[0] = bufferization::ToTensorOp::create(context, nameType, results[0],
                                                 /*restrict=*/true);
  context.replaceOp(results);
}

/// Makes `body`, which has just become a function's, take `outer` as its next
/// argument, or as the one that it has for it. Returns what to pass for that.
static Value pass(LoweringContext &context, Block &body, Value outer,
                  BlockArgument part) {
  bool isTensor = isa<TensorType>(outer.getType());
  Value passed =
      isTensor
          ? skipCasts(outer)
          : tensor::FromElementsOp::create(
                context, RankedTensorType::get({}, outer.getType()), outer);
  // With all the extents that are known here.
  Type type =
      getTensorType(buildShape(context, passed), getElementTypeOrSelf(passed));
  Type written = part ? part.getType() : outer.getType();
  BlockArgument argument =
      part ? part : body.addArgument(type, context.getLoc());
  argument.setType(part ? withAnyRows(type) : type);

  auto inner = ImplicitLocOpBuilder::atBlockBegin(context.getLoc(), &body);
  Operation *view =
      isTensor ? tensor::CastOp::create(inner, written, argument).getOperation()
               : tensor::ExtractOp::create(inner, argument, ValueRange());
  (part ? part : outer)
      .replaceUsesWithIf(view->getResult(0), [&](OpOperand &use) {
        return use.getOwner() != view &&
               body.findAncestorOpInBlock(*use.getOwner());
      });
  return passed;
}

static void lower(LoweringContext &context, ParallelDoOp op) {
  Value count = op->getOperand(0);
  auto places = count.getDefiningOp<ewrt::CountPlacesOp>();
  if (!places) {
    context.refuse()
        << "its places must come straight from an 'ew.get_places', "
           "not out of a loop or a branch";
    return;
  }

  if (op.getRegion()
          .walk([](Operation *nested) {
            return WalkResult(
                failure(isa<AllgatherOp, ReduceScatterOp>(nested)));
          })
          .wasInterrupted()) {
    context.refuse()
        << "its parts would run their collectives in no fixed order";
    return;
  }
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op.getRegion(), captures);
  auto results = llvm::map_to_vector(op.getResultTypes(), withAnyRows);
  auto function = func::FuncOp::create(op.getLoc(), "part.",
                                       context.getFunctionType({}, {}));
  function.setPrivate();
  SymbolTable(op->getParentOfType<ModuleOp>()).insert(function);
  function.getBody().takeBody(op.getRegion());
  Block &body = function.front();

  SmallVector<Value> inputs;
  for (auto [whole, part] :
       llvm::zip_equal(op.getInputs(), body.getArguments()))
    inputs.push_back(pass(context, body, whole, part));
  for (Value captured : captures) {
    Operation *source = captured.getDefiningOp();
    if (isa_and_nonnull<arith::ConstantOp, ewrt::CountPlacesOp>(source))
      replaceAllUsesInRegionWith(
          captured, OpBuilder::atBlockBegin(&body).clone(*source)->getResult(0),
          function.getBody());
    else
      inputs.push_back(pass(context, body, captured, nullptr));
  }
  function.setType(context.getFunctionType(body.getArgumentTypes(), results));

  context.replaceOp(ewrt::ParallelDoOp::create(
                        context, results, function.getName(), places.getKind(),
                        count, op.getInputs().size(), inputs)
                        .getResults());
}

/// By now it ends a function.
static void lower(LoweringContext &context, ew::YieldOp op) {
  func::ReturnOp::create(
      context, llvm::map_to_vector(op->getOperands(), [&](Value rows) {
        return context.createOrFold<tensor::CastOp>(withAnyRows(rows.getType()),
                                                    rows);
      }));
  context.replaceOp({});
}

bool ew::lowerPlaceOp(LoweringContext &context, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<DevicePropertiesOp, GetPlacesOp, NumPlacesOp, ParallelDoOp,
            ew::YieldOp>([&](auto op) {
        lower(context, op);
        return true;
      })
      .Default(false);
}
