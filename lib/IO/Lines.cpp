//===- Lines.cpp - The lines of a text file -------------------------------===//

#include "Lines.h"
#include "FileKinds.h"

#include <cstring>
#include <filesystem>

using namespace edgewise;
using namespace edgewise::io;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr unsigned kChunkBytes = 1 << 16;
constexpr size_t kMaxPeekedLines = 1000, kMaxPeekedBytes = 4 << 20;

static uint64_t getFileSize(const std::string &path) {
  std::error_code isUnknown;
  uint64_t size = std::filesystem::file_size(path, isUnknown);
  return isUnknown ? 0 : size;
}

Lines::Lines(const std::string &path, std::function<void()> poll)
    : file(nullptr, gzclose), poll(std::move(poll)),
      progress(getFileSize(path)) {
  file.reset(gzopen(path.c_str(), "rbe"));
  if (!file)
    throw Error(EW_INVALID_ARGUMENT,
                "it cannot be read: ", std::strerror(errno));
  if (!refill())
    throw Error(EW_INVALID_ARGUMENT, "the file is empty");
  refuseOtherKinds(unread);
  if (unread.find('\0') != unread.npos)
    throw Error(EW_INVALID_ARGUMENT,
                "it is binary or UTF-16, but must be text in ASCII or UTF-8, "
                "which may be gzipped");
  if (unread.starts_with(kByteOrderMark))
    unread.remove_prefix(kByteOrderMark.size());
}

bool Lines::refill() {
  size_t kept = unread.size();
  buffer.erase(buffer.begin(), buffer.end() - static_cast<ptrdiff_t>(kept));
  buffer.resize(kept + kChunkBytes);
  int got = gzread(file.get(), &buffer[kept], kChunkBytes);
  // A truncated stream is an error only here.
  int status = Z_OK;
  if (const char *reason = gzerror(file.get(), &status); status != Z_OK)
    throw Error(EW_INVALID_ARGUMENT, "it cannot be read past line ", number,
                ": ", reason);
  buffer.resize(kept + got);
  unread = {buffer.data(), buffer.size()};

  progress.update(std::max<int64_t>(gzoffset(file.get()), 0));
  if (poll)
    poll();
  return got > 0;
}

bool Lines::advance() {
  line = {};
  if (!ahead.empty())
    ahead.pop_front();
  if (!ahead.empty())
    line = ahead.front();
  else if (!readLine())
    return false;
  ++number;
  return true;
}

std::vector<std::string> Lines::peek() {
  if (ahead.empty())
    ahead.emplace_back(line);
  for (size_t bytes = 0; ahead.size() < kMaxPeekedLines &&
                         bytes < kMaxPeekedBytes &&
                         !(isPeekedAll = !readLine());)
    bytes += ahead.emplace_back(line).size();
  line = ahead.front();
  return {ahead.begin(), ahead.end()};
}

bool Lines::readLine() {
  if (followsCR && (!unread.empty() || refill()) && unread.front() == '\n')
    unread.remove_prefix(1);
  size_t end = 0;
  do {
    while (end < unread.size() && unread[end] != '\n' && unread[end] != '\r')
      ++end;
  } while (end == unread.size() && end <= kMaxLineBytes && refill());
  if (unread.empty())
    return false;

  if (end > kMaxLineBytes)
    failAt(number + std::max<int64_t>(std::ssize(ahead), 1),
           "it is longer than the limit of ", kMaxLineBytes, " bytes");
  line = unread.substr(0, end);
  followsCR = end < unread.size() && unread[end] == '\r';
  unread.remove_prefix(std::min(end + 1, unread.size()));
  return true;
}
