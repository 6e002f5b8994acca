//===- Compiler.cpp - edgewise._native: programs --------------------------===//

#include "edgewise/Engine/Compiler.h"
#include "Bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

using namespace edgewise;
using namespace edgewise::python;

using Shapes = std::optional<std::vector<std::vector<int64_t>>>;

static nb::list describeParameters(const EwParameter *first, size_t count) {
  nb::list described;
  for (const EwParameter *own = first; own != first + count; ++own)
    described.append(
        nb::make_tuple(ewDTypeGetName(own->dtype),
                       std::vector(own->shape, own->shape + own->rank),
                       fromPlace(own->place), own->isStatic));
  return described;
}

/// Returns all that `call` passes to the writer that it is given.
template <typename Call>
static std::string collect(Call call) {
  std::string text;
  EwWriter append = [](const char *part, size_t size, void *context) {
    static_cast<std::string *>(context)->append(part, size);
  };
  checkWithoutGIL([&] { return call(append, &text); });
  return text;
}

namespace {
/// An `EwProgram` with its options. Only one thread may use it.
class Program {
public:
  Program(const nb::bytes &source, const char *name, const char *entry,
          const std::vector<uint32_t> &gradient, std::string device,
          const Shapes &shapes)
      : device(std::move(device)) {
    EwProgram *created = nullptr;
    const char *text = source.c_str();
    size_t size = source.size();
    checkWithoutGIL(
        [&] { return ewProgramCreate(text, size, name, entry, &created); });
    program.reset(created);
    if (shapes)
      setExamples(*shapes);
    if (!gradient.empty())
      check(ewProgramDifferentiate(created, gradient.data(), gradient.size(),
                                   /*withResults=*/false));
  }

  nb::tuple getSignature() const {
    const EwSignature &signature = *ewProgramGetSignature(program.get());
    return nb::make_tuple(
        describeParameters(signature.arguments, signature.numArguments),
        describeParameters(signature.results, signature.numResults));
  }

  nb::bytes compile() const {
    EwCompileOptions options = getOptions();
    std::string image = collect([&](EwWriter writer, void *context) {
      return ewProgramWriteImage(program.get(), &options, writer, context);
    });
    return nb::bytes(image.data(), image.size());
  }

  /// Returns what `ewProgramEmit` or `ewProgramExplain` writes.
  template <auto Print>
  std::string print(const char *what) const {
    EwCompileOptions options = getOptions();
    return collect([&](EwWriter writer, void *context) {
      return Print(program.get(), &options, what, writer, context);
    });
  }

private:
  void setExamples(const std::vector<std::vector<int64_t>> &shapes) {
    if (shapes.size() != ewProgramGetSignature(program.get())->numArguments)
      throw nb::value_error("expected a shape for each argument");
    for (const std::vector<int64_t> &shape : shapes) {
      if (shape.size() > EW_MAX_RANK)
        throw nb::value_error("a shape has too many axes");
      EwTensor &example = examples.emplace_back();
      example.rank = static_cast<int32_t>(shape.size());
      std::copy(shape.begin(), shape.end(), example.shape);
    }
  }

  EwCompileOptions getOptions() const {
    // Only a choice between devices has to know them, and so load their driver.
    return {.device = device.c_str(),
            .examples = examples.empty() ? nullptr : examples.data(),
            .machine = device == "auto" ? "native" : "any"};
  }

  std::unique_ptr<EwProgram, decltype(&ewProgramDestroy)> program = {
      nullptr, ewProgramDestroy};
  std::string device;
  std::vector<EwTensor> examples;
};
} // namespace

void python::bindCompiler(nb::module_ &module) {
  module.def("get_image_key", ewGetImageKey);
  module.def("list_entries", [](const nb::bytes &source, const char *name) {
    const char *text = source.c_str();
    size_t size = source.size();
    std::vector<std::string> names;
    EwWriter add = [](const char *entry, size_t length, void *context) {
      static_cast<std::vector<std::string> *>(context)->emplace_back(entry,
                                                                     length);
    };
    checkWithoutGIL(
        [&] { return ewListEntries(text, size, name, add, &names); });
    return names;
  });
  nb::class_<Program>(module, "Program")
      .def(nb::init<const nb::bytes &, const char *, const char *,
                    const std::vector<uint32_t> &, std::string,
                    const Shapes &>(),
           nb::arg("source"), nb::arg("name"), nb::arg("entry"),
           nb::arg("gradient"), nb::arg("device"), nb::arg("shapes").none())
      .def("get_signature", &Program::getSignature)
      .def("compile", &Program::compile)
      .def("emit", &Program::print<ewProgramEmit>)
      .def("explain", &Program::print<ewProgramExplain>);
}
