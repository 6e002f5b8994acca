//===- Streams.cpp - The driver's streams, events and graphs --------------===//
//
// A capture is of one stream, and always in the global mode.
//
//===----------------------------------------------------------------------===//

#include "Context.h"

#include <bit>
#include <thread>

using namespace edgewise;
using namespace edgewise::emulator;

/// All the work that a stream had been given when it was recorded.
struct edgewise::runtime::cuda::EventHandle {
  Queue *queue = nullptr;
  size_t count = 0;
  bool isCaptured = false;
};

static thread_local int captureMode = kGlobalCapture;

/// Returns a new `T` that is never destroyed.
template <typename T>
static T &create() {
  static auto *all = new std::list<T>();
  return all->emplace_back();
}

//===----------------------------------------------------------------------===//
// Streams
//===----------------------------------------------------------------------===//

static Queue &findQueue(Device &device, Stream stream) {
  auto number = std::bit_cast<uintptr_t>(stream);
  if (number > kStreamPerThread)
    return *reinterpret_cast<Queue *>(stream);
  if (number < kStreamPerThread)
    return device.getLegacyQueue();
  static auto &own =
      create<std::map<std::pair<Device *, std::thread::id>, Queue *>>();
  Queue *&queue = own[{&device, std::this_thread::get_id()}];
  return queue ? *queue : *(queue = &device.addQueue(/*isBlocking=*/true));
}

Result emulator::onStream(Stream stream,
                          const std::function<Result(Queue &)> &body) {
  return inContext([&](Device &device) {
    Queue &queue = findQueue(device, stream);
    if (queue.isDestroyed)
      device.fault = "a stream is used after it was destroyed";
    return queue.device == &device && !queue.isDestroyed ? body(queue)
                                                         : kInvalidHandle;
  });
}

static Work waitFor(Queue &leader, size_t count) {
  return [&leader, count] { leader.finish(count); };
}

Result emulator::enqueue(Queue &queue, Work work) {
  if (queue.capture) {
    queue.capture->work.push_back(std::move(work));
    return queue.capture->isValid ? kSuccess : kCaptureInvalidated;
  }
  Queue &legacy = queue.device->getLegacyQueue();
  for (Queue &other : queue.device->getQueues())
    if (queue.isBlocking && other.isBlocking && !other.work.empty() &&
        (&queue == &legacy) != (&other == &legacy))
      queue.work.push_back(waitFor(other, other.getNumGiven()));
  queue.work.push_back(std::move(work));
  return kSuccess;
}

static Result ruin(Capture &capture, Result result = kCaptureUnsupported) {
  capture.isValid = false;
  return result;
}

static Result ruinCaptures(Device &device) {
  Result result = kSuccess;
  for (Queue &queue : device.getQueues())
    if (queue.capture)
      result = ruin(*queue.capture);
  return result;
}

Result emulator::checkNoCapture(Device &device) {
  return captureMode == kRelaxedCapture ? kSuccess : ruinCaptures(device);
}

Result cuStreamCreate(Stream *stream, unsigned flags) {
  return inContext([&](Device &device) {
    *stream = reinterpret_cast<Stream>(&device.addQueue(flags != kNonBlocking));
    return kSuccess;
  });
}

/// Its work is still done.
Result cuStreamDestroy_v2(Stream stream) {
  return onStream(stream, [](Queue &queue) {
    queue.isDestroyed = true;
    return kSuccess;
  });
}

Result cuStreamSynchronize(Stream stream) {
  return onStream(stream, [](Queue &queue) {
    if (Result result = queue.capture ? ruin(*queue.capture)
                                      : checkNoCapture(*queue.device))
      return result;
    ++getCount("stream waits");
    enqueue(queue, [] {});
    queue.finish(queue.getNumGiven());
    return kSuccess;
  });
}

Result cuCtxSynchronize() {
  return inContext([](Device &device) {
    if (Result result = ruinCaptures(device))
      return result;
    ++getCount("context waits");
    device.finishAll();
    return kSuccess;
  });
}

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

Result cuEventCreate(Event *event, unsigned) {
  return inContext([&](Device &) {
    *event = &create<EventHandle>();
    return kSuccess;
  });
}

Result cuEventRecord(Event event, Stream stream) {
  return onStream(stream, [&](Queue &queue) {
    *event = {&queue, queue.getNumGiven(), queue.capture != nullptr};
    return kSuccess;
  });
}

Result cuStreamWaitEvent(Stream stream, Event event, unsigned) {
  return onStream(stream, [&](Queue &queue) {
    if (!event->queue || (event->isCaptured && event->queue == &queue))
      return kSuccess;
    if (queue.capture)
      return ruin(*queue.capture, kCaptureIsolation);
    if (event->isCaptured)
      return kCaptureUnsupported;
    return enqueue(queue, waitFor(*event->queue, event->count));
  });
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

Result cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, captureMode);
  return kSuccess;
}

Result cuStreamIsCapturing(Stream stream, int *status) {
  return onStream(stream, [&](Queue &queue) {
    *status = !queue.capture ? kNotCapturing : queue.capture->isValid ? 1 : 2;
    return kSuccess;
  });
}

Result cuStreamBeginCapture_v2(Stream stream, int mode) {
  return onStream(stream, [&](Queue &queue) {
    if (queue.capture || &queue == &queue.device->getLegacyQueue() ||
        mode != kGlobalCapture)
      return kCaptureUnsupported;
    queue.capture = std::make_unique<Capture>();
    return kSuccess;
  });
}

Result cuStreamEndCapture(Stream stream, CapturedGraph *graph) {
  return onStream(stream, [&](Queue &queue) {
    std::unique_ptr<Capture> capture = std::move(queue.capture);
    if (!capture || !capture->isValid)
      return kCaptureInvalidated;
    *graph = reinterpret_cast<CapturedGraph>(
        &(create<Capture>() = std::move(*capture)));
    return kSuccess;
  });
}

Result cuGraphInstantiateWithFlags(CapturedGraph *executable,
                                   CapturedGraph graph, uint64_t flags) {
  *executable = graph;
  return flags ? kInvalidValue : kSuccess;
}

Result cuGraphLaunch(CapturedGraph graph, Stream stream) {
  return onStream(stream, [&](Queue &queue) {
    return enqueue(queue, [graph] {
      for (const Work &work : reinterpret_cast<Capture *>(graph)->work)
        work();
    });
  });
}
