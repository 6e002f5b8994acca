//===- edgewise-kernels.cpp - Compiles the runtime's own kernels ----------===//
//
// A step of the build: `edgewise-kernels OUT.inc IN.mlir...` writes, as a C++
// string, the PTX of a `gpu.module` with the functions of all inputs. It links
// only the code generator, since the rest of the compiler needs the runtime.
//
//===----------------------------------------------------------------------===//

#include "edgewise/Codegen/CUDA/PTX.h"
#include "edgewise/Codegen/Passes.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

using namespace mlir;

int main(int argc, char **argv) {
  if (argc < 3) {
    llvm::errs() << "Usage: edgewise-kernels OUT.inc IN.mlir...\n";
    return EXIT_FAILURE;
  }
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect>();
  ew::registerPTXTranslations(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);

  context.loadDialect<gpu::GPUDialect>();
  OpBuilder builder(&context);
  OwningOpRef<gpu::GPUModuleOp> kernels =
      gpu::GPUModuleOp::create(builder, builder.getUnknownLoc(), "runtime");
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  for (const char *path : llvm::make_range(argv + 2, argv + argc))
    if (failed(parseSourceFile(path, kernels->getBody(), config)))
      return EXIT_FAILURE;

  auto pm = PassManager::on<gpu::GPUModuleOp>(&context);
  pm.addPass(ew::createExpandArithmeticPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(ew::createConvertKernelsToNVVMPass());
  if (failed(verify(*kernels)) || failed(pm.run(*kernels)))
    return EXIT_FAILURE;
  FailureOr<std::string> text = ew::compileToPTX(*kernels);
  if (failed(text))
    return EXIT_FAILURE;

  if (llvm::Error error =
          llvm::writeToOutput(argv[1], [&](raw_ostream &stream) {
            stream << "R\"ptx(\n" << *text << ")ptx\"\n";
            return llvm::Error::success();
          })) {
    llvm::errs() << llvm::toString(std::move(error)) << '\n';
    return EXIT_FAILURE;
  }
}
