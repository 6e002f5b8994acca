//===- BufferizableOpInterfaceImpl.cpp - Parallel work on buffers ---------===//

#include "edgewise/Dialect/EW/Utils/Bufferization.h"
#include "edgewise/Dialect/EWRT/IR/EWRT.h"

using namespace mlir;

void ewrt::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EWRTDialect *) {
    CollectiveOp::attachInterface<ew::SameOpModel<CollectiveOp>>(*context);
    HaloOp::attachInterface<ew::SameOpModel<HaloOp>>(*context);
    HaloListOp::attachInterface<ew::FillerModel<HaloListOp>>(*context);
    HaloMoveOp::attachInterface<ew::FillerModel<HaloMoveOp>>(*context);
    NodeListOp::attachInterface<ew::FillerModel<NodeListOp>>(*context);
    ParallelDoOp::attachInterface<ew::SameOpModel<ParallelDoOp>>(*context);
  });
}
