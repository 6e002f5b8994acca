//===- EWToSweep.cpp - Lowering the named ops to sweeps -------------------===//

#include "edgewise/Conversion/ElementTypes.h"
#include "edgewise/Conversion/Passes.h"
#include "edgewise/Dialect/EW/EW.h"
#include "edgewise/Dialect/EWRT/EWRT.h"
#include "edgewise/Dialect/Sweep/Sweep.h"
#include "edgewise/Transforms/Checks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTEWTOSWEEPPASS
#include "edgewise/Conversion/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Arithmetic on one element
//===----------------------------------------------------------------------===//

/// Divides without undefined behaviour: a zero divisor is an error, and
/// lowest / -1 wraps.
static Value buildIntegerDivision(ImplicitLocOpBuilder &b, Value left,
                                  Value right) {
  Type type = left.getType();
  Value zero = createScalar(b, type, 0);
  Value one = createScalar(b, type, 1);
  Value isNonzero = CmpIOp::create(b, CmpIPredicate::ne, right, zero);
  right = GuardOp::create(b, isNonzero, right, one, "integer division by zero");
  Value isMinusOne =
      CmpIOp::create(b, CmpIPredicate::eq, right, createScalar(b, type, -1));
  Value quotient =
      DivSIOp::create(b, left, SelectOp::create(b, isMinusOne, one, right));
  return SelectOp::create(b, isMinusOne, SubIOp::create(b, zero, left),
                          quotient);
}

template <typename FloatOp, typename IntegerOp>
static Value buildBinary(ImplicitLocOpBuilder &b, Value left, Value right) {
  if (isa<FloatType>(left.getType()))
    return FloatOp::create(b, left, right);
  return IntegerOp::create(b, left, right);
}

static Value buildMessage(ImplicitLocOpBuilder &b, MessageKind kind, Value left,
                          Value right) {
  switch (kind) {
  case MessageKind::Add:
    return buildBinary<AddFOp, AddIOp>(b, left, right);
  case MessageKind::Sub:
    return buildBinary<SubFOp, SubIOp>(b, left, right);
  case MessageKind::Mul:
    return buildBinary<MulFOp, MulIOp>(b, left, right);
  case MessageKind::Div:
    if (isa<FloatType>(left.getType()))
      return DivFOp::create(b, left, right);
    return buildIntegerDivision(b, left, right);
  }
  llvm_unreachable("unknown message op");
}

static Reducer getReducer(ReduceKind kind) {
  if (kind == ReduceKind::Max)
    return Reducer::Max;
  return kind == ReduceKind::Min ? Reducer::Min : Reducer::Sum;
}

/// Turns what the reducer gave into the row's value, which is 0 without edges.
static Value finishRow(ImplicitLocOpBuilder &b, ReduceKind kind,
                       Value reduced) {
  if (kind == ReduceKind::Sum)
    return reduced;
  Value degree = DegreeOp::create(b);
  if (kind == ReduceKind::Mean) {
    degree = MaxSIOp::create(b, degree, createScalar(b, degree.getType(), 1));
    return buildBinary<DivFOp, DivSIOp>(
        b, reduced, convertElement(b, degree, reduced.getType()));
  }
  Value isEmpty = CmpIOp::create(b, CmpIPredicate::eq, degree,
                                 createScalar(b, degree.getType(), 0));
  return SelectOp::create(b, isEmpty, createScalar(b, reduced.getType(), 0),
                          reduced);
}

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

namespace {
/// Lowers one op.
class OpLowering {
public:
  explicit OpLowering(MessagePassingOpInterface op)
      : op(op), roles(op.describe()), b(op.getLoc(), op), checks(b, op),
        outType(cast<RankedTensorType>(op->getResult(0).getType())) {}

  LogicalResult run();

private:
  Value getIndex(int64_t value) { return ConstantIndexOp::create(b, value); }
  Value getExtent(NamedTensor tensor, int64_t axis) {
    return b.createOrFold<tensor::DimOp>(tensor.value, axis);
  }
  Value isEqual(Value left, Value right) {
    return b.createOrFold<CmpIOp>(CmpIPredicate::eq, left, right);
  }

  /// Returns the axis of `input` that meets the result's `axis`, unless it is
  /// missing or has the static extent 1.
  std::optional<int64_t> getVaryingAxis(NamedTensor input, int64_t axis);

