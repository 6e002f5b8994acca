//===- Edges.cpp - edgewise._native: edges on a GPU -----------------------===//

#include "Tensors.h"

#include <array>

using namespace edgewise;
using namespace edgewise::python;

namespace {
/// Two tensors of indices, each of which may be a column.
struct Ends {
  Ends(nb::handle src, nb::handle dst) {
    operands.addTensor(src);
    operands.addTensor(dst);
    std::copy_n(operands.data(), tensors.size(), tensors.begin());
    for (EwTensor &end : tensors)
      if (end.rank == 2 && end.shape[1] == 1)
        end.rank = 1;
  }

  Operands operands;
  std::array<EwTensor, 2> tensors;
};
} // namespace

static nb::tuple survey(nb::handle src, nb::handle dst, bool copies,
                        nb::handle caller) {
  Ends ends(src, dst);
  EwEdgeSurvey found;
  std::array<EwTensor, 2> narrow;
  Caller(caller).run([&] {
    return ewEdgesSurvey(ends.tensors.data(), &found,
                         copies ? narrow.data() : nullptr);
  });
  auto describe = [&](size_t end) {
    auto [lowest, highest, isAscending] = found.facts[end];
    auto [low, high] = found.fingerprints[end];
    return nb::make_tuple(nb::make_tuple(lowest, highest, isAscending),
                          nb::make_tuple(low, high),
                          copies ? nb::cast(Array(narrow[end])) : nb::none());
  };
  return nb::make_tuple(describe(0), describe(1), found.numLoops);
}

static nb::tuple replaceLoops(nb::handle src, nb::handle dst, int64_t numLoops,
                              int64_t numNewLoops, bool wantsOrigins,
                              nb::handle caller) {
  Ends ends(src, dst);
  std::array<EwTensor, 2> results;
  EwTensor origins;
  Caller(caller).run([&] {
    return ewEdgesReplaceLoops(ends.tensors.data(), numLoops, numNewLoops,
                               results.data(),
                               wantsOrigins ? &origins : nullptr);
  });
  return nb::make_tuple(Array(results[0]), Array(results[1]),
                        wantsOrigins ? nb::cast(Array(origins)) : nb::none());
}

void python::bindEdges(nb::module_ &module) {
  module.def("survey", survey, nb::arg("src"), nb::arg("dst"),
             nb::arg("copies"), nb::arg("caller").none());
  module.def("replace_loops", replaceLoops, nb::arg("src"), nb::arg("dst"),
             nb::arg("num_loops"), nb::arg("num_new_loops"), nb::arg("origins"),
             nb::arg("caller").none());
}
