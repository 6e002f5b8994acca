//===- KernelsToNVVM.cpp - Lowers a gpu.module to NVVM --------------------===//
//
// 1. Each memref parameter is split into its address and its dynamic extents,
//    which is how the runtime passes it.
// 2. Arithmetic that is an instruction is lowered first. Upstream would leave
//    some of it to libdevice, which gives other bits than a CPU.
// 3. Upstream's patterns lower the rest.
//
//   gpu.func @kernel(%x: memref<?x4xf32>) kernel { gpu.thread_id x }
//
// becomes
//
//   llvm.func @kernel(%x: !llvm.ptr {llvm.noalias}, %rows: i64) {
//     nvvm.read.ptx.sreg.tid.x
//   }
//
//===----------------------------------------------------------------------===//

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/Sweep/Utils/Scalars.h"
#include "edgewise/Runtime/ABI.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::ew {
#define GEN_PASS_DEF_CONVERTKERNELSTONVVMPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

/// CUDA allows a kernel 4 KiB of parameters.
constexpr unsigned kMaxParameters = 4096 / sizeof(int64_t);

/// Turns a memref parameter into one of rank 0, which is passed as a bare
/// pointer, followed by its dynamic extents.
static LogicalResult splitParameter(gpu::GPUFuncOp kernel,
                                    BlockArgument parameter) {
  auto type = cast<MemRefType>(parameter.getType());
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  unsigned number = parameter.getArgNumber(), next = number;
  SmallVector<OpFoldResult> sizes;
  for (int64_t extent : type.getShape()) {
    if (ShapedType::isStatic(extent))
      sizes.push_back(b.getIndexAttr(extent));
    else if (succeeded(kernel.insertArgument(++next, b.getIndexType(), {},
                                             b.getLoc())))
      sizes.push_back(kernel.getArgument(next));
    else
      return failure();
  }

  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  for (size_t axis = sizes.size(); axis-- > 1;) {
    Value product = b.createOrFold<arith::MulIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), strides[axis]),
        getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[axis]));
    strides[axis - 1] =
        ShapedType::isStaticShape(type.getShape().drop_front(axis))
            ? getAsOpFoldResult(product)
            : product;
  }
  parameter.setType(MemRefType::get({}, type.getElementType()));
  auto view = memref::ReinterpretCastOp::create(
      b, type, parameter, b.getIndexAttr(0), sizes, strides);
  parameter.replaceAllUsesExcept(view, view);
  kernel.setFunctionType(
      b.getFunctionType(TypeRange(kernel.front().getArguments().take_front(
                            kernel.getNumArguments())),
                        {}));

  // No kernel writes what it reads through another parameter.
  kernel.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                    b.getUnitAttr());
  kernel.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(),
                    b.getI64IntegerAttr(kEwrtDeviceAlignment));
  return success();
}

static LogicalResult splitParameters(gpu::GPUFuncOp kernel) {
  for (unsigned number : llvm::reverse(llvm::seq(kernel.getNumArguments())))
    if (isa<MemRefType>(kernel.getArgument(number).getType()) &&
        failed(splitParameter(kernel, kernel.getArgument(number))))
      return failure();
  if (kernel.getNumArguments() > kMaxParameters)
    return emitError(kernel.getLoc())
           << "this kernel takes " << kernel.getNumArguments()
           << " addresses, extents and scalars, but the limit on a GPU is "
           << kMaxParameters;
  return success();
}

/// Lowers the arithmetic that upstream would leave to libdevice although it is
/// an instruction, or, like `rsqrt`, has other bits there.
static LogicalResult lowerExactArithmetic(Operation *root,
                                          const LLVMTypeConverter &converter) {
  RewritePatternSet patterns(root->getContext());
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  ConversionTarget target(*root->getContext());
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addDynamicallyLegalDialect<arith::ArithDialect, math::MathDialect>(
      sweep::needsMathLibrary);
  return applyPartialConversion(root, target, std::move(patterns));
}

namespace {
struct ConvertKernelsToNVVMPass
    : ew::impl::ConvertKernelsToNVVMPassBase<ConvertKernelsToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      if (failed(splitParameters(kernel)))
        return signalPassFailure();

    LowerToLLVMOptions options(&getContext());
    LLVMTypeConverter plain(&getContext(), options);
    configureGpuToNVVMTypeConverter(plain);
    options.useBarePtrCallConv = true;
    LLVMTypeConverter bare(&getContext(), options);
    configureGpuToNVVMTypeConverter(bare);

    RewritePatternSet patterns(&getContext());
    cf::populateControlFlowToLLVMConversionPatterns(plain, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(plain, patterns);
    populateFuncToLLVMConversionPatterns(plain, patterns);
    populateGpuToNVVMConversionPatterns(bare, patterns);
    populateVectorToLLVMConversionPatterns(plain, patterns);
    ub::populateUBToLLVMConversionPatterns(plain, patterns);
    ConversionTarget target(getContext());
    target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp, UnrealizedConversionCastOp>();
    if (failed(lowerExactArithmetic(module, plain)) ||
        failed(applyFullConversion(module, target, std::move(patterns))))
      return signalPassFailure();

    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk(
        [&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
    reconcileUnrealizedCasts(casts);
  }
};
} // namespace
