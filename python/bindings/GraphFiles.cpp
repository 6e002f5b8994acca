//===- GraphFiles.cpp - edgewise._native: graph files ---------------------===//

#include "Bindings.h"

#include "edgewise/IO/GraphFile.h"
#include "edgewise/Runtime/Error.h"

#include <nanobind/ndarray.h>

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

static nb::tuple readGraphFile(const nb::bytes &name) try {
  std::string path(name.c_str(), name.size());
  io::GraphFile graph;
  {
    nb::gil_scoped_release release;
    graph = io::readGraphFile(path, [] {
      nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0)
        throw nb::python_error();
    });
  }
  nb::object weight =
      std::visit([](auto &own) { return toNumPy(own); }, graph.weight);
  return nb::make_tuple(toNumPy(graph.src), toNumPy(graph.dst), weight,
                        graph.numSrc, graph.numDst);
} catch (const Error &error) {
  throw nb::value_error(error.what());
}

void python::bindGraphFiles(nb::module_ &module) {
  module.def("read_graph_file", readGraphFile);
}
