//===- IOTest.cpp - Damaged input, for the sanitizers to watch ------------===//

#include "IO/Literal.h"
#include "IO/Npy.h"
#include "edgewise/IO/Output.h"
#include "gtest/gtest.h"

#include <random>

using namespace edgewise;
using namespace edgewise::io;

constexpr EwParameter kMatrix = {EW_F32, 2, {EW_DYNAMIC, EW_DYNAMIC}, false};
constexpr std::string_view kLiteral = "[[1.5, -2, 3], [4, 5, 6e2]]";

static Array parseNpy(const std::string &bytes) {
  std::istringstream stream(bytes);
  auto read = [&](std::span<char> buffer) -> size_t {
    return stream.read(buffer.data(), std::ssize(buffer)).gcount();
  };
  return readNpy({read, bytes.size()}, EW_F32).array;
}

/// Expects `parse` to return an array or throw an `Error`, and nothing worse,
/// for small changes to `text`.
template <typename Parse>
static void checkMutations(const std::string &text, Parse parse) {
  constexpr std::string_view kAlphabet = "[](),'-019 <>TFeif\xff";
  int numRefused = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    std::string changed = text;
    size_t at = random() % std::min<size_t>(text.size(), 80);
    size_t numErased = random() % 3, numInserted = random() % 3;
    changed.replace(at, numErased, numInserted,
                    kAlphabet[random() % kAlphabet.size()]);
    try {
      EXPECT_FALSE(format(parse(changed)).empty());
    } catch (const Error &) {
      ++numRefused;
    }
  }
  EXPECT_GT(numRefused, 0);
}

TEST(IO, DamagedNpyIsReadOrRefused) {
  std::ostringstream stream;
  writeNpy(stream, parseLiteral(kLiteral, kMatrix));
  EXPECT_EQ(format(parseNpy(stream.str())),
            "[[  1.5  -2.    3. ]\n [  4.    5.  600. ]]");
  checkMutations(stream.str(), parseNpy);
}

TEST(IO, DamagedLiteralsAreReadOrRefused) {
  checkMutations(std::string(kLiteral), [](const std::string &text) {
    return parseLiteral(text, kMatrix);
  });
}
