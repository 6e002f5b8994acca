//===- Functions.cpp - edgewise._native: calling compiled code ------------===//

#include "Tensors.h"

#include "edgewise/Engine/Compiler.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

using namespace edgewise;
using namespace edgewise::python;

using Facts = std::vector<std::optional<std::tuple<int64_t, int64_t, bool>>>;

namespace {
/// A loaded image, and perhaps the static arguments that it is bound to.
class Function {
public:
  explicit Function(const nb::bytes &image) {
    EwExecutable *loaded = nullptr;
    const char *data = image.c_str();
    size_t size = image.size();
    callCompiler([&] { return ewImageLoad(data, size, &loaded); });
    executable = {loaded, ewExecutableDestroy};
  }

  Function(const Function &unbound, const nb::list &statics, const Facts &facts)
      : executable(unbound.executable) {
    for (nb::handle object : statics)
      staticOperands.addTensor(object);
    EwBinding *created = nullptr;
    check(ewBindingCreate(&get(), staticOperands.data(), staticOperands.size(),
                          &created));
    binding.reset(created);
    ewBindingShareGraphs(created);
    for (size_t number = 0; number < facts.size(); ++number) {
      if (const auto &own = facts[number]) {
        auto known = std::make_from_tuple<EwIndexFacts>(*own);
        check(ewBindingAssume(created, number, &known));
      }
    }
  }

  Function(const Function &) = delete;
  Function &operator=(const Function &) = delete;
  ~Function() {
    binding.reset();
    Caller::dropReleased();
  }

  const EwFunction &get() const {
    return *ewExecutableGetFunction(executable.get());
  }

  nb::list call(const nb::list &objects, Form form, nb::handle caller) {
    const EwSignature &signature = get().signature;
    Operands operands;
    for (size_t index = 0; index < signature.numArguments; ++index)
      if (const EwParameter &parameter = signature.arguments[index];
          !binding || !parameter.isStatic)
        operands.add(objects[operands.size()], parameter);

    std::vector<EwTensor> tensors(signature.numResults);
    EwCallStats measured;
    Caller(caller).run([&] {
      return binding ? ewBindingCall(binding.get(), operands.data(),
                                     operands.size(), tensors.data(),
                                     tensors.size(), &measured)
                     : ewCall(&get(), operands.data(), operands.size(),
                              tensors.data(), tensors.size(), &measured);
    });
    lastStats = measured;

    std::vector<Array> arrays(tensors.begin(), tensors.end());
    if (operands.hasForeign())
      Caller(caller).run([&] { return operands.waitForForeign(); });
    nb::list results;
    for (Array &array : arrays)
      results.append(release(std::move(array), form));
    return results;
  }

  static inline thread_local EwCallStats lastStats = {};

private:
  std::shared_ptr<EwExecutable> executable;
  Operands staticOperands;
  std::unique_ptr<EwBinding, decltype(&ewBindingDestroy)> binding = {
      nullptr, ewBindingDestroy};
};
} // namespace

void python::bindFunctions(nb::module_ &module) {
  nb::class_<Function>(module, "Function")
      .def(nb::init<const nb::bytes &>())
      .def(
          "bind",
          [](const Function &self, const nb::list &statics,
             const Facts &facts) { return new Function(self, statics, facts); })
      .def("call", &Function::call, nb::arg(), nb::arg(), nb::arg().none());
  module.def("get_last_stats", [] {
    return nb::make_tuple(Function::lastStats.prepareNanoseconds,
                          Function::lastStats.peakTempBytes);
  });
}
