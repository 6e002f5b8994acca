//===- CacheEntry.cpp - A compiled function as bytes ----------------------===//

#include "CacheEntry.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace mlir;
using mlir::ew::CompiledFunction;

namespace {
/// Follows the checksum. The parameters, the name and the object follow it.
struct Header {
  uint64_t numArguments;
  uint64_t numResults;
  uint64_t nameLength;
};
} // namespace

/// Returns the linker's hash of this library.
static std::string getBuildID() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void *>(&getBuildID), &library);
  auto file = expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(library.dli_fname));
  return file ? llvm::toHex(llvm::object::getBuildID(file->getBinary())) : "";
}

const std::string &ew::getImageKey() {
  static const std::string key = [] {
    SmallVector<std::string> features;
    for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
      if (isPresent)
        features.push_back(name.str());
    sort(features);
    return llvm::join_items(' ', getBuildID(), llvm::sys::getHostCPUName(),
                            llvm::join(features, ","));
  }();
  return key;
}

static uint64_t getChecksum(StringRef contents) {
  return xxh3_64bits(contents) ^ llvm::xxh3_64bits(ew::getImageKey());
}

template <typename T>
static StringRef asBytes(const T *items, size_t count = 1) {
  return {reinterpret_cast<const char *>(items), count * sizeof(T)};
}

template <typename T>
static std::vector<T> take(StringRef &bytes, size_t count) {
  std::vector<T> items(count);
  std::copy_n(bytes.data(), count * sizeof(T),
              reinterpret_cast<char *>(items.data()));
  bytes = bytes.drop_front(count * sizeof(T));
  return items;
}

std::string ew::writeImage(const CompiledFunction &function) {
  const EwSignature &signature = function.signature->get();
  StringRef name = signature.name;
  Header header = {signature.numArguments, signature.numResults, name.size()};
  std::string contents =
      llvm::join_items("", asBytes(&header),
                       asBytes(signature.arguments, signature.numArguments),
                       asBytes(signature.results, signature.numResults), name,
                       StringRef(function.object));
  uint64_t checksum = getChecksum(contents);
  return asBytes(&checksum).str() + contents;
}

llvm::Expected<CompiledFunction> ew::readImage(StringRef image) {
  if (image.size() < sizeof(uint64_t) + sizeof(Header) ||
      llvm::support::endian::read64le(image.data()) !=
          getChecksum(image.drop_front(sizeof(uint64_t))))
    return llvm::createStringError(
        "the image is damaged, or is from another build or another CPU");
  image = image.drop_front(sizeof(uint64_t));
  Header header = take<Header>(image, 1).front();
  auto arguments = take<EwParameter>(image, header.numArguments);
  auto results = take<EwParameter>(image, header.numResults);
  return CompiledFunction{
      std::make_unique<Signature>(image.take_front(header.nameLength),
                                  std::move(arguments), std::move(results)),
      image.drop_front(header.nameLength)};
}
