//===- GPUKernel.cpp - A function that each thread of a grid runs ---------===//

#include "GPUKernel.h"

#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::ew::codegen;
using namespace mlir::ew::cuda;
using namespace mlir::sweep;

constexpr gpu::Dimension kX = gpu::Dimension::x;

GPUKernel::GPUKernel(const FeatureSpace &space, const ThreadMap &map,
                     gpu::GPUModuleOp module, const Twine &name)
    : Kernel(space), map(map) {
  b.setInsertionPointToEnd(module.getBody());
  function = gpu::GPUFuncOp::create(b, name.str(), b.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  b.setInsertionPointToStart(&function.front());
  b.setInsertionPoint(gpu::ReturnOp::create(b));

  bindCaptures(llvm::map_to_vector(getCaptures(op), [&](Value capture) {
    return addParameter(getTypeInKernel(capture));
  }));
  for (BufferView &array : arrays)
    array.alignment = kEwrtDeviceAlignment;
  reports = takeSpan(64);

  Value lane = b.rem(gpu::ThreadIdOp::create(b, kX), kEwrtWarpSize);
  member = b.rem(lane, getGroupSize());
  firstLane = b.sub(lane, member);
  laneMask = b.createOrFold<arith::IndexCastOp>(
      b.getI32Type(),
      b.createOrFold<arith::ShLIOp>(b.index((int64_t{1} << getGroupSize()) - 1),
                                    firstLane));
}

Value GPUKernel::addParameter(Type type) {
  Value parameter = function.front().addArgument(type, b.getLoc());
  function.setFunctionType(
      b.getFunctionType(function.front().getArgumentTypes(), {}));
  return parameter;
}

void GPUKernel::setMinBlocks(int32_t count) {
  function->setDiscardableAttr(NVVM::NVVMDialect::getMaxntidAttrName(),
                               b.getDenseI32ArrayAttr({kEwrtMaxBlockSize}));
  function->setDiscardableAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                               b.getI32IntegerAttr(count));
}

void GPUKernel::forEachTile(Value numItems,
                            function_ref<void(Value, const Tile &)> buildBody) {
  Value blockSize = gpu::BlockDimOp::create(b, kX);
  Value thread = b.add(b.mul(gpu::BlockIdOp::create(b, kX), blockSize),
                       gpu::ThreadIdOp::create(b, kX));
  Value numThreads = b.mul(gpu::GridDimOp::create(b, kX), blockSize);

  SmallVector<Value> counts = map.countTiles(b, extents);
  Value lastTile = b.add(b.product(counts), -1);
  Value numGroups = map.countGroups(b, extents);
  if (isZeroInteger(numGroups))
    return;
  b.loop(b.div(thread, getGroupSize()), b.mul(numItems, numGroups),
         b.div(numThreads, getGroupSize()), [&](Value group) {
           Value within =
               isOneInteger(numItems) ? group : b.rem(group, numGroups);
           Value number = b.div(b.add(b.mul(within, getGroupSize()), member),
                                map.getNumReplicas());
           Tile tile = getFirstTile();
           for (auto [axis, coordinate] : llvm::enumerate(
                    b.delinearize(b.min(number, lastTile), counts))) {
             int64_t size = axis + 1 == counts.size() ? map.getVectorSize() : 1;
             tile.place(axis, map.getOrigin(b, axis, coordinate), size);
           }
           buildBody(b.div(group, numGroups), tile);
         });
}

void GPUKernel::buildReport(GuardOp guard, Value edge) {
  auto guards = op.getBody()->getOps<GuardOp>();
  Value word =
      b.index(std::distance(guards.begin(), llvm::find(guards, guard)));
  memref::AtomicRMWOp::create(
      b, arith::AtomicRMWKind::minu,
      b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.add(edge, 1)),
      reports, word);
}
