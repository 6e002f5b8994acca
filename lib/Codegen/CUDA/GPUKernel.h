//===- GPUKernel.h - A function that each thread of a grid runs -*- C++ -*-===//

#ifndef EDGEWISE_LIB_CODEGEN_CUDA_GPUKERNEL_H
#define EDGEWISE_LIB_CODEGEN_CUDA_GPUKERNEL_H

#include "Codegen/Common/Kernel.h"
#include "ThreadMap.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::ew::cuda {

using codegen::Tile;

/// Its parameters are its captures, a word for each guard of the sweep, and the
/// fields of its task.
class GPUKernel final : public codegen::Kernel {
public:
  /// Adds the function to `module`, and leaves the builder inside it.
  GPUKernel(const FeatureSpace &space, const ThreadMap &map,
            gpu::GPUModuleOp module, const Twine &name);

  gpu::GPUFuncOp getFunction() const { return function; }
  int64_t getGroupSize() const { return map.getGroupSize(); }
  ValueRange getExtents() const { return extents; }
  using Kernel::getFirstTile;

  /// Each adds the next field of the task, and returns it.
  Value takeIndex() { return addParameter(b.getIndexType()); }
  Value takeSpan(unsigned bits) {
    return addParameter(
        MemRefType::get(ShapedType::kDynamic, b.getIntegerType(bits)));
  }

  /// Builds a loop in which the grid visits each tile of `numItems` items.
  void forEachTile(Value numItems,
                   function_ref<void(Value item, const Tile &)> buildBody);

  /// Keeps registers for `count` blocks on a multiprocessor, and lets the
  /// assembler use all the others. It would rather serialise loads than do so.
  void setMinBlocks(int32_t count);

  void buildReport(sweep::GuardOp guard, Value edge) override;
  codegen::TileValue buildTreeFold(codegen::BodyEmitter &outer,
                                   sweep::FoldOp fold, unsigned axis) override;

  /// The two halves of that: what a thread does alone, and then with others.
  SmallVector<Value> beginTreeFold(codegen::BodyEmitter &outer,
                                   sweep::FoldOp fold, unsigned axis);
  codegen::TileValue finishTreeFold(sweep::FoldOp fold,
                                    SmallVector<Value> partials);

private:
  Value addParameter(Type type);
  /// Returns the value of the group's thread `source`. The whole group must get
  /// here together.
  Value shuffle(Value scalar, Value source);
  Value shuffleVector(Value vector, Value source);
  SmallVector<Value> buildPartialFold(codegen::BodyEmitter &outer,
                                      sweep::FoldOp fold, unsigned axis);

  const ThreadMap &map;
  gpu::GPUFuncOp function;
  Value reports;
  /// This thread's number in its group.
  Value member;
  /// The group's first lane, and all its lanes as a mask.
  Value firstLane;
  Value laneMask;
};

} // namespace mlir::ew::cuda

#endif // EDGEWISE_LIB_CODEGEN_CUDA_GPUKERNEL_H
