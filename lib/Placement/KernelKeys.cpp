//===- KernelKeys.cpp - What each op can run as ---------------------------===//

#include "edgewise/Placement/KernelKeys.h"

#include "edgewise/Dialect/EW/IR/EW.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Dialect/Sweep/IR/Sweep.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ew;

StringRef ew::getName(Library library) {
  static constexpr StringLiteral kNames[] = {"", "generated", "runtime",
                                             "cuBLAS", "MPI"};
  return kNames[llvm::to_underlying(library)];
}

template <typename... Ops>
static bool is(Operation *op) {
  return isa<Ops...>(op);
}

static bool touchesNoTensor(Operation *op) {
  return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

/// A `tensor.extract` there is part of the op around it.
static bool isInStructuredOp(Operation *op) {
  return isa_and_nonnull<linalg::LinalgOp>(op->getParentOp());
}

static bool isTableOfValues(Operation *op) {
  auto constant = dyn_cast<arith::ConstantOp>(op);
  return constant && !isa<SplatElementsAttr>(constant.getValue());
}

/// The first row that matches an op is its own.
static constexpr KernelTraits kTable[] = {
    {is<MessagePassingOpInterface, EdgeSoftmaxOp, DropoutOp>, Site::Anywhere,
     Library::Generated, /*hasOneLayout=*/true, /*computesInResultType=*/true},
    {is<CastOp, RelayoutOp>, Site::Anywhere, Library::Generated,
     /*hasOneLayout=*/false},
    {is<sweep::MatmulOp>, Site::Anywhere, Library::CuBLAS},
    {is<sweep::CheckOp, sweep::IndexBoundOp, tensor::ConcatOp,
        tensor::ExtractSliceOp, tensor::InsertSliceOp>,
     Site::Anywhere, Library::Runtime},
    {is<sweep::GraphOp, sweep::IotaOp, tensor::EmptyOp>, Site::Anywhere,
     Library::None},
    {is<sweep::ReshapeOp, tensor::CastOp, tensor::CollapseShapeOp,
        tensor::ExpandShapeOp, tensor::ReshapeOp>,
     Site::WithOperand, Library::None},
    {is<ConvertOp, TransferOp, ew::CallOp, func::CallOp, func::FuncOp,
        func::ReturnOp, GradientOp, ParallelDoOp, ew::YieldOp, scf::ConditionOp,
        scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp, sweep::TiledOp,
        sweep::TiledYieldOp>,
     Site::AsDeclared, Library::None},
    {is<sweep::PullbackOp, sweep::VariableOp, tensor::DimOp>, Site::Nowhere,
     Library::None},
    {touchesNoTensor, Site::Nowhere, Library::None},
    {isInStructuredOp, Site::Nowhere, Library::None},
    {is<AllgatherOp, ReduceScatterOp, ewrt::CollectiveOp, ewrt::HaloMoveOp>,
     Site::Host, Library::MPI},
    {is<ewrt::ParallelDoOp>, Site::Host, Library::Runtime},
    {is<bufferization::ToTensorOp, DevicePropertiesOp, ewrt::HaloListOp,
        ewrt::HaloOp, ewrt::NodeListOp, tensor::ExtractOp,
        tensor::FromElementsOp, tensor::InsertOp>,
     Site::Host, Library::None},
    {isTableOfValues, Site::Host, Library::None},
    // Sweeps, `linalg`, splats and elementwise ops.
    {[](Operation *) { return true; }, Site::Anywhere, Library::Generated},
};

const KernelTraits &ew::getTraits(Operation *op) {
  return *llvm::find_if(
      kTable, [&](const KernelTraits &row) { return row.matches(op); });
}

static std::optional<Place> findPlaceEncoding(TypeRange types) {
  for (Type type : types)
    if (std::optional<Place> place = getEncodedPlace(type))
      return place;
  return std::nullopt;
}

std::optional<Place> ew::getPinnedPlace(Operation *op) {
  if (std::optional<Place> place = findPlaceEncoding(op->getResultTypes()))
    return place;
  if (std::optional<Place> place = getAssignedPlace(op))
    return place;
  for (Value operand : op->getOperands())
    if (operand.getDefiningOp<TransformOpInterface>() &&
        getEncodedPlace(operand.getType()))
      return getEncodedPlace(operand.getType());
  auto function = op->getParentOfType<func::FuncOp>();
  if (!function || function.isPublic())
    return std::nullopt;
  std::optional<Place> place = findPlaceEncoding(function.getResultTypes());
  return place ? place : findPlaceEncoding(function.getArgumentTypes());
}

KernelKey ew::getKey(Operation *op) {
  const KernelTraits &traits = getTraits(op);
  KernelKey key = {nullptr, getLayoutOf(op), kHost, traits.library};
  if (op->getNumResults() && isa<TensorType>(op->getResultTypes().front()))
    key.elementType = getElementTypeOrSelf(op->getResult(0));
  if (traits.site == Site::Anywhere)
    key.place = getPinnedPlace(op).value_or(kHost);
  else if (traits.site == Site::WithOperand)
    key.place = findPlaceEncoding(op->getResultTypes())
                    .value_or(getPlace(op->getOperand(0).getType()));
  return key;
}

/// A structured op that permutes an operand names its axes in storage order.
static bool isReadAsStored(OpOperand &operand) {
  auto op = dyn_cast<linalg::LinalgOp>(operand.getOwner());
  if (!op)
    return !getTraits(operand.getOwner()).hasOneLayout;
  SmallVector<OpOperand *> operands(
      llvm::make_pointer_range(op.getDpsInitsMutable()));
  llvm::append_range(operands, op.getDpsInputOperands());
  auto *leader = llvm::find_if(operands, [](OpOperand *other) {
    return getLayout(other->get().getType());
  });
  return op.isDpsInit(&operand) || leader == operands.end() ||
         op.getMatchingIndexingMap(*leader) !=
             op.getMatchingIndexingMap(&operand);
}

Type ew::getRequiredType(OpOperand &operand, Type type, const KernelKey &key) {
  Operation *op = operand.getOwner();
  RankedTensorType required = atPlace(type, key.place);
  if (!isReadAsStored(operand))
    required = inLayout(required, key.layout);
  // Data comes before indices.
  auto messages = dyn_cast<MessagePassingOpInterface>(op);
  size_t numData = messages ? messages.describe().getInputs().size() : 1;
  if (getTraits(op).computesInResultType &&
      operand.getOperandNumber() < numData)
    return required.clone(key.elementType);
  return required;
}

bool ew::isMadeAnew(Value value) {
  SplatElementsAttr splat;
  return isa_and_nonnull<sweep::IotaOp, tensor::EmptyOp, tensor::SplatOp>(
             value.getDefiningOp()) ||
         matchPattern(value, m_Constant(&splat));
}
