//===- Device.cpp - An emulated GPU's memory and streams ------------------===//

#include "Device.h"

#include <cstring>

#include "edgewise/Runtime/Error.h"

using namespace edgewise;
using namespace edgewise::emulator;

/// An address is a device, an allocation and an offset. Its high bits are not
/// those of any address that x86-64 accepts.
constexpr int kOffsetBits = 33, kDeviceShift = 57;
constexpr uint64_t kNotCanonical = uint64_t{1} << 62;

Device::Device(int number)
    : maxBlockSize(number % 2 ? 96 : 1024), maxGridSize(number % 2 ? 5 : 11),
      firstAddress(kNotCanonical | static_cast<uint64_t>(number)
                                       << kDeviceShift) {
  addQueue();
}

uint64_t Device::allocate(size_t bytes) {
  if (bytes > getFreeBytes())
    return 0;
  usedBytes += bytes;
  allocations.emplace_back(bytes, kPoison);
  return firstAddress + ((allocations.size() - 1) << kOffsetBits);
}

bool Device::deallocate(uint64_t address) {
  size_t number = (address - firstAddress) >> kOffsetBits;
  if (number >= allocations.size() ||
      address != firstAddress + (number << kOffsetBits) ||
      allocations[number].empty())
    return false;
  usedBytes -= allocations[number].size();
  std::vector<char>().swap(allocations[number]);
  return true;
}

char *Device::find(uint64_t address, size_t bytes) {
  size_t number = (address - firstAddress) >> kOffsetBits;
  size_t offset = address % (uint64_t{1} << kOffsetBits);
  if (number >= allocations.size())
    throw Fault(concat("the address 0x", std::hex, address,
                       " is not in this device's memory"));
  if (offset + bytes > allocations[number].size())
    throw Fault(concat(bytes, " bytes at offset ", offset,
                       " lie outside an allocation of ",
                       allocations[number].size()));
  return allocations[number].data() + offset;
}

bool Device::endsWithin(uint64_t address, size_t bytes) const {
  size_t number = (address - firstAddress) >> kOffsetBits;
  return number < allocations.size() &&
         address % (uint64_t{1} << kOffsetBits) + bytes >
             allocations[number].size();
}

void Device::finish(Queue &queue) {
  try {
    for (; !queue.work.empty() && fault.empty(); queue.work.pop_front())
      queue.work.front()();
  } catch (const Fault &error) {
    fault = error.what();
  }
}

void Device::finishAll() {
  for (Queue &queue : queues)
    finish(queue);
}

char *Thread::access(uint64_t address, size_t bytes) {
  if (address % bytes)
    throw Fault(concat("an access of ", bytes, " bytes is misaligned"));
  if (address - kSharedBase + bytes <= shared.size() && address >= kSharedBase)
    return &shared[address - kSharedBase];
  if (address - kLocalBase + bytes <= local.size() && address >= kLocalBase)
    return &local[address - kLocalBase];
  return device->find(address, bytes);
}

void Thread::load(uint64_t address, size_t bytes, size_t count,
                  void *elements) {
  if (address % (bytes * count))
    throw Fault(concat("an access of ", bytes * count, " bytes is misaligned"));
  std::memset(elements, 0xFF, bytes * count);
  size_t numInside = count;
  while (numInside > 1 && device->endsWithin(address, bytes * numInside))
    --numInside;
  for (size_t index = 0; index < numInside; ++index)
    std::memcpy(static_cast<char *>(elements) + index * bytes,
                access(address + index * bytes, bytes), bytes);
}
