//===- EmulatedGPU.h - A test's part as a framework -------------*- C++ -*-===//

#ifndef EDGEWISE_TEST_UNIT_EMULATEDGPU_H
#define EDGEWISE_TEST_UNIT_EMULATEDGPU_H

#include "../emulator/Exports.h"

#include "gmock/gmock.h"

#include <dlfcn.h>
#include <functional>
#include <map>

/// Gives each test streams and memory on `cuda:0`, as a framework has them.
class EmulatedGPU : public testing::Test {
protected:
  static constexpr EwPlace kGPU = {EW_CUDA, 0};

/// Calls a function of the emulator.
#define CUDA(symbol, ...)                                                      \
  reinterpret_cast<decltype(&(symbol))>(dlsym(emulator, #symbol))(__VA_ARGS__)

  void SetUp() override {
    setenv("EDGEWISE_EMULATE_CUDA", "2", /*replace=*/1);
    ASSERT_EQ(ewStartDevice(kGPU, /*multiplies=*/false), EW_OK);
    emulator = dlopen(EDGEWISE_EMULATOR, RTLD_NOW | RTLD_NOLOAD);
    ASSERT_TRUE(emulator);
    Context context = nullptr;
    ASSERT_EQ(CUDA(cuDevicePrimaryCtxRetain, &context, 0), kSuccess);
    ASSERT_EQ(CUDA(cuCtxPushCurrent_v2, context), kSuccess);
    for (Stream *stream : {&first, &second})
      ASSERT_EQ(CUDA(cuStreamCreate, stream, kNonBlocking), kSuccess);
  }

  void TearDown() override {
    ewSetStream(kGPU, nullptr);
    ewSetAllocator(kGPU, nullptr);
    ewAllowTF32(kGPU, false);
    EXPECT_EQ(CUDA(cuCtxSynchronize), kSuccess) << getFault();
    Context popped = nullptr;
    CUDA(cuCtxPopCurrent_v2, &popped);
  }

  const char *getFault() {
    const char *text = nullptr;
    CUDA(cuGetErrorString, kLaunchFailed, &text);
    return text;
  }
  int64_t count(const char *name) { return CUDA(ewEmulatorGetCount, name); }
  static void use(void *stream) { ewSetStream(kGPU, &stream); }
  void finish(Stream stream) {
    EXPECT_EQ(CUDA(cuStreamSynchronize, stream), kSuccess) << getFault();
  }

  /// Like a caching allocator, but it never reuses a block: it poisons each in
  /// the order of its stream.
  void useAllocator() {
    EwAllocator allocator = {
        [](void *context, size_t bytes, void *stream) {
          return static_cast<EmulatedGPU *>(context)->lend(bytes, stream);
        },
        [](void *context, void *data) {
          static_cast<EmulatedGPU *>(context)->takeBack(data);
        },
        this};
    ASSERT_EQ(ewSetAllocator(kGPU, &allocator), EW_OK);
  }

  void *emulator = nullptr;
  Stream first = nullptr, second = nullptr;
  /// The bytes and the stream of each block that the allocator has given.
  std::map<void *, std::pair<size_t, Stream>> loans;
  /// Called before each loan, which it may refuse.
  std::function<bool()> mayLend = [] { return true; };

private:
  void *lend(size_t bytes, void *stream) {
    if (!mayLend())
      return nullptr;
    int mode = kRelaxedCapture;
    Address data = nullptr;
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    CUDA(cuMemAlloc_v2, &data, bytes);
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    loans[data] = {bytes, static_cast<Stream>(stream)};
    return data;
  }

  void takeBack(void *data) {
    auto [bytes, stream] = loans.extract(data).mapped();
    CUDA(cuMemsetD8Async, data, 0x7F, bytes, stream);
  }
};

#endif // EDGEWISE_TEST_UNIT_EMULATEDGPU_H
