//===- Output.cpp - Writing results, all or none --------------------------===//

#include "edgewise/IO/Output.h"

#include "Npy.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <list>
#include <random>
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
    // Ranks on several hosts may share a folder, and their process ids.
    target = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    if (target.empty())
      fail("it is not a valid path");
    temporary =
        target.parent_path() /
        concat(".edgewise-", getpid(), "-", index, "-", std::random_device()());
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

  void write(const Output &output) const {
    std::ofstream stream(temporary.empty() ? fs::path(path) : temporary,
                         std::ios::binary);
    if (stream) {
      writeNpyHeader(stream, output.dtype, output.shape);
      output.produce(
          [&](const Array &rows) { writeNpyElements(stream, rows); });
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

Output Output::of(const Array &array) {
  return {array.getDType(),
          {array.getShape().begin(), array.getShape().end()},
          [&](const Sink &sink) { sink(array); }};
}

Array Output::collect() const {
  Array whole(dtype, shape);
  char *next = whole.getElements<char>().data();
  produce([&](const Array &rows) {
    next = std::ranges::copy(rows.getElements<char>(), next).out;
  });
  return whole;
}

void io::writeOutputs(std::span<const Output> outputs,
                      const std::function<void()> &beforeCommit) {
  std::list<OutputFile> files;
  for (const Output &output : outputs) {
    if (!output.path) {
      output.produce([](const Array &) {});
      continue;
    }
    const OutputFile &file = files.emplace_back(*output.path, files.size());
    for (const OutputFile &earlier : files)
      if (&earlier != &file)
        file.checkDistinct(earlier);
    file.write(output);
  }
  beforeCommit();
  for (const OutputFile &file : files)
    file.commit();
}
