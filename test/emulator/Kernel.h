//===- Kernel.h - PTX, decoded ----------------------------------*- C++ -*-===//
//
// The emulator interprets the very text that a driver would be given. It knows
// the part of PTX that LLVM and libdevice emit, and refuses the rest by name.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_TEST_EMULATOR_KERNEL_H
#define EDGEWISE_TEST_EMULATOR_KERNEL_H

#include <array>
#include <cfenv>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace edgewise::emulator {

class Device;
struct Instruction;

/// Fresh memory is a huge negative number in every type, rather than 0.
constexpr char kPoison = '\xFB';

/// Where shared and local memory lie in the address space.
constexpr uint64_t kSharedBase = 1 << 24, kLocalBase = 2 << 24;

/// The first registers of every kernel. Each operand is a register: constants,
/// parameters, labels and addresses get their own.
enum Special : uint32_t {
  kTrue,
  kThread,
  kBlockSize,
  kBlock,
  kGridSize,
  kNumSpecials
};

struct Thread {
  enum class State {
    Running,
    AtShuffle,
    AtMatch,
    AtWarpBarrier,
    AtBarrier,
    Done
  };

  /// Returns the bytes at `address`. Throws if hardware would fault.
  char *access(uint64_t address, size_t bytes);
  /// Reads `count` elements of `bytes` each. LLVM widens a load to a whole
  /// aligned vector, which cannot fault if its first element is there. So any
  /// later one that lies past an allocation is garbage, and not an error.
  void load(uint64_t address, size_t bytes, size_t count, void *elements);

  uint64_t *registers;
  Device *device;
  std::span<char> shared;
  std::span<char> local;
  size_t next = 0;
  State state = State::Running;
  bool carry = false;
};

struct Instruction {
  using Execute = void (*)(Thread &, const Instruction &);

  Execute execute;
  /// It runs only if this register holds `guardValue`.
  uint32_t guard = kTrue;
  bool guardValue = true;
  int rounding = FE_TONEAREST;
  bool flushesToZero = false;
  /// Lists are flattened.
  std::array<uint32_t, 6> operands = {};
  uint32_t numOperands = 0;
  /// How many of those the first list held.
  uint32_t numLeading = 0;
  /// What is added to an address, or a comparison's accepted outcomes.
  int64_t detail = 0;
};

/// Sets how `instruction`, which has its operands, runs. Throws if `opcode` is
/// not known in full.
void decode(const std::string &opcode, Instruction &instruction);

struct Kernel {
  struct Parameter {
    uint32_t target;
    size_t bytes;
  };

  std::string name;
  std::vector<Instruction> code;
  std::vector<uint64_t> registers;
  std::vector<Parameter> parameters;
  unsigned maxBlockSize = 1024;
  size_t sharedBytes = 0;
  size_t localBytes = 0;
};

/// Returns the kernels of `text`, and puts its tables on `device`.
std::map<std::string, Kernel> parse(std::string_view text, Device &device);

/// Runs a grid. `registers` are the kernel's, with its parameters set.
void runGrid(const Kernel &kernel, std::vector<uint64_t> registers,
             Device &device, unsigned gridSize, unsigned blockSize);

} // namespace edgewise::emulator

#endif // EDGEWISE_TEST_EMULATOR_KERNEL_H
