//===- LowerGraphOps.cpp - Lowering the ew dialect's ops ------------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

static void checkEdgeCounts(LoweringContext &context,
                            const MessagePassing &roles) {
  SmallVector<NamedTensor, 3> operands = roles.getPerEdgeOperands();
  NamedTensor first = operands.front();
  for (NamedTensor other : llvm::drop_begin(operands))
    context.requireEqual(
        context.extent(first.value, 0), context.extent(other.value, 0),
        "needs one row per edge in both " + first.name + " and " + other.name +
            ", but they have {0} and {1}");
}

/// Returns `outSize` if it is given and positive, and otherwise the default.
static Value buildNumRows(LoweringContext &context, Value outSize,
                          function_ref<Value()> buildDefault) {
  if (!outSize)
    return buildDefault();
  if (std::optional<int64_t> known = getConstantIntValue(outSize))
    return *known > 0 ? outSize : buildDefault();
  // Ops whose defaults differ then have one number of rows, and can fuse.
  if (auto maximum = outSize.getDefiningOp<MaxSIOp>();
      maximum && getConstantIntValue(maximum.getRhs()) > 0)
    return outSize;

  Value isGiven =
      context.compare(CmpIPredicate::sgt, outSize, context.index(0));
  auto choice = scf::IfOp::create(context, context.getIndexType(), isGiven,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(context);
  context.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(context, outSize);
  context.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(context, buildDefault());
  return choice.getResult(0);
}

static Edges buildEdges(LoweringContext &context, const MessagePassing &roles) {
  checkEdgeCounts(context, roles);
  Edges edges;
  if (roles.src)
    edges.source = {skipCasts(roles.src.value),
                    context.extent(roles.atSource.value, 0)};
  if (!roles.dst)
    return edges;
  Value dst = skipCasts(roles.dst.value);
  edges.destination = {dst,
                       buildNumRows(context, roles.outSize, [&]() -> Value {
                         if (roles.atDestination)
                           return context.extent(roles.atDestination.value, 0);
                         if (roles.atSource)
                           return edges.source.bound;
                         return IndexBoundOp::create(context, dst,
                                                     /*loose=*/!roles.reduce);
                       })};
  return edges;
}

//===----------------------------------------------------------------------===//
// Messages
//===----------------------------------------------------------------------===//

template <typename FloatOp, typename IntegerOp>
static Value buildBinary(ImplicitLocOpBuilder &b, Value left, Value right) {
  if (isa<FloatType>(left.getType()))
    return FloatOp::create(b, left, right);
  return IntegerOp::create(b, left, right);
}

static Value combine(ImplicitLocOpBuilder &b, MessageKind kind, Value left,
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
    return buildSignedDivision(b, left, right);
  }
  llvm_unreachable("unknown message op");
}

