//===- TextLimits.cpp - What MLIR's parser must not be given --------------===//

#include "TextLimits.h"

#include "edgewise/Runtime/Runtime.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

constexpr int64_t kMaxNesting = 200;
constexpr int64_t kMaxAffineTokens = 1000;
/// Leaves the exact limit of a rank to the verifier, which knows the type.
constexpr size_t kMaxShapeLength = size_t{4} * EW_MAX_RANK;
constexpr size_t kMaxAliasBytes = size_t{1} << 28;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.?").contains(c);
}

/// Returns the comment, string, word or punctuation that `text` starts with.
static StringRef takeToken(StringRef text) {
  if (text.starts_with("//"))
    return text.take_front(text.find_first_of("\r\n"));
  if (text.starts_with("->"))
    return text.take_front(2);
  size_t length = 1;
  if (text.starts_with('"')) {
    for (; length < text.size() && text[length] != '"'; ++length)
      length += text[length] == '\\';
    return text.take_front(length + 1);
  }
  if (isWordCharacter(text[0]) || StringRef("#!%@").contains(text[0]))
    length += text.drop_front().take_while(isWordCharacter).size();
  return text.take_front(length);
}

/// Outside brackets, the words and strings of one attribute or type always have
/// punctuation between them.
static bool startsOp(StringRef previous, StringRef token) {
  return (isWordCharacter(token[0]) || token[0] == '"' || token[0] == '%') &&
         !previous.empty() &&
         (isWordCharacter(previous.back()) ||
          StringRef("\")]}").contains(previous.back()) || previous == ">");
}

static bool startsResources(StringRef token, StringRef rest) {
  return token == "{" && rest.starts_with("-#");
}

namespace {
class Measurer {
public:
  /// Returns the limit that `token` passes, if any. `rest` follows it.
  std::optional<std::string> add(StringRef token, StringRef rest);

private:
  /// What an alias stands for, with the aliases in it written out.
  struct Size {
    int64_t depth = 0;
    size_t bytes = 0;
  };

  void trackBrackets(StringRef token, StringRef rest);

  StringRef previous;
  int64_t depth = 0;
  llvm::StringMap<Size> aliases;
  /// The alias whose definition this is, if any.
  Size *defined = nullptr;
  /// The depth at which the current affine map or set began.
  std::optional<int64_t> affineDepth;
  int64_t numAffineTokens = 0;
};
} // namespace

void Measurer::trackBrackets(StringRef token, StringRef rest) {
  if (token == "affine_map" || token == "affine_set") {
    affineDepth = depth;
    numAffineTokens = 0;
  }
  // An affine set has comparisons.
  if (token.size() != 1 ||
      (affineDepth && rest.starts_with('=') && (token == "<" || token == ">")))
    return;
  if (StringRef("([{<").contains(token))
    ++depth;
  else if (StringRef(")]}>").contains(token) && depth > 0 &&
           --depth == affineDepth)
    affineDepth.reset();
}

std::optional<std::string> Measurer::add(StringRef token, StringRef rest) {
  if (llvm::isSpace(token[0]) || token.starts_with("//"))
    return std::nullopt;
  trackBrackets(token, rest);
  if (affineDepth && ++numAffineTokens > kMaxAffineTokens)
    return llvm::formatv("an affine map is longer than the limit of {0} tokens",
                         kMaxAffineTokens);
  if ((llvm::isDigit(token[0]) || token[0] == '?' || token[0] == 'x') &&
      token.count('x') > kMaxShapeLength)
    return llvm::formatv("a shape has more axes than the limit of {0}",
                         int{EW_MAX_RANK});

  Size size = {0, token.size()};
  if (token[0] == '#' || token[0] == '!') {
    if (depth == 0 && rest.ltrim().starts_with('='))
      defined = &aliases[token];
    else
      size = aliases.lookup(token);
  } else if ((depth == 0 && startsOp(previous, token)) ||
             startsResources(token, rest)) {
    defined = nullptr;
  }
  previous = token;
  if (depth + size.depth > kMaxNesting)
    return llvm::formatv("brackets are nested more than {0} deep", kMaxNesting);
  if (!defined)
    return std::nullopt;
  defined->depth = std::max(defined->depth, depth + size.depth);
  defined->bytes += size.bytes;
  if (defined->bytes > kMaxAliasBytes)
    return llvm::formatv("an alias stands for more than the limit of {0} bytes",
                         kMaxAliasBytes);
  return std::nullopt;
}

llvm::Error ew::checkTextLimits(llvm::MemoryBufferRef buffer) {
  StringRef text = buffer.getBuffer();
  Measurer measurer;
  for (size_t at = 0; at < text.size();) {
    StringRef before = text.take_front(at),
              token = takeToken(text.drop_front(at));
    at += token.size();
    if (std::optional<std::string> excess =
            measurer.add(token, text.drop_front(at)))
      return llvm::createStringError(
          llvm::formatv("{0}:{1}:{2}: error: {3}", buffer.getBufferIdentifier(),
                        before.count('\n') + 1,
                        before.size() - before.rfind('\n'), *excess)
              .str());
  }
  return llvm::Error::success();
}
