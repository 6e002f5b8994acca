//===- Subprocess.cpp - Running a tool on bytes ---------------------------===//

#include "Subprocess.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace mlir;

llvm::Error ew::writeFile(StringRef path, StringRef bytes) {
  return writeToOutput(path, [&](raw_ostream &stream) {
    stream << bytes;
    return llvm::Error::success();
  });
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
ew::runTool(StringRef tool, ArrayRef<StringRef> inputs,
            ArrayRef<StringRef> flags) {
  SmallString<0> folder;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("edgewise", folder))
    return llvm::createStringError("cannot make a temporary folder: " +
                                   code.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });

  SmallVector<std::string> paths;
  for (auto [index, input] : enumerate(inputs))
    if (llvm::Error error = writeFile(
            paths.emplace_back((folder + "/input" + Twine(index)).str()),
            input))
      return error;
  std::string output = (folder + "/output").str(),
              log = (folder + "/log").str();
  SmallVector<StringRef> arguments = {tool};
  append_range(arguments, paths);
  arguments.append({"-o", output});
  append_range(arguments, flags);

  std::string problem;
  int status = llvm::sys::ExecuteAndWait(
      tool, arguments, std::nullopt, {"", log, log},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  if (status < 0)
    return llvm::createStringError(problem);
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> result =
      errorOrToExpected(
          llvm::MemoryBuffer::getFile(status == 0 ? output : log));
  if (result && status != 0)
    return llvm::createStringError((*result)->getBuffer().rtrim());
  return result;
}
