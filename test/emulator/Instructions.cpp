//===- Instructions.cpp - What each PTX instruction does ------------------===//
//
// A register holds its value extended to 64 bits, and is read by its low bits.
// Approximate functions are computed exactly.
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <sstream>

using namespace edgewise::emulator;

using Execute = Instruction::Execute;
using Half = _Float16;

/// The type `f16x2`.
struct Halves {};

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <typename T>
constexpr int kBits = 8 * sizeof(T);

/// Holds any product of two `T`s.
template <typename T>
using Wide =
    std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

/// An f16 is read as the float that it is.
template <typename T>
static auto read(const Thread &thread, const Instruction &in, unsigned operand,
                 int shift = 0) {
  uint64_t bits = thread.registers[in.operands[operand]] >> shift;
  if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1) != 0;
  } else {
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return static_cast<std::conditional_t<std::is_same_v<T, Half>, float, T>>(
        value);
  }
}

template <typename T>
static uint64_t toBits(T value) {
  uint64_t bits = 0;
  if constexpr (std::is_integral_v<T>)
    bits = static_cast<uint64_t>(value);
  else
    std::memcpy(&bits, &value, sizeof value);
  return bits;
}

static uint64_t &getTarget(Thread &thread, const Instruction &in,
                           unsigned operand = 0) {
  return thread.registers[in.operands[operand]];
}

/// Runs `Function`, which takes up to three operands of type `T`.
template <typename T, typename Function>
static void apply(Thread &thread, const Instruction &in) {
  auto compute = [&]<typename U>(U, int shift) {
    auto get = [&](unsigned operand) {
      return read<U>(thread, in, operand, shift);
    };
    return toBits(static_cast<U>(Function()(get(1), get(2), get(3)))) << shift;
  };
  if constexpr (std::is_same_v<T, Halves>)
    getTarget(thread, in) = compute(Half(), 0) | compute(Half(), 16);
  else
    getTarget(thread, in) = compute(T(), 0);
}

#define EDGEWISE_OP(op, expression)                                            \
  if (name == (op))                                                            \
  return apply<T, decltype([](auto a, auto b, auto c) { return expression; })>

namespace {
/// An opcode. Each modifier that is understood is taken from it.
struct Opcode {
  explicit Opcode(const std::string &text) {
    std::istringstream parts(text);
    std::getline(parts, name, '.');
    for (std::string part; std::getline(parts, part, '.');)
      modifiers.push_back(part);
  }

  bool take(std::string_view modifier) {
    return std::erase(modifiers, modifier) > 0;
  }

  /// Takes the last modifier, and calls `body` with a value of that type.
  template <typename Body>
  Execute withType(Body body) {
    std::string type = modifiers.empty() ? "" : modifiers.back();
    modifiers.resize(modifiers.size() - !modifiers.empty());
    if (type.starts_with('b'))
      type[0] = 'u';
    Execute execute = nullptr;
    auto match = [&](std::string_view own, auto value) {
      if (type == own)
        execute = body(value);
    };
    match("pred", bool());
    match("u8", uint8_t());
    match("u16", uint16_t());
    match("u32", uint32_t());
    match("u64", uint64_t());
    match("s8", int8_t());
    match("s16", int16_t());
    match("s32", int32_t());
    match("s64", int64_t());
    match("f16", Half());
    match("f16x2", Halves());
    match("f32", float());
    match("f64", double());
    return execute;
  }

