//===- Context.h - What the emulated functions share ------------*- C++ -*-===//

#ifndef EDGEWISE_TEST_EMULATOR_CONTEXT_H
#define EDGEWISE_TEST_EMULATOR_CONTEXT_H

#include "Device.h"
#include "Exports.h"

namespace edgewise::emulator {

/// Runs `body` under the emulator's lock, on the device whose context is
/// current, unless a fault has ruined it. All that follows needs that lock.
Result inContext(const std::function<Result(Device &)> &body);

/// Like that, on one of its streams.
Result onStream(Stream stream, const std::function<Result(Queue &)> &body);

/// Adds to what `ewEmulatorGetCount` gives.
int64_t &getCount(const std::string &name);

/// Gives `queue` work, or has its capture record that.
Result enqueue(Queue &queue, Work work);

/// For the calls that CUDA refuses while any stream is captured, unless the
/// thread is in relaxed mode. A refusal ruins those captures.
Result checkNoCapture(Device &device);

} // namespace edgewise::emulator

#endif // EDGEWISE_TEST_EMULATOR_CONTEXT_H
