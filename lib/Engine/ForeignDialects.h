//===- ForeignDialects.h - Errors at dialects that are not there -*- C++ -*-==//

#ifndef EDGEWISE_LIB_ENGINE_FOREIGNDIALECTS_H
#define EDGEWISE_LIB_ENGINE_FOREIGNDIALECTS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ew {

/// If `diagnostic` is the parser's error at an unknown dialect, rewrites it to
/// name the op or type, and the way out. The parser's own advice, to allow
/// unregistered dialects, is of no use to someone who wants to run a program.
void adviseOnForeignDialect(Diagnostic &diagnostic, llvm::SourceMgr &sources);

} // namespace mlir::ew

#endif // EDGEWISE_LIB_ENGINE_FOREIGNDIALECTS_H