  std::string name;
  std::vector<std::string> modifiers;
};
} // namespace

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Returns the greater, with +0 above -0. A NaN loses, or wins if `keepsNaN`.
template <typename T>
static T getMaximum(T a, T b, bool keepsNaN) {
  if (std::isnan(a) || std::isnan(b))
    return keepsNaN ? NAN : std::fmax(a, b);
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

template <typename T>
static Execute decodeFloat(Opcode &opcode) {
  const std::string &name = opcode.name;
  opcode.take("approx");
  if (opcode.take("NaN")) {
    EDGEWISE_OP("max", getMaximum(a, b, true));
    EDGEWISE_OP("min", -getMaximum(-a, -b, true));
  }
  EDGEWISE_OP("max", getMaximum(a, b, false));
  EDGEWISE_OP("min", -getMaximum(-a, -b, false));
  EDGEWISE_OP("add", a + b);
  EDGEWISE_OP("sub", a - b);
  EDGEWISE_OP("mul", a * b);
  EDGEWISE_OP("div", a / b);
  EDGEWISE_OP("fma", std::fma(a, b, c));
  EDGEWISE_OP("neg", -a);
  EDGEWISE_OP("abs", std::abs(a));
  EDGEWISE_OP("copysign", std::copysign(b, a));
  EDGEWISE_OP("rcp", 1 / a);
  EDGEWISE_OP("sqrt", std::sqrt(a));
  EDGEWISE_OP("rsqrt", 1 / std::sqrt(a));
  EDGEWISE_OP("ex2", std::exp2(a));
  EDGEWISE_OP("lg2", std::log2(a));
  return nullptr;
}

/// The multi-word arithmetic of libdevice, on 32 bits.
static Execute decodeWithCarry(Opcode &opcode, Instruction &instruction) {
  enum {
    kUsesCarry = 1,
    kSetsCarry = 2,
    kSubtracts = 4,
    kMultiplies = 8,
    kTakesHigh = 16
  };
  const std::string &name = opcode.name;
  opcode.take("lo");
  instruction.detail =
      name.ends_with('c') * kUsesCarry | opcode.take("cc") * kSetsCarry |
      name.starts_with("sub") * kSubtracts |
      name.starts_with("mad") * kMultiplies | opcode.take("hi") * kTakesHigh;
  return [](Thread &thread, const Instruction &in) {
    uint64_t a = read<uint32_t>(thread, in, 1),
             b = read<uint32_t>(thread, in, 2);
    if (in.detail & kMultiplies) {
      a = static_cast<uint32_t>(a * b >> (in.detail & kTakesHigh ? 32 : 0));
      b = read<uint32_t>(thread, in, 3);
    }
    b += in.detail & kUsesCarry && thread.carry;
    uint64_t result = in.detail & kSubtracts ? a - b : a + b;
    if (in.detail & kSetsCarry)
      thread.carry = result >> 32;
    getTarget(thread, in) = static_cast<uint32_t>(result);
  };
}

/// The instructions whose operands differ in type.
template <typename T>
static Execute decodeBits(Opcode &opcode) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::string &name = opcode.name;
  if (name == "shl" || name == "shr") {
    auto shift = []<bool IsLeft>(std::bool_constant<IsLeft>) -> Execute {
      return [](Thread &thread, const Instruction &in) {
        Wide<T> value = read<T>(thread, in, 1);
        unsigned count =
            std::min<unsigned>(read<uint32_t>(thread, in, 2), kBits<T>);
        getTarget(thread, in) =
            toBits(static_cast<T>(IsLeft ? value << count : value >> count));
      };
    };
    return name == "shl" ? shift(std::true_type()) : shift(std::false_type());
  }
  if (name == "bfe")
    return [](Thread &thread, const Instruction &in) {
      int first = read<uint8_t>(thread, in, 2),
          length = read<uint8_t>(thread, in, 3);
      Wide<T> field =
          Wide<T>{read<T>(thread, in, 1)} >> std::min(first, kBits<T>);
      int spare = 128 - std::min(length, kBits<T>);
      getTarget(thread, in) =
          length ? toBits(static_cast<T>(field << spare >> spare)) : 0;
    };
  if (opcode.take("wide"))
    return [](Thread &thread, const Instruction &in) {
      getTarget(thread, in) =
          toBits(read<T>(thread, in, 1)) * toBits(read<T>(thread, in, 2)) +
          (in.numOperands > 3 ? getTarget(thread, in, 3) : 0);
    };
  if (name == "prmt")
    return [](Thread &thread, const Instruction &in) {
      uint64_t bytes = getTarget(thread, in, 2) << 32 |
                       read<uint32_t>(thread, in, 1),
               result = 0;
      for (int index = 0; index < 4; ++index) {
        unsigned choice = read<uint8_t>(thread, in, 3, 4 * index);
        auto byte = static_cast<int8_t>(bytes >> 8 * (choice & 7));
        result |= uint64_t{static_cast<uint8_t>(choice & 8 ? byte >> 7 : byte)}
                  << 8 * index;
      }
      getTarget(thread, in) = result;
    };
  if (name == "shf" && opcode.take("wrap")) {
    if (opcode.take("l"))
      EDGEWISE_OP("shf", (toBits(b) << 32 | a) << (c & 31) >> 32);
    if (opcode.take("r"))
      EDGEWISE_OP("shf", (toBits(b) << 32 | a) >> (c & 31));
  }
  EDGEWISE_OP("popc", std::popcount<Unsigned>(a));
  EDGEWISE_OP("clz", std::countl_zero<Unsigned>(a));
  EDGEWISE_OP("brev", __builtin_bitreverse64(a) >> (64 - kBits<T>));
  return nullptr;
}

