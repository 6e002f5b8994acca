//===- GraphFile.cpp - Graphs in text files -------------------------------===//

#include "Fields.h"
#include "GraphFormats.h"

using namespace edgewise;
using namespace edgewise::io;

GraphFile io::readGraphFile(const std::string &path,
                            const std::function<void()> &poll) {
  Lines lines(path, poll);
  Fields fields;
  while (fields.empty() && lines.advance()) {
    if (isMatrixMarketBanner(lines.get()))
      return readMatrixMarket(lines);
    splitFields(lines.get(), findSeparator(lines.get()), fields);
  }
  // Its sizes would pass for an edge, and its edges would be reversed.
  if (std::string name = toLower(path);
      name.ends_with(".mtx") || name.ends_with(".mtx.gz"))
    lines.fail("a Matrix Market file must begin with '%%MatrixMarket matrix "
               "coordinate'");
  return fields.empty() ? GraphFile() : readEdgeList(lines);
}
