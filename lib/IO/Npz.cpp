//===- Npz.cpp - Reading .npz, a zip archive of .npy files ----------------===//

#include "Npy.h"

#include <memory>
#include <zip.h>

using namespace edgewise;
using namespace edgewise::io;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

static Archive open(const std::string &path) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive)
    return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw Error(EW_INVALID_ARGUMENT,
              "the archive is truncated or damaged: ", reason);
}

static zip_uint64_t findMember(zip_t *archive,
                               const std::optional<std::string> &key) {
  zip_int64_t numMembers = zip_get_num_entries(archive, 0);
  if (!key && numMembers == 1)
    return 0;
  std::string keys;
  for (zip_int64_t index = 0; index < numMembers; ++index) {
    const char *member = zip_get_name(archive, index, 0);
    std::string_view name = member ? member : "";
    if (name.ends_with(".npy") && name != key)
      name.remove_suffix(4);
    if (name == key)
      return index;
    keys += concat(index ? ", " : "", name);
  }
  throw Error(EW_INVALID_ARGUMENT,
              key ? concat("the archive has no array '", *key, "'")
                  : "name an array of the archive, as file.npz:key",
              "; it holds ", keys.empty() ? "none" : keys);
}

void io::openNpz(const std::string &path, const std::optional<std::string> &key,
                 const NpyReader &reader) {
  Archive archive = open(path);
  zip_uint64_t index = findMember(archive.get(), key);
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive.get(), index, 0), zip_fclose);
  zip_stat_t status;
  if (!member || zip_stat_index(archive.get(), index, 0, &status) != 0)
    throw Error(EW_INVALID_ARGUMENT,
                "the archive cannot be read: ", zip_strerror(archive.get()));

  auto read = [&](std::span<char> buffer) {
    size_t total = 0;
    while (total < buffer.size()) {
      zip_int64_t got =
          zip_fread(member.get(), &buffer[total], buffer.size() - total);
      if (got < 0)
        throw Error(EW_INVALID_ARGUMENT, "the archive is damaged: ",
                    zip_file_strerror(member.get()));
      if (got == 0)
        break;
      total += got;
    }
    return total;
  };
  // libzip verifies the checksum only when a read meets the member's end.
  auto finish = [&] {
    char next = 0;
    if (read({&next, 1}) != 0)
      throw Error(EW_INVALID_ARGUMENT, "the archive is damaged: the array has "
                                       "more data than its shape allows");
  };
  reader({read, status.size, /*skip=*/nullptr, finish});
}

std::vector<std::string> io::listNpz(const std::string &path) {
  Archive archive = open(path);
  std::vector<std::string> keys;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0);
       ++index) {
    const char *member = zip_get_name(archive.get(), index, 0);
    if (std::string_view name = member ? member : ""; name.ends_with(".npy"))
      keys.emplace_back(name.substr(0, name.size() - 4));
  }
  return keys;
}