template <typename T>
static Execute decodeInteger(Opcode &opcode) {
  const std::string &name = opcode.name;
  if (opcode.take("hi")) {
    EDGEWISE_OP("mul", Wide<T>{a} * b >> kBits<T>);
    return nullptr;
  }
  if (opcode.take("lo")) {
    EDGEWISE_OP("mul", toBits(a) * toBits(b));
    EDGEWISE_OP("mad", toBits(a) * toBits(b) + toBits(c));
  }
  EDGEWISE_OP("add", toBits(a) + toBits(b));
  EDGEWISE_OP("sub", toBits(a) - toBits(b));
  EDGEWISE_OP("neg", -toBits(a));
  EDGEWISE_OP("abs", a > 0 ? toBits(a) : -toBits(a));
  EDGEWISE_OP("div", b ? Wide<T>{a} / b : -1);
  EDGEWISE_OP("rem", b ? Wide<T>{a} % b : -1);
  EDGEWISE_OP("max", std::max(a, b));
  EDGEWISE_OP("min", std::min(a, b));
  EDGEWISE_OP("and", a & b);
  EDGEWISE_OP("or", a | b);
  EDGEWISE_OP("xor", a ^ b);
  EDGEWISE_OP("not", ~a);
  return decodeBits<T>(opcode);
}

static Execute decodeLogic(const std::string &name) {
  using T = bool;
  EDGEWISE_OP("and", a && b);
  EDGEWISE_OP("or", a || b);
  EDGEWISE_OP("xor", a != b);
  EDGEWISE_OP("not", !a);
  return nullptr;
}

