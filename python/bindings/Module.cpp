//===- Module.cpp - edgewise._native: errors, places and threads ----------===//

#include "Caller.h"

#include <unistd.h>

using namespace edgewise;
using namespace edgewise::python;

static PyObject *getExceptionType(EwStatus status) {
  switch (status) {
  case EW_OUT_OF_RANGE:
    return PyExc_IndexError;
  case EW_OUT_OF_MEMORY:
    return PyExc_MemoryError;
  case EW_SYSTEM_ERROR:
    return PyExc_RuntimeError;
  case EW_TIMEOUT:
    return PyExc_TimeoutError;
  default:
    return PyExc_ValueError;
  }
}

void python::check(EwStatus status) {
  if (status == EW_OK)
    return;
  // A signal's handler or a callback may have raised its own.
  if (!PyErr_Occurred())
    PyErr_Format(getExceptionType(status), "%s", ewGetLastError());
  throw nb::python_error();
}

bool python::checkSignals(void *) {
  // Handlers run on the main thread alone, so no other needs the GIL for this.
  if (gettid() != getpid())
    return false;
  nb::gil_scoped_acquire acquire;
  return PyErr_Occurred() || PyErr_CheckSignals() != 0;
}

static nb::tuple getDeviceProperties(int32_t gpu) {
  EwDeviceProperties properties;
  check(ewGetDeviceProperties(toPlace(gpu), &properties));
  return nb::make_tuple(nb::str(properties.name), properties.major,
                        properties.minor, properties.totalMemory,
                        properties.multiProcessorCount, properties.warpSize,
                        properties.maxThreadsPerBlock,
                        properties.sharedMemoryPerBlock);
}

NB_MODULE(_native, module) {
  // Compiled functions rightly live until the interpreter ends.
  nb::set_leak_warnings(false);
  bindCompiler(module);
  bindGraphFiles(module);
  bindTensors(module);
  bindEdges(module);
  bindFunctions(module);
  bindRanks(module);

  module.attr("VERSION") = ewGetVersion();
  module.attr("MAX_THREADS") = int{EW_MAX_THREADS};
  module.attr("MAX_RANK") = int{EW_MAX_RANK};
  module.def("parse_place", [](const char *text) {
    EwPlace place;
    check(ewPlaceParse(text, &place));
    return fromPlace(place);
  });
  module.def("get_places", [](const char *type, int64_t count) {
    EwPlaces places;
    check(ewGetPlaces(type, count, &places));
    return nb::make_tuple(places.kind == EW_CUDA, places.count);
  });
  module.def("may_have_gpus",
             [] { return ewGetDriverState() != EW_DRIVER_ABSENT; });
  module.def("get_device_properties", getDeviceProperties);
  module.def("synchronize", [](int32_t gpu, nb::handle caller) {
    Caller(caller).run([&] { return ewSynchronize(toPlace(gpu)); });
  });
  module.def("set_num_threads", [](int32_t count) {
    checkWithoutGIL([&] { return ewSetNumThreads(count); });
  });
  module.def("borrow_threads", [](uintptr_t team) {
    ewBorrowThreads(reinterpret_cast<EwTeam>(team));
  });
  module.def("get_num_threads", ewGetNumThreads);
}
