//===- Grid.cpp - Runs the threads of a kernel ----------------------------===//
//
// One thread runs at a time, until it has to wait, and one warp runs as far as
// it can before the next starts. So whatever no barrier or shuffle orders
// happens in an extreme order; `EDGEWISE_EMULATE_REVERSE` gives the other.
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include "edgewise/Runtime/Architecture.h"
#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <utility>

using namespace edgewise;
using namespace edgewise::emulator;

using State = Thread::State;

constexpr size_t kWarpThreads = 32;

namespace {
/// Sets IEEE's default treatment of floats while it lives.
struct DefaultFloats {
  DefaultFloats() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloats() { std::fesetenv(&saved); }
  std::fenv_t saved;
};

class Grid {
public:
  explicit Grid(const Kernel &kernel) : kernel(kernel) {}

  void runBlock(std::span<Thread> threads) const;

  template <typename Body>
  void forEach(size_t size, Body body) const {
    for (size_t index = 0; index < size; ++index)
      body(isReversed ? size - 1 - index : index);
  }

private:
  void run(Thread &thread) const;
  void runWarp(std::span<Thread> warp) const;
  bool exchange(std::span<Thread> warp, unsigned lane) const;

  /// Returns an operand of the instruction that `thread` waits at; -1 is the
  /// last.
  uint64_t &getOperand(const Thread &thread, int operand) const {
    const Instruction &in = kernel.code[thread.next - 1];
    return thread.registers[in.operands[operand < 0 ? in.numOperands + operand
                                                    : operand]];
  }

  const Kernel &kernel;
  bool isReversed = std::getenv("EDGEWISE_EMULATE_REVERSE");
};
} // namespace

void Grid::run(Thread &thread) const {
  const Instruction *code = kernel.code.data();
  while (thread.state == State::Running) {
    const Instruction &in = code[thread.next++];
    if ((thread.registers[in.guard] & 1) != in.guardValue)
      continue;
    if (in.rounding != FE_TONEAREST)
      std::fesetround(in.rounding);
    if (in.flushesToZero)
      setFlushToZero(true);
    in.execute(thread, in);
    if (in.rounding != FE_TONEAREST)
      std::fesetround(FE_TONEAREST);
    if (in.flushesToZero)
      setFlushToZero(false);
  }
}

/// Completes the shuffle, match or barrier that `lane` waits at, if all its
/// lanes have come.
bool Grid::exchange(std::span<Thread> warp, unsigned lane) const {
  State state = warp[lane].state;
  auto mask = static_cast<uint32_t>(getOperand(warp[lane], -1));
  if (!(mask >> lane & 1))
    throw Fault(concat("lane ", lane, " is not in its own mask"));
  auto forEachMember = [&](auto body) {
    for (uint32_t rest = mask; rest; rest &= rest - 1)
      body(std::countr_zero(rest));
  };
  bool isReady = true;
  forEachMember([&](int member) {
    isReady = isReady && warp[member].state == state &&
              static_cast<uint32_t>(getOperand(warp[member], -1)) == mask;
  });
  if (!isReady)
    return false;

  if (state == State::AtWarpBarrier) {
    forEachMember([&](int member) { warp[member].state = State::Running; });
    return true;
  }

  std::array<uint32_t, kWarpThreads> values = {};
  forEachMember(
      [&](int member) { values[member] = getOperand(warp[member], 1); });
  forEachMember([&](int member) {
    uint32_t result = 0;
    if (state == State::AtMatch) {
      forEachMember([&](int other) {
        result |= uint32_t{values[other] == values[member]} << other;
      });
    } else {
      uint64_t source = getOperand(warp[member], 2) % kWarpThreads;
      if (!(mask >> source & 1) ||
          getOperand(warp[member], 3) != kWarpThreads - 1)
        throw Fault(concat("lane ", member, " reads lane ", source,
                           ", which is not in the shuffle"));
      result = values[source];
    }
    getOperand(warp[member], 0) = result;
    warp[member].state = State::Running;
  });
  return true;
}

void Grid::runWarp(std::span<Thread> warp) const {
  for (bool isMoving = true; std::exchange(isMoving, false);) {
    forEach(kWarpThreads, [&](size_t lane) { run(warp[lane]); });
    bool isWaiting = false;
    for (unsigned lane = 0; lane < kWarpThreads; ++lane) {
      if (warp[lane].state == State::AtShuffle ||
          warp[lane].state == State::AtMatch ||
          warp[lane].state == State::AtWarpBarrier) {
        isWaiting = true;
        isMoving |= exchange(warp, lane);
      }
    }
    if (isWaiting && !isMoving)
      throw Fault("a lane waits for one that never comes");
  }
}

void Grid::runBlock(std::span<Thread> threads) const {
  for (;;) {
    forEach(threads.size() / kWarpThreads, [&](size_t warp) {
      runWarp(threads.subspan(warp * kWarpThreads, kWarpThreads));
    });
    if (std::ranges::any_of(threads, [&](const Thread &thread) {
          return thread.state != threads[0].state ||
                 (thread.state == State::AtBarrier &&
                  thread.next != threads[0].next);
        }))
      throw Fault("only some threads of a block reach a barrier");
    if (threads[0].state == State::Done)
      return;
    for (Thread &thread : threads)
      thread.state = State::Running;
  }
}

void emulator::runGrid(const Kernel &kernel, std::vector<uint64_t> initial,
                       Device &device, unsigned gridSize,
                       unsigned blockSize) try {
  DefaultFloats floats;
  initial[kBlockSize] = blockSize;
  initial[kGridSize] = gridSize;
  std::vector<std::vector<uint64_t>> registers(blockSize);
  std::vector<std::vector<char>> locals(blockSize);
  std::vector<char> shared;
  std::vector<Thread> threads(blockSize);

  Grid grid(kernel);
  grid.forEach(gridSize, [&](size_t block) {
    shared.assign(kernel.sharedBytes, kPoison);
    initial[kBlock] = block;
    for (unsigned thread = 0; thread < blockSize; ++thread) {
      initial[kThread] = thread;
      registers[thread] = initial;
      locals[thread].assign(kernel.localBytes, kPoison);
      threads[thread] = {registers[thread].data(), &device, shared,
                         locals[thread]};
    }
    grid.runBlock(threads);
  });
} catch (const Fault &fault) {
  throw Fault(concat("in ", kernel.name, ", ", fault.what()));
}
