//===- Backend.cpp - From LLVM IR to machine code -------------------------===//

#include "edgewise/Codegen/Backend.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

Error mlir::ew::optimize(Module &module, TargetMachine &machine,
                         StringRef pipeline) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (Function &function : module)
    function.setDoesNotThrow();

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  llvm::ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);

  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline))
    return error;
  passes.run(module, modules);
  return Error::success();
}

Expected<SmallString<0>> mlir::ew::generateCode(Module &module,
                                                TargetMachine &machine,
                                                CodeGenFileType type) {
  SmallString<0> code;
  {
    raw_svector_ostream stream(code);
    legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
      return createStringError("the target cannot generate code");
    passes.run(module);
  }
  return code;
}
