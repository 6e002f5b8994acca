//===- GraphFiles.cpp - edgewise._native: graph files ---------------------===//

#include "Bindings.h"

#include "edgewise/IO/GraphFile.h"
#include "edgewise/Runtime/Error.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

using namespace edgewise;
using namespace edgewise::python;

template <typename T>
static nb::object toNumPy(std::vector<T> &elements) {
  // Without an owner, the array is a copy.
  nb::object array =
      nb::ndarray<nb::numpy, T>(elements.data(), {elements.size()}).cast();
  elements = std::vector<T>();
  return array;
}

static nb::tuple readGraphFile(const nb::bytes &name,
                               std::optional<std::array<io::Column, 2>> ends,
                               std::optional<io::Column> column,
                               bool readsWeight) try {
  std::string path(name.c_str(), name.size());
  io::GraphOptions options = {std::move(ends), std::move(column), readsWeight,
                              "source= and target=", "weight="};
  options.poll = [] {
    nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  };
  io::GraphFile graph;
  {
    nb::gil_scoped_release release;
    graph = io::readGraphFile(path, options);
  }
  nb::list names;
  for (const std::string &own : graph.names)
    names.append(nb::bytes(own.data(), own.size()));
  nb::object weight =
      std::visit([](auto &own) { return toNumPy(own); }, graph.weight);
  return nb::make_tuple(toNumPy(graph.src), toNumPy(graph.dst), weight,
                        nb::make_tuple(graph.numSrc, graph.numDst), names,
                        graph.note);
} catch (const Error &error) {
  throw nb::value_error(error.what());
}

void python::bindGraphFiles(nb::module_ &module) {
  module.def("read_graph_file", readGraphFile, nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}
