//===- Runtime.cpp - The C API's places and threads -----------------------===//

#include "Accelerator.h"
#include "Interrupt.h"
#include "Runtime/CUDA/Platform.h"
#include "Status.h"
#include "ThreadPool.h"

using namespace edgewise;
using namespace edgewise::runtime;

const char *ewGetVersion() { return EDGEWISE_VERSION; }

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

EwStatus ewPlaceParse(const char *text, EwPlace *place) {
  return catchErrors([&] {
    std::optional<EwPlace> parsed = parsePlace(text);
    if (!parsed)
      throw Error(EW_INVALID_ARGUMENT, describeBadPlace(text));
    *place = *parsed;
  });
}

EwStatus ewGetPlaces(const char *type, int64_t count, EwPlaces *places) {
  return catchErrors([&] { *places = getPlaces(type, count); });
}

EwStatus ewGetDeviceProperties(EwPlace place, EwDeviceProperties *properties) {
  return catchErrors([&] { *properties = getDevice(place).getProperties(); });
}

EwDriverState ewGetDriverState() { return cuda::getDriverState(); }

EwStatus ewStartDevice(EwPlace place, bool multiplies) {
  return catchErrors([&] { getDevice(place).start(multiplies); });
}

//===----------------------------------------------------------------------===//
// Sharing a GPU with a framework
//===----------------------------------------------------------------------===//

EwStatus ewSetStream(EwPlace place, void *const *stream) {
  return catchErrors([&] {
    if (place != kHost)
      getAccelerator(place).getSettings().stream =
          stream ? std::optional(*stream) : std::nullopt;
  });
}

EwStatus ewSynchronize(EwPlace place) {
  return catchErrors([&] { getDevice(place).synchronize(); });
}

EwStatus ewSetAllocator(EwPlace place, const EwAllocator *allocator) {
  return catchErrors([&] {
    if (allocator && !(allocator->allocate && allocator->deallocate))
      throw Error(EW_INVALID_ARGUMENT, "the allocator's ",
                  allocator->allocate ? "deallocate" : "allocate",
                  " is null, but must be a function");
    getAccelerator(place).getSettings().allocator =
        allocator ? std::optional(*allocator) : std::nullopt;
  });
}

EwStatus ewAllowTF32(EwPlace place, bool isAllowed) {
  return catchErrors(
      [&] { getAccelerator(place).getSettings().allowsTF32 = isAllowed; });
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

void ewBorrowThreads(EwTeam team) { borrowThreads(team); }

void ewSetInterruptCheck(EwInterruptCheck check, void *context) {
  setInterruptCheck(check, context);
}

EwStatus ewSetNumThreads(int32_t count) {
  return catchErrors([&] {
    if (count < 0 || count > EW_MAX_THREADS)
      throw Error(EW_INVALID_ARGUMENT, "cannot use ", count,
                  " threads; the number must be between 1 and ", EW_MAX_THREADS,
                  ", or 0 for all cores");
    setNumThreads(count);
  });
}

int32_t ewGetNumThreads() { return static_cast<int32_t>(getNumThreads()); }
