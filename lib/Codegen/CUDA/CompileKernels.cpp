//===- CompileKernels.cpp - From NVVM to the text that a driver takes -----===//
//
// 1. Each `gpu.module` is translated to LLVM IR, and linked with the functions
//    of libdevice that it calls.
// 2. LLVM inlines those, optimises, and writes PTX for the oldest GPU that is
//    supported. The driver compiles that for the GPU at hand.
//
//   gpu.module @kernels { llvm.func @kernel(...) }
//
// becomes
//
//   ewrt.gpu_code @kernels "... .entry kernel(...) ..."
//
//===----------------------------------------------------------------------===//

#include "Libdevice.h"
#include "edgewise/Codegen/CUDA/PTX.h"

#include "edgewise/Codegen/Backend.h"
#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"
#include "edgewise/Runtime/ABI.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::ew {
#define GEN_PASS_DEF_COMPILEKERNELSPASS
#include "edgewise/Codegen/Passes.h.inc"
} // namespace mlir::ew

using namespace mlir;

void ew::registerPTXTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

static std::unique_ptr<llvm::TargetMachine> createMachine() {
  llvm::Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target *target = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string unused;
    return llvm::TargetRegistry::lookupTarget(triple, unused);
  }();
  // By the default options, only a `vector.fma` is fused. Other products and
  // sums name their rounding, which keeps a driver from fusing them.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, "sm_" + std::to_string(kEwrtMinCapability), "+ptx70",
      llvm::TargetOptions(), std::nullopt));
}

static llvm::Expected<SmallString<0>> compile(llvm::Module &module) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  if (llvm::Error error = ew::cuda::linkLibdevice(module))
    return error;

  // A call would give its kernel a stack.
  for (llvm::Function &function : module) {
    if (function.isDeclaration() ||
        function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.removeFnAttr(llvm::Attribute::NoInline);
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  if (llvm::Error error = ew::optimize(module, *machine, "default<O2>"))
    return error;
  return ew::generateCode(module, *machine,
                          llvm::CodeGenFileType::AssemblyFile);
}

FailureOr<std::string> ew::compileToPTX(Operation *kernels) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(kernels, context);
  if (!module)
    return failure();
  llvm::Expected<SmallString<0>> text = compile(*module);
  if (!text)
    return emitError(kernels->getLoc(), llvm::toString(text.takeError()));
  return std::string(*text);
}

namespace {
struct CompileKernelsPass
    : ew::impl::CompileKernelsPassBase<CompileKernelsPass> {
  void runOnOperation() override {
    for (auto kernels : llvm::make_early_inc_range(
             getOperation().getOps<gpu::GPUModuleOp>())) {
      FailureOr<std::string> text = ew::compileToPTX(kernels);
      if (failed(text))
        return signalPassFailure();
      IRRewriter(kernels).replaceOpWithNewOp<ewrt::GpuCodeOp>(
          kernels, kernels.getName(), *text);
    }
  }
};
} // namespace
