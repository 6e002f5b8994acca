//===- LowerGraphOps.cpp - Lowering the ew dialect's ops ------------------===//

#include "LoweringContext.h"
#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/Dialect/Math/IR/Math.h"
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

static void checkEdgeCounts(Lowering &l, const MessagePassing &roles) {
  SmallVector<NamedTensor, 3> operands = roles.getPerEdgeOperands();
  NamedTensor first = operands.front();
  for (NamedTensor other : llvm::drop_begin(operands))
    l.requireEqual(l.extent(first.value, 0), l.extent(other.value, 0),
                   "needs one row per edge in both " + first.name + " and " +
                       other.name + ", but they have {0} and {1}");
}

/// Returns `outSize` if it is given and positive, and otherwise the default.
static Value buildNumRows(Lowering &l, Value outSize,
                          function_ref<Value()> buildDefault) {
  if (!outSize)
    return buildDefault();
  if (std::optional<int64_t> known = getConstantIntValue(outSize))
    return *known > 0 ? outSize : buildDefault();
  // Ops whose defaults differ then have one number of rows, and can fuse.
  if (auto maximum = outSize.getDefiningOp<MaxSIOp>();
      maximum && getConstantIntValue(maximum.getRhs()) > 0)
    return outSize;

  Value isGiven = l.compare(CmpIPredicate::sgt, outSize, l.index(0));
  auto choice =
      scf::IfOp::create(l, l.getIndexType(), isGiven, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(l);
  l.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(l, outSize);
  l.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(l, buildDefault());
  return choice.getResult(0);
}

static Edges buildEdges(Lowering &l, const MessagePassing &roles) {
  checkEdgeCounts(l, roles);
  Edges edges;
  if (roles.src)
    edges.source = {skipCasts(roles.src.value),
                    l.extent(roles.atSource.value, 0)};
  if (!roles.dst)
    return edges;
  Value dst = skipCasts(roles.dst.value);
  edges.destination = {dst, buildNumRows(l, roles.outSize, [&]() -> Value {
                         if (roles.atDestination)
                           return l.extent(roles.atDestination.value, 0);
                         if (roles.atSource)
                           return edges.source.bound;
                         return IndexBoundOp::create(l, dst,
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
static Value buildMessages(Lowering &l, MessageKind kind,
                           ArrayRef<NamedTensor> sides) {
  int64_t rank =
      std::max(sides[0].getType().getRank(), sides[1].getType().getRank());
  SmallVector<Value> extents = {l.extent(sides[0].value, 0)};
  SmallVector<Access, 2> accesses(2, Access(Domain::Uniform, 0));
  Value one = l.index(1);

  for (int axis : llvm::seq<int>(1, static_cast<int>(rank))) {
    SmallVector<Value, 2> own(2, one);
    SmallVector<std::string, 2> names(2);
    for (auto [index, side] : llvm::enumerate(sides)) {
      int64_t ownAxis = axis - (rank - side.getType().getRank());
      if (ownAxis < 1)
        continue;
      own[index] = l.extent(side.value, ownAxis);
      names[index] = ("axis " + Twine(ownAxis) + " of " + side.name).str();
      accesses[index].axes.push_back(isOneInteger(own[index]) ? kUnit : axis);
    }
    if (isOneInteger(own[0]) || isOneInteger(own[1]) ||
        isSameExtent(own[0], own[1])) {
      extents.push_back(own[isOneInteger(own[0]) ? 1 : 0]);
      continue;
    }

    Value leftIsOne = l.isEqual(own[0], one);
    Value eitherIsOne =
        l.createOrFold<OrIOp>(leftIsOne, l.isEqual(own[1], one));
    l.require(l.createOrFold<OrIOp>(eitherIsOne, l.isEqual(own[0], own[1])),
              "cannot broadcast " + names[0] + ", of extent {0}, against " +
                  names[1] +
                  ", of extent {1}: they must be equal, or one of them 1",
              own);
    extents.push_back(
        getConstantIntValue(own[1])
            ? own[1]
            : l.createOrFold<SelectOp>(leftIsOne, own[1], own[0]));
    for (auto [access, extent] : llvm::zip_equal(accesses, own))
      access.stretch[axis] = !getConstantIntValue(extent);
  }

  Draft draft(l.getLoc(), extents);
  Value left = draft.read(sides[0].value, accesses[0]);
  Value right = draft.read(sides[1].value, accesses[1]);
  return draft.yield(l, combine(draft.b, kind, left, right));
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

static Value buildDegrees(Lowering &l, const Edges &edges) {
  Draft draft(l.getLoc(), /*extents=*/{}, edges);
  return draft.yield(l, DegreeOp::create(draft.b), Domain::Destination);
}

/// Reduces messages to each destination's value, which is 0 without edges.
static Value buildRows(Lowering &l, const MessagePassing &roles,
                       const Edges &edges, Value messages) {
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(messages));
  if (roles.reduce == ReduceKind::Mean && !isFloat)
    messages = buildConvert(l, messages, l.getI64Type());
  Value rows =
      buildReduce(l, edges, messages, getReducer(*roles.reduce, isFloat),
                  roles.ties == TieRule::All ? Ties::All : Ties::Split);
  if (roles.reduce == ReduceKind::Sum)
    return rows;

  Draft draft(l.getLoc(), buildShape(l, rows));
  ImplicitLocOpBuilder &b = draft.b;
  Value row = draft.read(rows);
  Value degree = draft.read(buildDegrees(l, edges), {Domain::Uniform, 0});
  if (roles.reduce == ReduceKind::Mean) {
    degree = MaxSIOp::create(b, degree, createScalar(b, degree.getType(), 1));
    return draft.yield(l,
                       buildBinary<DivFOp, DivSIOp>(
                           b, row, convertElement(b, degree, row.getType())));
  }
  Value isEmpty = CmpIOp::create(b, CmpIPredicate::eq, degree,
                                 createScalar(b, degree.getType(), 0));
  return draft.yield(
      l, SelectOp::create(b, isEmpty, createScalar(b, row.getType(), 0), row));
}

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

static void lower(Lowering &l, MessagePassingOpInterface op) {
  MessagePassing roles = op.describe();
  Edges edges = buildEdges(l, roles);
  Type type = getElementTypeOrSelf(op->getResult(0));

  SmallVector<NamedTensor, 2> sides = roles.getInputs();
  if (roles.atSource)
    sides.front().value =
        buildGather(l, edges, roles.atSource.value, Domain::Source);
  if (roles.atDestination)
    sides.back().value =
        buildGather(l, edges, roles.atDestination.value, Domain::Destination);
  if (roles.message || roles.reduce)
    for (NamedTensor &side : sides)
      side.value = convertOperand(l, side.value, type);

  Value out = roles.message ? buildMessages(l, *roles.message, sides)
                            : sides.front().value;
  if (roles.reduce)
    out = buildRows(l, roles, edges, out);
  SmallVector<Value, 2> results = {buildConvert(l, out, type)};

  if (op->getNumResults() > 1) {
    Value count = edges.buildCount(l), limit = l.index(INT32_MAX);
    l.require(l.compare(CmpIPredicate::sle, count, limit),
              "has {0} edges, but dst_count can count at most {1}",
              {count, limit});
    results.push_back(buildConvert(l, buildDegrees(l, edges), l.getI32Type()));
  }
  l.replaceOp(results);
}

static void lower(Lowering &l, EdgeSoftmaxOp op) {
  Edges edges = buildEdges(l, {.onEdge = {op.getLogits(), "logits"},
                               .dst = {op.getDst(), "dst"},
                               .outSize = op.getOutSize()});
  auto toEdges = [&](Value rows) {
    return buildGather(l, edges, rows, Domain::Destination);
  };
  Type type = op.getType().getElementType();
  Value logits = convertOperand(l, op.getLogits(), type);

  // The maximum only guards against overflow, so its gradient cancels.
  Value maxima =
      buildReduce(l, edges, logits, AtomicRMWKind::maximumf, Ties::None);
  Value numerators = buildMap(
      l, {logits, toEdges(maxima)}, [](ImplicitLocOpBuilder &b, ValueRange in) {
        return math::ExpOp::create(b, SubFOp::create(b, in[0], in[1]));
      });
  Value scales = buildMap(
      l, buildReduce(l, edges, numerators, AtomicRMWKind::addf),
      [](ImplicitLocOpBuilder &b, ValueRange in) {
        return DivFOp::create(b, createScalar(b, in[0].getType(), 1), in[0]);
      });
  // The scale is at most 1, so a later sum may take it out of its terms.
  Value weights =
      buildMap(l, {numerators, toEdges(scales)},
               [](ImplicitLocOpBuilder &b, ValueRange in) {
                 return MulFOp::create(b, in[0], in[1], FastMathFlags::reassoc);
               });
  l.replaceOp(buildConvert(l, weights, type));
}

bool ew::lowerGraphOp(Lowering &lowering, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<MessagePassingOpInterface, EdgeSoftmaxOp>([&](auto op) {
        lower(lowering, op);
        return true;
      })
      .Default(false);
}