template <typename T>
static Execute decodeComparison(Opcode &opcode, Instruction &instruction) {
  enum { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
  // Each at the position of the outcomes that it accepts.
  static constexpr std::array kNames = {"",    "lt",  "eq",  "le",  "gt",
                                        "ne",  "ge",  "num", "nan", "ltu",
                                        "equ", "leu", "gtu", "neu", "geu"};
  while (!opcode.take(kNames[instruction.detail]))
    if (++instruction.detail == kNames.size())
      return nullptr;
  return [](Thread &thread, const Instruction &in) {
    using Element = std::conditional_t<std::is_same_v<T, Halves>, Half, T>;
    for (unsigned lane = 0; lane < in.numLeading; ++lane) {
      auto a = read<Element>(thread, in, in.numLeading, lane ? 16 : 0);
      auto b = read<Element>(thread, in, in.numLeading + 1, lane ? 16 : 0);
      int outcome = a < b    ? kLess
                    : a == b ? kEqual
                    : a > b  ? kGreater
                             : kUnordered;
      getTarget(thread, in, lane) = (in.detail & outcome) != 0;
    }
  };
}

/// The instruction's mode does the rounding; its detail says whether that is to
/// a whole number.
template <typename To, typename From>
static void convert(Thread &thread, const Instruction &in) {
  auto value = read<From>(thread, in, 1);
  if constexpr (!std::is_integral_v<From>) {
    value = in.detail ? std::nearbyint(value) : value;
    if constexpr (kIsInteger<To>) {
      using Limits = std::numeric_limits<To>;
      getTarget(thread, in) =
          std::isnan(value) ? 0
                            : toBits(static_cast<To>(std::clamp<long double>(
                                  value, Limits::min(), Limits::max())));
      return;
    }
  }
  if constexpr (std::is_same_v<To, Halves>)
    getTarget(thread, in) =
        toBits(static_cast<Half>(value)) << 16 |
        toBits(static_cast<Half>(read<From>(thread, in, 2)));
  else
    getTarget(thread, in) = toBits(static_cast<To>(value));
}

template <typename From>
static Execute decodeConversion(Opcode &opcode) {
  return opcode.withType([&]<typename T>(T) -> Execute {
    if constexpr (std::is_same_v<T, float>)
      if (opcode.take("sat"))
        return apply<T, decltype([](float a, float, float) {
                       return a > 0 ? std::min(a, 1.0F) : 0;
                     })>;
    if constexpr (std::is_same_v<From, Halves>)
      return nullptr;
    else
      return convert<T, From>;
  });
}

//===----------------------------------------------------------------------===//
// Moves and memory
//===----------------------------------------------------------------------===//

template <typename T>
static Execute decodeMove(const Instruction &instruction) {
  if (instruction.numOperands == 2)
    return apply<T, decltype([](auto a, auto, auto) { return a; })>;
  if (instruction.numLeading > 1)
    return [](Thread &thread, const Instruction &in) {
      uint64_t whole = getTarget(thread, in, in.numLeading);
      for (unsigned part = 0; part < in.numLeading; ++part)
        getTarget(thread, in, part) = whole >> part * kBits<T> / in.numLeading;
    };
  return [](Thread &thread, const Instruction &in) {
    unsigned width = kBits<T> / (in.numOperands - 1);
    uint64_t whole = 0;
    for (unsigned part = in.numOperands; part-- > 1;)
      whole =
          whole << width | getTarget(thread, in, part) % (uint64_t{1} << width);
    getTarget(thread, in) = whole;
  };
}

template <typename T, typename Function>
static void update(Thread &thread, const Instruction &in) {
  auto *cell = reinterpret_cast<T *>(
      thread.access(getTarget(thread, in, 1) + in.detail, sizeof(T)));
  T old = *cell;
  *cell = static_cast<T>(Function()(old, read<T>(thread, in, 2)));
  getTarget(thread, in) = toBits(old);
}

/// Only integers have atomics: a sum of floats would depend on their order.
template <typename T>
static Execute decodeAtomic(Opcode &opcode) {
  if (opcode.take("add"))
    return update<T, decltype([](T a, T b) { return toBits(a) + toBits(b); })>;
  if (opcode.take("min"))
    return update<T, decltype([](T a, T b) { return std::min(a, b); })>;
  if (opcode.take("max"))
    return update<T, decltype([](T a, T b) { return std::max(a, b); })>;
  if (opcode.take("exch"))
    return update<T, decltype([](T, T b) { return b; })>;
  return nullptr;
}

template <typename T>
static Execute decodeAccess(Opcode &opcode, const Instruction &instruction) {
  if (opcode.take("param"))
    return instruction.detail ? nullptr : decodeMove<T>(instruction);
  // The address says which memory it is, and the operands how long a vector.
  for (const char *modifier :
       {"global", "shared", "local", "nc", "to", "v2", "v4"})
    opcode.take(modifier);
  if (opcode.name == "ld")
    return [](Thread &thread, const Instruction &in) {
      T elements[4];
      thread.load(getTarget(thread, in, in.numLeading) + in.detail, sizeof(T),
                  in.numLeading, elements);
      for (unsigned index = 0; index < in.numLeading; ++index)
        getTarget(thread, in, index) = toBits(elements[index]);
    };
  if (opcode.name == "st")
    return [](Thread &thread, const Instruction &in) {
      unsigned count = in.numOperands - 1;
      char *data =
          thread.access(getTarget(thread, in) + in.detail, count * sizeof(T));
      for (unsigned index = 0; index < count; ++index)
        std::memcpy(data + index * sizeof(T), &getTarget(thread, in, index + 1),
                    sizeof(T));
    };
  if constexpr (kIsInteger<T>)
    if (opcode.name == "atom")
      return decodeAtomic<T>(opcode);
  return decodeMove<T>(instruction);
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

template <Thread::State Next>
static void stop(Thread &thread, const Instruction &) {
  thread.state = Next;
}

static Execute decodeControl(Opcode &opcode) {
  using enum Thread::State;
  const std::string &name = opcode.name;
  opcode.take("uni");
  if (name == "bra")
    return [](Thread &thread, const Instruction &in) {
      thread.next = getTarget(thread, in);
    };
  if (name == "pmevent") {
    opcode.take("mask");
    return [](Thread &, const Instruction &) {};
  }
  if (name == "ret")
    return stop<Done>;
  if (name == "bar" && opcode.take("sync"))
    return opcode.take("warp") ? stop<AtWarpBarrier> : stop<AtBarrier>;
  if (name == "shfl" && opcode.take("sync") && opcode.take("idx") &&
      opcode.take("b32"))
    return stop<AtShuffle>;
  if (name == "match" && opcode.take("sync") && opcode.take("any") &&
      opcode.take("b32"))
    return stop<AtMatch>;
  return nullptr;
}

template <typename T>
static Execute decodeTyped(Opcode &opcode, Instruction &instruction) {
  const std::string &name = opcode.name;
  if (name == "setp")
    return decodeComparison<T>(opcode, instruction);
  if (name == "cvt")
    return decodeConversion<T>(opcode);
  if (name == "selp")
    return [](Thread &thread, const Instruction &in) {
      getTarget(thread, in) =
          getTarget(thread, in, read<bool>(thread, in, 3) ? 1 : 2);
    };
  if (name == "mov" || name == "ld" || name == "st" || name == "cvta" ||
      name == "atom")
    return decodeAccess<T>(opcode, instruction);
  if (std::is_same_v<T, uint32_t> &&
      (std::ranges::count(opcode.modifiers, "cc") || name == "addc" ||
       name == "subc" || name == "madc"))
    return decodeWithCarry(opcode, instruction);
  if constexpr (std::is_same_v<T, bool>)
    return decodeLogic(name);
  else if constexpr (kIsInteger<T>)
    return decodeInteger<T>(opcode);
  else
    return decodeFloat<T>(opcode);
}

void edgewise::emulator::decode(const std::string &text,
                                Instruction &instruction) {
  Opcode opcode(text);
  instruction.flushesToZero = opcode.take("ftz");
  for (const auto &[name, mode] :
       {std::pair<std::string, int>{"rn", FE_TONEAREST},
        {"rm", FE_DOWNWARD},
        {"rp", FE_UPWARD},
        {"rz", FE_TOWARDZERO}}) {
    bool isWhole = opcode.take(name + "i");
    if (isWhole || opcode.take(name)) {
      instruction.rounding = mode;
      instruction.detail = isWhole;
    }
  }

  instruction.execute = decodeControl(opcode);
  if (!instruction.execute)
    instruction.execute = opcode.withType(
        [&]<typename T>(T) { return decodeTyped<T>(opcode, instruction); });
  if (!instruction.execute || !opcode.modifiers.empty())
    throw Fault("unknown PTX instruction " + text);
}
