//===- Device.cpp - An emulated GPU's memory and streams ------------------===//

#include "Device.h"

#include <algorithm>
#include <bit>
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
  addQueue(/*isBlocking=*/true);
}

size_t Device::getNumber(uint64_t address) const {
  return (address - firstAddress) >> kOffsetBits;
}

uint64_t Device::allocate(size_t bytes) {
  if (bytes > getFreeBytes())
    return 0;
  usedBytes += bytes;
  allocations.push_back({std::vector(bytes, kPoison)});
  return firstAddress + ((allocations.size() - 1) << kOffsetBits);
}

bool Device::deallocate(uint64_t address) {
  size_t number = getNumber(address);
  if (number >= allocations.size() ||
      address != firstAddress + (number << kOffsetBits) ||
      allocations[number].bytes.empty())
    return false;
  usedBytes -= allocations[number].bytes.size();
  allocations[number] = {{}, /*isAlive=*/false};
  return true;
}

void Device::setAlive(uint64_t address, bool isAlive) {
  Allocation &allocation = allocations[getNumber(address)];
  if (allocation.isAlive == isAlive || allocation.bytes.empty())
    throw Fault(isAlive ? "memory is allocated again before it is freed"
                        : "memory is freed that is not allocated yet");
  allocation.isAlive = isAlive;
  if (!isAlive)
    std::ranges::fill(allocation.bytes, kPoison);
}

void *Device::allocatePinned(size_t bytes) {
  return pinned.emplace_back(bytes, kPoison).data();
}

char *Device::find(uint64_t address, size_t bytes) {
  size_t number = getNumber(address);
  size_t offset = address % (uint64_t{1} << kOffsetBits);
  if (number >= allocations.size()) {
    for (std::vector<char> &block : pinned)
      if (uint64_t within = address - std::bit_cast<uint64_t>(block.data());
          within < block.size() && within + bytes <= block.size())
        return &block[within];
    throw Fault(concat("the address 0x", std::hex, address,
                       " is not in this device's memory"));
  }
  Allocation &allocation = allocations[number];
  if (!allocation.isAlive)
    throw Fault("memory is used before its allocation or after its release");
  if (offset + bytes > allocation.bytes.size())
    throw Fault(concat(bytes, " bytes at offset ", offset,
                       " lie outside an allocation of ",
                       allocation.bytes.size()));
  return allocation.bytes.data() + offset;
}

bool Device::endsWithin(uint64_t address, size_t bytes) const {
  size_t number = getNumber(address);
  return number < allocations.size() &&
         address % (uint64_t{1} << kOffsetBits) + bytes >
             allocations[number].bytes.size();
}

void Queue::finish(size_t count) {
  try {
    while (numTaken < count && device->fault.empty()) {
      Work next = std::move(work.front());
      work.pop_front();
      ++numTaken;
      next();
    }
  } catch (const Fault &error) {
    device->fault = error.what();
  }
}

void Device::finishAll() {
  for (Queue &queue : queues)
    queue.finish(queue.getNumGiven());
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
