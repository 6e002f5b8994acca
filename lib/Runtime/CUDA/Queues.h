//===- Queues.h - The order between a GPU's streams -------------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_CUDA_QUEUES_H
#define EDGEWISE_LIB_RUNTIME_CUDA_QUEUES_H

#include "Driver.h"

#include <map>
#include <mutex>
#include <thread>

namespace edgewise::runtime::cuda {

/// A stream, told apart from all others.
struct Queue {
  explicit Queue(Stream stream);
  auto operator<=>(const Queue &) const = default;

  bool isCapturing() const;

  Stream stream;
  /// Set only if the handle is another stream in each thread.
  std::thread::id thread;
};

/// Keeps an event for each stream, which outlives it. So a stream can follow
/// one that its owner has destroyed since. The context must be current.
class Milestones {
public:
  /// Moves the milestone of `queue` behind all that it has been given.
  void record(Queue queue);
  /// Makes the later work of `follower` wait for the milestone of `leader`.
  void follow(Queue follower, Queue leader);

private:
  std::mutex mutex;
  std::map<Queue, Event> events;
};

/// While any stream is captured, CUDA refuses some calls on all others too,
/// unless the thread says that it knows. This says so while it lives.
class BesideCapture {
public:
  BesideCapture() { exchange(); }
  BesideCapture(const BesideCapture &) = delete;
  BesideCapture &operator=(const BesideCapture &) = delete;
  ~BesideCapture() { exchange(); }

private:
  void exchange() { driver.cuThreadExchangeStreamCaptureMode(&mode); }

  const Driver &driver = Driver::get();
  int mode = kRelaxedCapture;
};

} // namespace edgewise::runtime::cuda

#endif // EDGEWISE_LIB_RUNTIME_CUDA_QUEUES_H
