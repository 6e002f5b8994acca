//===- BufferizableOpInterfaceImpl.cpp - Parallel work on buffers ---------===//

#include "edgewise/Dialect/EW/Bufferization.h"
#include "edgewise/Dialect/EWRT/EWRT.h"

using namespace mlir;

void ewrt::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EWRTDialect *) {
    ParallelDoOp::attachInterface<ew::SameOpModel<ParallelDoOp>>(*context);
  });
}
