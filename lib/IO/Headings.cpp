//===- Headings.cpp - What a column's heading says ------------------------===//

#include "Headings.h"

#include <algorithm>

using namespace edgewise;
using namespace edgewise::io;

std::string io::normalize(std::string_view heading) {
  std::string name = toLower(heading);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return name;
}

bool io::headsRowNumbers(std::string_view heading) {
  constexpr std::string_view kNames[] = {
      "",    "#",  "edge", "edgeid", "eid",    "id",  "idx",   "index",
      "key", "no", "no.",  "nr",     "number", "row", "rowid", "unnamed:0"};
  return std::ranges::count(kNames, normalize(heading));
}

bool io::headsOldIndex(std::string_view heading) {
  std::string name = normalize(heading);
  return name.starts_with("unnamed:0") || name == "index" || name == "level0";
}

bool io::areColumnNumbers(std::span<const std::string_view> cells) {
  int64_t next = 0;
  return cells.size() > 1 && std::ranges::all_of(cells, [&](auto cell) {
           return cell == std::to_string(next++);
         });
}

bool io::hasHeading(const Fields &cells, std::string_view name) {
  return std::ranges::count(cells, toLower(name), toLower);
}

bool io::headsTime(std::string_view heading) {
  std::string name = normalize(heading);
  constexpr std::string_view kWhole[] = {
      "t", "ts", "day", "week", "hour", "created", "updated", "when", "since"};
  constexpr std::string_view kParts[] = {"time",  "year",  "date",     "month",
                                         "epoch", "stamp", "createdat"};
  return std::ranges::count(kWhole, name) ||
         std::ranges::any_of(kParts, [&](std::string_view part) {
           return name.starts_with(part) || name.ends_with(part);
         });
}

bool io::headsRelation(std::string_view heading) {
  constexpr std::string_view kNames[] = {
      "edgetype",   "predicate",    "rel", "relation",
      "relationid", "relationtype", "type"};
  return std::ranges::count(kNames, normalize(heading));
}
