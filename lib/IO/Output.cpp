//===- Output.cpp - Writing results, all or none --------------------------===//

#include "edgewise/IO/Output.h"

#include "Npy.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <list>
#include <unistd.h>

using namespace edgewise;
using namespace edgewise::io;
namespace fs = std::filesystem;

namespace {
/// A file that is written beside its path, and moved there by `commit`. A
/// device or a pipe cannot be replaced, and is written in place.
class OutputFile {
public:
  OutputFile(const std::string &path, size_t index) : path(path) {
    std::error_code ignored;
    fs::file_status status = fs::status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status))
      return;
    target = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    if (target.empty())
      fail("it is not a valid path");
    temporary =
        target.parent_path() / concat(".edgewise-", getpid(), "-", index);
  }
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile() {
    std::error_code ignored;
    fs::remove(temporary, ignored);
  }

  void checkDistinct(const OutputFile &other) const {
    if (!target.empty() && target == other.target)
      fail("it is named for two results");
  }

  void write(const Array &array) const {
    std::ofstream stream(temporary.empty() ? fs::path(path) : temporary,
                         std::ios::binary);
    if (stream) {
      writeNpy(stream, array);
      stream.close();
    }
    if (!stream)
      fail(std::strerror(errno));
  }

  void commit() const {
    std::error_code error;
    if (!temporary.empty())
      fs::rename(temporary, target, error);
    if (error)
      fail(error.message());
  }

private:
  [[noreturn]] void fail(const std::string &reason) const {
    throw Error(EW_INVALID_ARGUMENT, "cannot write '", path, "': ", reason);
  }

  std::string path;
  fs::path target;
  fs::path temporary;
};
} // namespace

void io::writeOutputs(std::span<const Array> arrays,
                      std::span<const std::string> paths) {
  std::list<OutputFile> files;
  for (size_t index = 0; index < arrays.size(); ++index) {
    const OutputFile &file = files.emplace_back(paths[index], index);
    for (const OutputFile &earlier : files)
      if (&earlier != &file)
        file.checkDistinct(earlier);
    file.write(arrays[index]);
  }
  for (const OutputFile &file : files)
    file.commit();
}
