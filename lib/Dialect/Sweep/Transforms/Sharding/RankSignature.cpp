//===- RankSignature.cpp - A rank's part of a function's arguments --------===//

#include "RankSignature.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/Utils/Shapes.h"
#include "edgewise/Runtime/Runtime.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::ew;
using namespace mlir::sweep;

RankSignature::RankSignature(func::FuncOp function,
                             const ShardingAnalysis &analysis)
    : function(function), analysis(analysis),
      declared(getDeclaredType(function)) {
  for (Value result : function.front().back().getOperands())
    resultSplits.push_back(analysis.get(result));
  SmallVector<BlockArgument> arguments(function.getArguments());
  Builder builder(function);
  firstNode = addArgument(builder.getIndexType(), EW_WHOLE, EW_FIRST_NODE);
  endNode = addArgument(builder.getIndexType(), EW_WHOLE, EW_END_NODE);
  for (int32_t split :
       llvm::seq<int32_t>(EW_BY_EDGE, EW_BY_EDGE + analysis.getNumEdgeSets())) {
    edgeNumbers.push_back(addArgument(
        RankedTensorType::get(ShapedType::kDynamic, builder.getI64Type()),
        split, EW_EDGE_NUMBERS));
    // Which edges a rank has is as static as whatever decides it.
    if (llvm::any_of(arguments, [&](Value own) {
          return analysis.get(own) == split &&
                 isStaticArgument(
                     analysis.getOwner(split) ? analysis.getOwner(split) : own);
        }))
      function.setArgAttr(function.getNumArguments() - 1,
                          EWDialect::kStaticAttrName, builder.getUnitAttr());
  }
  for (BlockArgument argument : arguments)
    if (analysis.get(argument) != EW_WHOLE)
      splitArgument(argument);
}

Value RankSignature::addArgument(Type type, int32_t split, int32_t role) {
  Builder builder(function);
  std::ignore =
      function.insertArgument(function.getNumArguments(), type,
                              builder.getDictionaryAttr(builder.getNamedAttr(
                                  EWDialect::kShardAttrName,
                                  builder.getDenseI32ArrayAttr({split, role}))),
                              function.getLoc());
  return function.getArguments().back();
}

void RankSignature::splitArgument(BlockArgument argument) {
  int32_t split = analysis.get(argument);
  unsigned number = argument.getArgNumber();
  auto b = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(),
                                              argument.getOwner());
  Value owner = analysis.getOwner(split);
  function.setArgAttr(
      number, EWDialect::kShardAttrName,
      b.getDenseI32ArrayAttr({split, argument == owner ? EW_OWNER : EW_VALUE}));
  if (owner && !isStaticArgument(owner))
    function.removeArgAttr(number, b.getStringAttr(EWDialect::kStaticAttrName));

  Value whole = addArgument(b.getIndexType(), EW_WHOLE, EW_WHOLE_ROWS);
  if (DenseI64ArrayAttr example = getExample(argument))
    setExample(whole, example[0]);
  for (Operation *user : llvm::to_vector(argument.getUsers()))
    if (auto dim = dyn_cast<tensor::DimOp>(user);
        dim && dim.getConstantIndex() == 0)
      IRRewriter(dim).replaceOp(dim, whole);

  auto require = [&](Value given, Value expected, StringRef what) {
    ewrt::AssertOp::create(
        b, CmpIOp::create(b, CmpIPredicate::eq, given, expected),
        ("argument " + Twine(number) + " has {0} rows" + what + " {1}").str(),
        ValueRange{given, expected});
  };
  auto type = cast<ShapedType>(argument.getType());
  if (!type.isDynamicDim(0))
    require(whole, ConstantIndexOp::create(b, type.getDimSize(0)),
            ", but its type says");
  argument.setType(withAnyRows(type));
  require(tensor::DimOp::create(b, argument, 0), buildRows(b, split, whole),
          " on this rank, but its share is");
}

Value RankSignature::getEdgeNumbers(int32_t split) const {
  return split == EW_BY_NODE ? Value() : edgeNumbers[split - EW_BY_EDGE];
}

Value RankSignature::buildRows(ImplicitLocOpBuilder &b, int32_t split,
                               Value whole) const {
  if (split != EW_BY_NODE)
    return tensor::DimOp::create(b, getEdgeNumbers(split), 0);
  return ewrt::NodeCountOp::create(b, firstNode, endNode, whole);
}

Value RankSignature::buildNumbers(ImplicitLocOpBuilder &b, int32_t split,
                                  Value rows) const {
  if (split != EW_BY_NODE)
    return getEdgeNumbers(split);
  Value list = buildEmpty(b, rows, b.getI64Type());
  return ewrt::NodeListOp::create(b, list.getType(), firstNode, list)
      .getResult();
}

void RankSignature::finish(int64_t numRanks) {
  Builder builder(function);
  for (auto [number, split] : llvm::enumerate(resultSplits))
    if (split != EW_WHOLE)
      function.setResultAttr(number, EWDialect::kShardAttrName,
                             builder.getDenseI32ArrayAttr({split, EW_VALUE}));

  for (BlockArgument argument :
       function.getArguments().take_front(declared.getNumInputs())) {
    DenseI64ArrayAttr example = getExample(argument);
    int32_t split = analysis.get(argument);
    if (!example || split == EW_WHOLE)
      continue;
    SmallVector<int64_t> shape(example.asArrayRef());
    shape[0] = llvm::divideCeilSigned(shape[0], std::max<int64_t>(numRanks, 1));
    setExample(argument, shape);
    setExample(split == EW_BY_NODE ? endNode : getEdgeNumbers(split), shape[0]);
    setExample(firstNode, 0);
  }

  SmallVector<Type> inputs(function.front().getArgumentTypes());
  function.setType(builder.getFunctionType(
      inputs, function.front().back().getOperandTypes()));
  llvm::copy(declared.getInputs(), inputs.begin());
  if (function->hasAttr(EWDialect::kDeclaredAttrName))
    function->setAttr(
        EWDialect::kDeclaredAttrName,
        TypeAttr::get(declared.clone(inputs, declared.getResults())));
}
