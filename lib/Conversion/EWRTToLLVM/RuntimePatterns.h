//===- RuntimePatterns.h - Ops that become calls of the runtime -*- C++ -*-===//

#ifndef EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMEPATTERNS_H
#define EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMEPATTERNS_H

#include "RuntimeCallBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::ew {

/// Adds the patterns for `ewrt`, and for allocating and copying memrefs.
void populateRuntimePatterns(RewritePatternSet &patterns,
                             const LLVMTypeConverter &converter,
                             RuntimeSymbols &symbols);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMEPATTERNS_H
