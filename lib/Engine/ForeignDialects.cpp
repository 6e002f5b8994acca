//===- ForeignDialects.cpp - Errors at dialects that are not there --------===//

#include "ForeignDialects.h"

#include "edgewise/Dialect/EW/Utils/Advice.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

/// If the parser has failed at an op or type of a dialect that is not there,
/// returns its name. The diagnostic itself need not have that.
static StringRef findForeignName(const Diagnostic &diagnostic,
                                 llvm::SourceMgr &sources) {
  std::string message = diagnostic.str();
  auto loc = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
  if (!loc || !(StringRef(message).contains("unregistered dialect") ||
                StringRef(message).contains("not found for custom op")))
    return {};
  SMLoc start = sources.FindLocForLineAndColumn(sources.getMainFileID(),
                                                loc.getLine(), 1);
  if (!start.isValid())
    return {};
  StringRef line = StringRef(start.getPointer()).split('\n').first;
  // The parser points either at the name or right behind it.
  static const llvm::Regex kName(R"(!?[a-z_0-9]+\.[A-Za-z_0-9.]+)");
  for (SmallVector<StringRef, 1> found; kName.match(line, &found);) {
    StringRef name = found.front();
    if (static_cast<size_t>(name.end() - start.getPointer()) + 2 >=
        loc.getColumn())
      return name;
    line = line.drop_front(name.end() - line.begin());
  }
  return {};
}

void ew::adviseOnForeignDialect(Diagnostic &diagnostic,
                                llvm::SourceMgr &sources) {
  StringRef name = findForeignName(diagnostic, sources);
  if (name.empty())
    return;
  diagnostic = Diagnostic(diagnostic.getLocation(), DiagnosticSeverity::Error);
  diagnostic << "Edgewise cannot compile '" << name << "'; " << getAdvice(name);
}
