//===- Input.h - Arguments from the command line ----------------*- C++ -*-===//

#ifndef EDGEWISE_IO_INPUT_H
#define EDGEWISE_IO_INPUT_H

#include "edgewise/IO/Array.h"
#include "edgewise/IO/GraphFile.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace edgewise::io {

struct Input {
  Array array;
  /// If not empty, says that values were rounded, or what was guessed.
  std::string note = {};
};

/// Some of an array's rows. Those that it does not have are left out.
struct Rows {
  static Rows between(int64_t begin, int64_t end) { return {begin, end}; }
  /// `numbers` must ascend.
  static Rows listed(std::span<const int64_t> numbers) {
    return {0, INT64_MAX, numbers};
  }

  int64_t begin = 0;
  int64_t end = INT64_MAX;
  std::optional<std::span<const int64_t>> numbers = {};
};

struct ByteSource;

/// Reads `a.npy`, `a.npz:key`, a table such as `a.csv` or its `a.csv:column=x`,
/// a graph's column such as `a.mtx:src`, or a literal such as `[[1, 2], [3,
/// 4]]`. It keeps each text file and graph that it has read.
class InputReader {
public:
  /// Says that an input will be read. The two columns of a file that are read
  /// as indices are its ends, whose names are then numbered alike.
  void announce(const std::string &text, const EwParameter &parameter);

  /// Returns a value for `parameter`. A file of another type is converted if no
  /// value changes or if it holds wider floats. Throws `Error` on anything
  /// else.
  Input read(const std::string &text, const EwParameter &parameter,
             const Rows &rows = {});

  /// Returns the shape that `read` would find, without reading an array's
  /// elements. It may have any number of rows.
  std::vector<int64_t> readShape(const std::string &text,
                                 const EwParameter &parameter);

  /// Calls `body` on each element of a list of indices, without keeping them.
  void scanIndices(const std::string &text, const EwParameter &parameter,
                   const std::function<void(int64_t)> &body);

private:
  using Consumer = std::function<void(const ByteSource &)>;

  /// Calls `reader` on the `.npy` that an input is, or is turned into.
  void open(const std::string &text, const EwParameter &parameter,
            const Consumer &reader);
  void openGraph(const std::string &path, const std::string &key,
                 const EwParameter &parameter, const Consumer &reader);
  void openTable(const std::string &path,
                 const std::optional<std::string> &column,
                 const EwParameter &parameter, const Consumer &reader);

  struct File {
    /// The columns that are announced as indices.
    std::vector<std::string> indexColumns;
    /// Whether some input is announced, and whether its weights are.
    bool isAnnounced = false, needsWeight = false;
    std::optional<GraphFile> graph;
    std::map<std::optional<std::string>, MatrixFile> tables;
  };
  std::map<std::string, File> files;
  /// What has been guessed, and not said yet.
  std::string note;
};

} // namespace edgewise::io

#endif // EDGEWISE_IO_INPUT_H
