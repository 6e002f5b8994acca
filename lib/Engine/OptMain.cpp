//===- OptMain.cpp - The main of edgewise-opt -----------------------------===//

#include "edgewise/Engine/Compiler.h"
#include "edgewise/Pipelines/Pipelines.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int ewOptMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::ew::registerDialects(registry);
  mlir::ew::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The Edgewise optimizer\n", registry));
}