  Value buildNumEdges();
  Value buildNumRows();
  Value buildFeatureExtent(int64_t axis);
  Value buildInit(RankedTensorType type, ArrayRef<Value> shape);
  AccessAttr getAccess(NamedTensor input, Domain domain);
  Value buildOut(Value graph, Value init);
  Value buildEdgeValue(GenericOp generic, ValueRange edgeArguments);
  Value buildCount(Value graph, Value numRows, Value numEdges);

  Operation *op;
  MessagePassing roles;
  ImplicitLocOpBuilder b;
  CheckBuilder checks;
  RankedTensorType outType;
};
} // namespace

std::optional<int64_t> OpLowering::getVaryingAxis(NamedTensor input,
                                                  int64_t axis) {
  int64_t own = axis - (outType.getRank() - input.getType().getRank());
  if (own < 1 || input.getType().getDimSize(own) == 1)
    return std::nullopt;
  return own;
}

Value OpLowering::buildNumEdges() {
  SmallVector<NamedTensor, 3> operands = roles.getPerEdgeOperands();
  Value numEdges = getExtent(operands.front(), 0);
  for (NamedTensor other : llvm::drop_begin(operands))
    checks.requireEqual(numEdges, getExtent(other, 0),
                        "needs one row per edge in both " +
                            operands.front().name + " and " + other.name +
                            ", but they have {0} and {1}");
  return numEdges;
}

Value OpLowering::buildNumRows() {
  auto buildDefault = [&]() -> Value {
    if (roles.atSource)
      return getExtent(roles.atSource, 0);
    return IndexBoundOp::create(b, roles.dst.value);
  };
  if (!roles.outSize)
    return buildDefault();

  Value isGiven =
      b.createOrFold<CmpIOp>(CmpIPredicate::sgt, roles.outSize, getIndex(0));
  auto choice = scf::IfOp::create(b, b.getIndexType(), isGiven,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(b, roles.outSize);
  b.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(b, buildDefault());
  return choice.getResult(0);
}

Value OpLowering::buildFeatureExtent(int64_t axis) {
  SmallVector<Value, 2> extents;
  SmallVector<std::string, 2> names;
  for (NamedTensor input : roles.getInputs()) {
    if (std::optional<int64_t> own = getVaryingAxis(input, axis)) {
      extents.push_back(getExtent(input, *own));
      names.push_back(("axis " + Twine(*own) + " of " + input.name).str());
    }
  }
  Value one = getIndex(1);
  if (extents.size() < 2)
    return extents.empty() ? one : extents.front();

  Value leftIsOne = isEqual(extents[0], one);
  Value eitherIsOne =
      b.createOrFold<OrIOp>(leftIsOne, isEqual(extents[1], one));
  checks.require(
      b.createOrFold<OrIOp>(eitherIsOne, isEqual(extents[0], extents[1])),
      "cannot broadcast " + names[0] + ", of extent {0}, against " + names[1] +
          ", of extent {1}: they must be equal, or one of them 1",
      extents);
  return b.createOrFold<SelectOp>(leftIsOne, extents[1], extents[0]);
}

Value OpLowering::buildInit(RankedTensorType type, ArrayRef<Value> shape) {
  SmallVector<Value> dynamicExtents;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (type.isDynamicDim(axis))
      dynamicExtents.push_back(extent);
    else
      checks.requireEqual(extent, getIndex(type.getDimSize(axis)),
                          "gives the extent {0} on axis " + Twine(axis) +
                              ", but its result's type says {1}");
  }
  return tensor::EmptyOp::create(b, type, dynamicExtents);
}

AccessAttr OpLowering::getAccess(NamedTensor input, Domain domain) {
  int64_t rank = outType.getRank();
  SmallVector<AffineExpr> results;
  SmallVector<unsigned> stretch;
  for (int64_t axis : llvm::seq(rank - input.getType().getRank() + 1, rank)) {
    std::optional<int64_t> own = getVaryingAxis(input, axis);
    results.push_back(own ? b.getAffineDimExpr(axis - 1)
                          : b.getAffineConstantExpr(0));
    bool isShared = llvm::count_if(roles.getInputs(), [&](NamedTensor other) {
                      return getVaryingAxis(other, axis).has_value();
                    }) > 1;
    if (isShared && input.getType().isDynamicDim(*own))
      stretch.push_back(axis - 1);
  }
  return AccessAttr::get(b.getContext(), domain,
                         AffineMap::get(rank - 1, 0, results, b.getContext()),
                         stretch);
}

