//===- ArrayFuzzer.cpp - Any bytes as an .npy, an .npz or a literal -------===//
//
// A reader may only return an array, or throw `Error`. The last byte chooses
// the argument's type and rank, which rows are read, and a graph's column.
//
//===----------------------------------------------------------------------===//

#include "MemoryFile.h"

#include "IO/Literal.h"
#include "edgewise/IO/Input.h"

using namespace edgewise;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) try {
  if (size == 0)
    return 0;
  uint8_t choice = data[--size];
  EwParameter parameter = {static_cast<EwDType>(choice % 10),
                           choice / 10 % 3,
                           {EW_DYNAMIC, EW_DYNAMIC}};
  if (std::string_view text(reinterpret_cast<const char *>(data), size);
      io::isLiteral(text)) {
    io::parseLiteral(text, parameter);
    return 0;
  }

  constexpr int64_t kListed[] = {0, 2, 3, 1000};
  io::Rows rows[] = {{}, io::Rows::between(1, 3), io::Rows::listed(kListed)};
  constexpr const char *kKeys[] = {"", ":src", ":weight"};
  std::string path = writeMemoryFile(data, size) + kKeys[choice / 90];
  io::InputReader reader;
  io::Input input = reader.read(path, parameter, rows[choice / 30 % 3]);
  if (reader.readShape(path, parameter).size() != input.array.getShape().size())
    std::abort();
  if (parameter.rank == 1)
    reader.scanIndices(path, parameter, [](int64_t) {});
  return 0;
} catch (const Error &) {
  return 0;
}
