//===- Caller.cpp - A framework's stream and memory -----------------------===//

#include "Caller.h"

#include <nanobind/stl/tuple.h>

#include <bit>
#include <unordered_map>
#include <vector>

using namespace edgewise;
using namespace edgewise::python;

namespace {
/// The memory that frameworks have given to the runtime.
struct Loans {
  /// Never destroyed, as that would need the interpreter.
  static Loans &get() {
    static auto *loans = new Loans();
    return *loans;
  }

  /// Guarded by the GIL.
  std::unordered_map<const void *, nb::object> owners;

  ForkSafeMutex mutex;
  std::vector<const void *> released;
};
} // namespace

Caller::Caller(nb::handle description) {
  if (description.is_none())
    return;
  auto [gpu, handle, isTF32, function] =
      nb::cast<std::tuple<int32_t, uintptr_t, bool, nb::object>>(description);
  place = toPlace(gpu);
  stream = std::bit_cast<void *>(handle);
  allowsTF32 = isTF32;
  allocator = std::move(function);
}

nb::object Caller::findOwner(const void *data) {
  auto found = Loans::get().owners.find(data);
  return found == Loans::get().owners.end() ? nb::object() : found->second;
}

void Caller::dropReleased() {
  Loans &loans = Loans::get();
  if (loans.owners.empty())
    return;
  std::vector<const void *> released;
  {
    std::scoped_lock lock(loans.mutex);
    released.swap(loans.released);
  }
  // An owner's destructor may let other threads in, so it runs after that.
  for (const void *data : released)
    auto entry = loans.owners.extract(data);
}

void *Caller::allocate(void *context, size_t bytes, void *) {
  auto &self = *static_cast<Caller *>(context);
  nb::gil_scoped_acquire acquire;
  dropReleased();
  try {
    nb::object owner = self.allocator(self.place.index, bytes);
    auto *data =
        std::bit_cast<void *>(nb::cast<uintptr_t>(owner.attr("data_ptr")()));
    Loans::get().owners.emplace(data, std::move(owner));
    return data;
  } catch (const std::exception &) {
    self.failure = std::current_exception();
    return nullptr;
  }
}

EwStatus Caller::enter() {
  if (place.kind == EW_CPU)
    return EW_OK;
  if (EwStatus status = ewSetStream(place, &stream))
    return status;
  auto release = [](void *, void *data) {
    std::scoped_lock lock(Loans::get().mutex);
    Loans::get().released.push_back(data);
  };
  EwAllocator source = {allocate, release, this};
  ewSetAllocator(place, allocator.is_none() ? nullptr : &source);
  return ewAllowTF32(place, allowsTF32);
}

void Caller::leave() {
  if (place.kind == EW_CPU)
    return;
  ewSetStream(place, nullptr);
  ewSetAllocator(place, nullptr);
  ewAllowTF32(place, false);
}