Value OpLowering::buildEdgeValue(GenericOp generic, ValueRange edgeArguments) {
  Type resultType = outType.getElementType();
  SmallVector<Value, 2> elements(edgeArguments);
  llvm::append_range(elements, generic.getBody()->getArguments());
  for (Value &element : elements)
    element = convertElement(b, element, resultType);
  if (!roles.message && !roles.reduce)
    return elements.front();

  for (Value &element : elements)
    element = convertElement(b, element, getArithmeticType(resultType));
  Value message =
      roles.message ? buildMessage(b, *roles.message, elements[0], elements[1])
                    : elements.front();
  if (!roles.reduce)
    return convertElement(b, message, resultType);
  if (roles.reduce == ReduceKind::Mean && resultType.isInteger())
    return convertElement(b, message, b.getI64Type());
  return message;
}

Value OpLowering::buildOut(Value graph, Value init) {
  SmallVector<Value> inputs;
  SmallVector<AccessAttr> accesses;
  for (auto [input, domain] : {std::pair(roles.atSource, Domain::Source),
                               {roles.onEdge, Domain::Edge},
                               {roles.atDestination, Domain::Destination}}) {
    if (!input)
      continue;
    inputs.push_back(input.value);
    accesses.push_back(getAccess(input, domain));
  }
  accesses.push_back(AccessAttr::get(
      b.getContext(), roles.reduce ? Domain::Destination : Domain::Edge,
      b.getMultiDimIdentityMap(outType.getRank() - 1), /*stretch=*/{}));
  auto generic = GenericOp::create(b, graph, inputs, init, accesses);

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(generic.getBody());
  Reducer reducer = roles.reduce ? getReducer(*roles.reduce) : Reducer::Keep;
  Value value = EdgesOp::create(b, generic, reducer, [&](ValueRange arguments) {
                  return SmallVector<Value>{buildEdgeValue(generic, arguments)};
                }).getResult(0);
  if (roles.reduce)
    value = convertElement(b, finishRow(b, *roles.reduce, value),
                           outType.getElementType());
  YieldOp::create(b, value);
  return generic.getResult(0);
}

/// The counts are a sweep of their own, which needs only the grouping: they are
/// due even when the features are empty.
Value OpLowering::buildCount(Value graph, Value numRows, Value numEdges) {
  Value limit = getIndex(INT32_MAX);
  checks.require(b.createOrFold<CmpIOp>(CmpIPredicate::sle, numEdges, limit),
                 "has {0} edges, but dst_count can count at most {1}",
                 {numEdges, limit});
  Value init =
      buildInit(cast<RankedTensorType>(op->getResult(1).getType()), numRows);
  auto generic =
      GenericOp::create(b, graph, ValueRange(), init,
                        AccessAttr::get(b.getContext(), Domain::Destination,
                                        b.getEmptyAffineMap(), /*stretch=*/{}));

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(generic.getBody());
  YieldOp::create(b, convertElement(b, DegreeOp::create(b), b.getI32Type()));
  return generic.getResult(0);
}

LogicalResult OpLowering::run() {
  Value numEdges = buildNumEdges();
  Value numSources = roles.atSource ? getExtent(roles.atSource, 0) : Value();
  Value numDestinations;
  if (roles.reduce)
    numDestinations = buildNumRows();
  else if (roles.atDestination)
    numDestinations = getExtent(roles.atDestination, 0);

  SmallVector<Value> shape = {roles.reduce ? numDestinations : numEdges};
  for (int64_t axis : llvm::seq<int64_t>(1, outType.getRank()))
    shape.push_back(buildFeatureExtent(axis));
  Value init = buildInit(outType, shape);

  Value graph = GraphOp::create(b, roles.src.value, numSources, roles.dst.value,
                                numDestinations);
  SmallVector<Value, 2> results = {buildOut(graph, init)};
  if (op->getNumResults() > 1)
    results.push_back(buildCount(graph, numDestinations, numEdges));
  op->replaceAllUsesWith(results);
  op->erase();
  return checks.getStatus();
}

namespace {
struct ConvertEWToSweepPass
    : ew::impl::ConvertEWToSweepPassBase<ConvertEWToSweepPass> {
  void runOnOperation() override {
    getOperation()->walk([&](MessagePassingOpInterface op) {
      if (failed(OpLowering(op).run()))
        signalPassFailure();
    });
  }
};
} // namespace