/// Combines two per-edge tensors, whose features broadcast.
static Value buildMessages(LoweringContext &context, MessageKind kind,
                           ArrayRef<NamedTensor> sides) {
  int64_t rank =
      std::max(sides[0].getType().getRank(), sides[1].getType().getRank());
  SmallVector<Value> extents = {context.extent(sides[0].value, 0)};
  SmallVector<Access, 2> accesses(2, Access(Domain::Uniform, 0));
  Value one = context.index(1);

  for (int axis : llvm::seq<int>(1, static_cast<int>(rank))) {
    SmallVector<Value, 2> own(2, one);
    SmallVector<std::string, 2> names(2);
    for (auto [index, side] : llvm::enumerate(sides)) {
      int64_t ownAxis = axis - (rank - side.getType().getRank());
      if (ownAxis < 1)
        continue;
      own[index] = context.extent(side.value, ownAxis);
      names[index] = ("axis " + Twine(ownAxis) + " of " + side.name).str();
      accesses[index].axes.push_back(isOneInteger(own[index]) ? kUnit : axis);
    }
    if (isOneInteger(own[0]) || isOneInteger(own[1]) ||
        isSameExtent(own[0], own[1])) {
      extents.push_back(own[isOneInteger(own[0]) ? 1 : 0]);
      continue;
    }

    Value leftIsOne = context.isEqual(own[0], one);
    Value eitherIsOne =
        context.createOrFold<OrIOp>(leftIsOne, context.isEqual(own[1], one));
    context.require(context.createOrFold<OrIOp>(
                        eitherIsOne, context.isEqual(own[0], own[1])),
                    "cannot broadcast " + names[0] +
                        ", of extent {0}, against " + names[1] +
                        ", of extent {1}: they must be equal, or one of them 1",
                    own);
    extents.push_back(
        getConstantIntValue(own[1])
            ? own[1]
            : context.createOrFold<SelectOp>(leftIsOne, own[1], own[0]));
    for (auto [access, extent] : llvm::zip_equal(accesses, own))
      access.stretch[axis] = !getConstantIntValue(extent);
  }

  SweepBuilder sweep(context.getLoc(), extents);
  Value left = sweep.addInput(sides[0].value, accesses[0]);
  Value right = sweep.addInput(sides[1].value, accesses[1]);
  return sweep.buildWithResult(context,
                               combine(sweep.bodyBuilder, kind, left, right));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static AtomicRMWKind getReducer(ReduceKind kind, bool isFloat) {
  if (kind == ReduceKind::Max)
    return isFloat ? AtomicRMWKind::maximumf : AtomicRMWKind::maxs;
  if (kind == ReduceKind::Min)
    return isFloat ? AtomicRMWKind::minimumf : AtomicRMWKind::mins;
  return isFloat ? AtomicRMWKind::addf : AtomicRMWKind::addi;
}

static Value buildDegrees(LoweringContext &context, const Edges &edges) {
  SweepBuilder sweep(context.getLoc(), /*extents=*/{}, edges);
  return sweep.buildWithResult(context, DegreeOp::create(sweep.bodyBuilder),
                               Domain::Destination);
}

static Ties convert(TieRule rule) {
  switch (rule) {
  case TieRule::All:
    return Ties::All;
  case TieRule::Split:
    return Ties::Split;
  case TieRule::SplitWithZero:
    return Ties::SplitWithZero;
  }
  llvm_unreachable("unknown tie rule");
}

/// Reduces messages to each destination's value, which is 0 without edges.
static Value buildRows(LoweringContext &context, const MessagePassing &roles,
                       const Edges &edges, Value messages) {
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(messages));
  if (roles.reduce == ReduceKind::Mean && !isFloat)
    messages = buildConvert(context, messages, context.getI64Type());
  Value rows =
      buildReduce(context, edges, messages, getReducer(*roles.reduce, isFloat),
                  convert(roles.ties));
  if (roles.reduce == ReduceKind::Sum)
    return rows;

  SweepBuilder sweep(context.getLoc(), buildShape(context, rows));
  ImplicitLocOpBuilder &b = sweep.bodyBuilder;
  Value row = sweep.addInput(rows);
  Value degree =
      sweep.addInput(buildDegrees(context, edges), {Domain::Uniform, 0});
  if (roles.reduce == ReduceKind::Mean) {
    degree = MaxSIOp::create(b, degree, createScalar(b, degree.getType(), 1));
    return sweep.buildWithResult(
        context, buildBinary<DivFOp, DivSIOp>(
                     b, row, convertElement(b, degree, row.getType())));
  }
  Value isEmpty = CmpIOp::create(b, CmpIPredicate::eq, degree,
                                 createScalar(b, degree.getType(), 0));
  return sweep.buildWithResult(
      context,
      SelectOp::create(b, isEmpty, createScalar(b, row.getType(), 0), row));
}

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

static void lower(LoweringContext &context, MessagePassingOpInterface op) {
  MessagePassing roles = op.describe();
  Edges edges = buildEdges(context, roles);
  Type type = getElementTypeOrSelf(op->getResult(0));

  SmallVector<NamedTensor, 2> sides = roles.getInputs();
  if (roles.atSource)
    sides.front().value =
        buildGather(context, edges, roles.atSource.value, Domain::Source);
  if (roles.atDestination)
    sides.back().value = buildGather(context, edges, roles.atDestination.value,
                                     Domain::Destination);
  if (roles.message || roles.reduce)
    for (NamedTensor &side : sides)
      side.value = convertOperand(context, side.value, type);

  Value out = roles.message ? buildMessages(context, *roles.message, sides)
                            : sides.front().value;
  if (roles.reduce)
    out = buildRows(context, roles, edges, out);
  SmallVector<Value, 2> results = {buildConvert(context, out, type)};

  if (op->getNumResults() > 1) {
    Value count = edges.buildCount(context), limit = context.index(INT32_MAX);
    context.require(context.compare(CmpIPredicate::sle, count, limit),
                    "has {0} edges, but dst_count can count at most {1}",
                    {count, limit});
    results.push_back(buildConvert(context, buildDegrees(context, edges),
                                   context.getI32Type()));
  }
  context.replaceOp(results);
}

static void lower(LoweringContext &context, EdgeSoftmaxOp op) {
  Edges edges = buildEdges(context, {.onEdge = {op.getLogits(), "logits"},
                                     .dst = {op.getDst(), "dst"},
                                     .outSize = op.getOutSize()});
  Type type = op.getType().getElementType();
  Value logits = convertOperand(context, op.getLogits(), type);
  context.replaceOp(
      buildConvert(context, buildSoftmax(context, edges, logits), type));
}

bool ew::lowerGraphOp(LoweringContext &context, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<MessagePassingOpInterface, EdgeSoftmaxOp>([&](auto op) {
        lower(context, op);
        return true;
      })
      .Default(false);
}
