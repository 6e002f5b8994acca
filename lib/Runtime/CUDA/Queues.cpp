//===- Queues.cpp - The order between a GPU's streams ---------------------===//

#include "Queues.h"

#include <bit>

using namespace edgewise::runtime::cuda;

Queue::Queue(Stream stream) : stream(stream) {
  if (std::bit_cast<uintptr_t>(stream) == kStreamPerThread)
    thread = std::this_thread::get_id();
}

bool Queue::isCapturing() const {
  int status = kNotCapturing;
  EDGEWISE_CHECKED(Driver::get(), cuStreamIsCapturing, stream, &status);
  return status != kNotCapturing;
}

void Milestones::record(Queue queue) {
  const Driver &driver = Driver::get();
  std::scoped_lock lock(mutex);
  Event &event = events[queue];
  if (!event)
    EDGEWISE_CHECKED(driver, cuEventCreate, &event, kWithoutTiming);
  EDGEWISE_CHECKED(driver, cuEventRecord, event, queue.stream);
}

void Milestones::follow(Queue follower, Queue leader) {
  std::scoped_lock lock(mutex);
  if (Event event = events[leader])
    EDGEWISE_CHECKED(Driver::get(), cuStreamWaitEvent, follower.stream, event,
                     /*flags=*/0);
}
