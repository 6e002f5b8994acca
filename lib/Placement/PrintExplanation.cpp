//===- PrintExplanation.cpp - An explanation as a table or a picture ------===//

#include "edgewise/Placement/Explain.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/GraphWriter.h"

using namespace mlir;
using namespace mlir::ew;
using Step = Explanation::Step;
using Row = SmallVector<std::string>;

static void printRows(raw_ostream &stream, ArrayRef<Row> rows) {
  SmallVector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, cell.size());
  widths.back() = 0;
  for (const Row &row : rows) {
    llvm::ListSeparator gap("  ");
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      stream << gap << llvm::left_justify(cell, width);
    stream << '\n';
  }
}

void Explanation::printTable(raw_ostream &stream) const {
  SmallVector<Row> kernels = {
      {"kernel", "place", "key", "ops", "arithmetic", "why"}};
  SmallVector<Row> transforms = {
      {"transform", "change", "bytes", "fused into", "why"}};
  for (const Step &step : steps) {
    if (step.kind == Step::Kind::Kernel)
      kernels.push_back({step.name, step.place, step.detail, step.what,
                         step.operations, step.reason});
    else if (step.kind == Step::Kind::Transform)
      transforms.push_back({step.name, step.what, step.detail,
                            step.fusedInto.empty() ? "-" : step.fusedInto,
                            step.reason});
  }
  printRows(stream, kernels);
  stream << '\n';
  if (transforms.size() > 1)
    printRows(stream, transforms);
  else
    stream << "No transforms.\n";

  SmallVector<Row> stored = {{"stored by", "bytes", "read by", "why"}};
  for (const Temporary &temporary : temporaries) {
    auto readers = llvm::map_range(
        temporary.readers, [&](size_t reader) { return steps[reader].name; });
    stored.push_back({steps[temporary.kernel].name, temporary.bytes,
                      llvm::join(readers, ", "), temporary.reason});
  }
  SmallVector<Row> apart = {{"same edges", "why apart"}};
  for (const auto &[first, second, reason] : siblings)
    apart.push_back({steps[first].name + ", " + steps[second].name, reason});
  for (ArrayRef<Row> rows : {ArrayRef(stored), ArrayRef(apart)})
    if (rows.size() > 1)
      printRows(stream << '\n', rows);
}

static void printNode(raw_ostream &stream, size_t number, const Step &step) {
  std::string label = step.name;
  StringRef style = "shape=plaintext";
  if (step.kind == Step::Kind::Kernel) {
    label += ": " + step.what + "\n" + step.detail;
    style = "shape=box";
  } else if (step.kind == Step::Kind::Transform) {
    label += ": " + step.what + "\n" + step.detail + " bytes";
    style = "shape=box, style=\"rounded,dashed\"";
  }
  stream << "    n" << number << " [" << style << ", label=\""
         << llvm::DOT::EscapeString(label) << "\", tooltip=\""
         << llvm::DOT::EscapeString(step.reason) << "\"];\n";
}

void Explanation::printGraph(raw_ostream &stream) const {
  // A fused transform shows among its kernel's ops.
  llvm::MapVector<StringRef, SmallVector<size_t>> clusters;
  for (auto [number, step] : llvm::enumerate(steps))
    if (step.fusedInto.empty())
      clusters[step.place].push_back(number);

  stream << "digraph {\n";
  for (const auto &[place, members] : clusters) {
    stream << "  subgraph \"cluster_" << place << "\" {\n    label=\"" << place
           << "\";\n";
    for (size_t number : members)
      printNode(stream, number, steps[number]);
    stream << "  }\n";
  }
  for (auto [source, reader] : flows)
    stream << "  n" << source << " -> n" << reader << ";\n";
  stream << "}\n";
}
