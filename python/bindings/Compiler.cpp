//===- Compiler.cpp - edgewise._native: programs --------------------------===//

#include "edgewise/Engine/Compiler.h"
#include "Background.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>

using namespace edgewise;
using namespace edgewise::python;

/// A tensor's shape, or an integer's value.
using Example = std::variant<std::vector<int64_t>, int64_t>;
using Shapes = std::optional<std::vector<Example>>;

static nb::list describeParameters(const EwParameter *first, size_t count) {
  nb::list described;
  for (const EwParameter *own = first; own != first + count; ++own)
    described.append(
        nb::make_tuple(ewDTypeGetName(own->dtype),
                       std::vector(own->shape, own->shape + own->rank),
                       fromPlace(own->place), own->isStatic));
  return described;
}

/// Returns the positions of the flags that `find` sets.
template <typename Find>
static std::vector<size_t> findFlags(size_t count, Find find) {
  auto flags = std::make_unique<bool[]>(count);
  callCompiler([&] { return find(flags.get()); });
  std::vector<size_t> positions;
  for (size_t position = 0; position < count; ++position)
    if (flags[position])
      positions.push_back(position);
  return positions;
}

namespace {

/// An `EwProgram` with its options. Only one thread may use it. A copy shares
/// the program.
class Program {
public:
  Program(const nb::bytes &source, const char *name, const char *entry,
          std::string device, const Shapes &shapes, bool fuse,
          const char *memory)
      : device(std::move(device)), fuse(fuse) {
    EwProgram *created = nullptr;
    const char *text = source.c_str();
    size_t size = source.size();
    callCompiler(
        [&] { return ewProgramCreate(text, size, name, entry, &created); });
    program = {created, ewProgramDestroy};
    check(ewProgramSetMemory(created, memory));
    if (shapes)
      setExamples(*shapes);
  }

  void differentiate(const std::vector<uint32_t> &arguments,
                     const std::vector<uint32_t> &results) {
    check(ewProgramDifferentiateResults(program.get(), arguments.data(),
                                        arguments.size(), results.data(),
                                        results.size()));
  }

  void saveForGradient(const std::vector<uint32_t> &arguments) {
    check(ewProgramSaveForGradient(program.get(), arguments.data(),
                                   arguments.size()));
  }

  void batch(const std::vector<uint32_t> &arguments, int64_t size) {
    check(ewProgramBatch(program.get(), arguments.data(), arguments.size(),
                         size));
  }

  void resolve() {
    EwCompileOptions options = getOptions();
    callCompiler([&] { return ewProgramResolve(program.get(), &options); });
  }

  nb::tuple getSignature() const {
    const EwSignature &signature = *ewProgramGetSignature(program.get());
    return nb::make_tuple(
        describeParameters(signature.arguments, signature.numArguments),
        describeParameters(signature.results, signature.numResults));
  }

  std::vector<size_t> findReachedArguments(uint32_t result) const {
    return findFlags(getNumArguments(), [&](bool *flags) {
      return ewProgramFindReachedArguments(program.get(), result, flags);
    });
  }

  std::vector<size_t> findReadArguments() const {
    EwCompileOptions options = getOptions();
    return findFlags(getNumArguments(), [&](bool *flags) {
      return ewProgramFindReadArguments(program.get(), &options, flags);
    });
  }

  nb::bytes compile() const {
    std::string image = collect(ewProgramWriteImage);
    return nb::bytes(image.data(), image.size());
  }

  /// Returns what `ewProgramEmit` or `ewProgramExplain` writes.
  template <auto Print>
  std::string print(const char *what) const {
    return collect([what = std::string(what)](EwProgram *program,
                                              const EwCompileOptions *options,
                                              EwWriter writer, void *context) {
      return Print(program, options, what.c_str(), writer, context);
    });
  }

private:
  size_t getNumArguments() const {
    return ewProgramGetSignature(program.get())->numArguments;
  }

  /// Returns all that `write`, which may take long, passes to its writer.
  template <typename Write>
  std::string collect(Write write) const {
    auto text = std::make_shared<std::string>();
    runInBackground([self = *this, write, text] {
      EwCompileOptions options = self.getOptions();
      EwWriter append = [](const char *part, size_t size, void *context) {
        static_cast<std::string *>(context)->append(part, size);
      };
      return write(self.program.get(), &options, append, text.get());
    });
    EwWriter warn = [](const char *message, size_t size, void *) {
      if (!PyErr_Occurred())
        PyErr_WarnEx(PyExc_RuntimeWarning, std::string(message, size).c_str(),
                     /*stack_level=*/1);
    };
    ewProgramTakeWarnings(program.get(), warn, nullptr);
    if (PyErr_Occurred())
      throw nb::python_error();
    return std::move(*text);
  }

  void setExamples(const std::vector<Example> &given) {
    if (given.size() != getNumArguments())
      throw nb::value_error("expected a shape for each argument");
    integers = std::make_shared<int64_t[]>(given.size());
    for (const Example &own : given) {
      if (const auto *integer = std::get_if<int64_t>(&own)) {
        int64_t &kept = integers[std::ssize(examples)] = *integer;
        examples.push_back({.data = &kept, .dtype = EW_I64});
        continue;
      }
      const auto &shape = std::get<std::vector<int64_t>>(own);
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
            .disableFusion = !fuse,
            .machine = device == "auto" ? "native" : "any"};
  }

  std::shared_ptr<EwProgram> program;
  std::string device;
  std::vector<EwTensor> examples;
  std::shared_ptr<int64_t[]> integers;
  bool fuse;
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
    callCompiler([&] { return ewListEntries(text, size, name, add, &names); });
    return names;
  });
  nb::class_<Program>(module, "Program")
      .def(nb::init<const nb::bytes &, const char *, const char *, std::string,
                    const Shapes &, bool, const char *>(),
           nb::arg("source"), nb::arg("name"), nb::arg("entry"),
           nb::arg("device"), nb::arg("shapes").none(), nb::arg("fuse"),
           nb::arg("memory"))
      .def("save_for_gradient", &Program::saveForGradient)
      .def("batch", &Program::batch)
      .def("resolve", &Program::resolve)
      .def("differentiate", &Program::differentiate)
      .def("find_reached_arguments", &Program::findReachedArguments)
      .def("find_read_arguments", &Program::findReadArguments)
      .def("get_signature", &Program::getSignature)
      .def("compile", &Program::compile)
      .def("emit", &Program::print<ewProgramEmit>)
      .def("explain", &Program::print<ewProgramExplain>);
}
