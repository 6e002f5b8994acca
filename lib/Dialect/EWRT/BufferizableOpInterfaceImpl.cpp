//===- BufferizableOpInterfaceImpl.cpp - Parallel work on buffers ---------===//

#include "edgewise/Dialect/EW/Bufferization.h"
#include "edgewise/Dialect/EWRT/EWRT.h"

using namespace mlir;

void ewrt::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EWRTDialect *) {
    CollectiveOp::attachInterface<ew::SameOpModel<CollectiveOp>>(*context);
    HaloOp::attachInterface<ew::SameOpModel<HaloOp>>(*context);
    HaloListOp::attachInterface<ew::FillerModel<HaloListOp>>(*context);
    HaloMoveOp::attachInterface<ew::FillerModel<HaloMoveOp>>(*context);
    ParallelDoOp::attachInterface<ew::SameOpModel<ParallelDoOp>>(*context);
  });
}
