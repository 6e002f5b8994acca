//===- Subprocess.cpp - Running a tool on bytes ---------------------------===//

#include "Subprocess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

Error mlir::ew::writeFile(StringRef path, StringRef bytes) {
  return writeToOutput(path, [&](raw_ostream &stream) {
    stream << bytes;
    return Error::success();
  });
}

Expected<std::unique_ptr<MemoryBuffer>>
mlir::ew::runTool(StringRef tool, ArrayRef<StringRef> inputs,
                  ArrayRef<StringRef> flags) {
  SmallString<0> folder;
  if (std::error_code code = sys::fs::createUniqueDirectory("edgewise", folder))
    return createStringError("cannot make a temporary folder: " +
                             code.message());
  scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(folder); });

  SmallVector<std::string> paths;
  for (auto [index, input] : enumerate(inputs))
    if (Error error = writeFile(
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
  int status =
      sys::ExecuteAndWait(tool, arguments, std::nullopt, {"", log, log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  if (status < 0)
    return createStringError(problem);
  Expected<std::unique_ptr<MemoryBuffer>> result =
      errorOrToExpected(MemoryBuffer::getFile(status == 0 ? output : log));
  if (result && status != 0)
    return createStringError((*result)->getBuffer().rtrim());
  return result;
}
