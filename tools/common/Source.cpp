//===- Source.cpp - A program from the command line -----------------------===//

#include "Source.h"
#include "Job.h"
#include "Shards.h"

#include <array>
#include <cstring>
#include <fstream>
#include <iostream>

using namespace edgewise;

constexpr size_t kMaxProgramBytes = size_t{1} << 28;
/// With resources, such as a model's weights, which text spells in hex.
constexpr size_t kMaxBytesWithResources = kMaxProgramBytes + (size_t{1} << 31);

static bool mayHaveResources(std::string_view start) {
  return start.starts_with("ML\xEFR") ||
         start.find("dialect_resources") != std::string_view::npos;
}

static std::string readText(const std::string &path) {
  std::ifstream stream(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  stream.peek();
  if (stream.fail())
    throw Error(EW_INVALID_ARGUMENT, "cannot read '", path,
                "': ", std::strerror(errno));
  std::string text;
  size_t limit = kMaxProgramBytes;
  for (std::array<char, 1 << 16> chunk;
       stream.read(chunk.data(), chunk.size()).gcount();) {
    size_t size = text.size() + stream.gcount();
    if (size > limit && mayHaveResources(text))
      limit = kMaxBytesWithResources;
    if (size > limit)
      throw Error(EW_INVALID_ARGUMENT, "'", path,
                  "' is longer than the limit of ", limit, " bytes");
    text.append(chunk.data(), stream.gcount());
  }
  return text;
}

static void differentiate(EwProgram *program, const Options &options) {
  if (options.gradName)
    throwIfFailed(ewProgramRename(program, options.gradName->c_str()));
  if (!options.grad.empty())
    throwIfFailed(ewProgramDifferentiate(program, options.grad.data(),
                                         options.grad.size(),
                                         options.withResults));
  for (const std::vector<uint32_t> &arguments : options.thenGrad)
    throwIfFailed(ewProgramDifferentiate(
        program, arguments.data(), arguments.size(), /*withResults=*/false));
}

Source::Source(const Options &options, bool needsInputs) {
  std::string text = readText(options.file);
  Clock::time_point start = Clock::now();
  auto addProgram = [&](const std::string &entry) {
    EwProgram *created = nullptr;
    throwIfFailed(
        ewProgramCreate(text.data(), text.size(),
                        options.file == "-" ? "<stdin>" : options.file.c_str(),
                        entry.c_str(), &created));
    programs.emplace_back(created, ewProgramDestroy);
    throwIfFailed(ewProgramSetMemory(created, options.memory.c_str()));
    return created;
  };
  for (const std::string &entry : options.entries.empty()
                                      ? std::vector<std::string>{"main"}
                                      : options.entries) {
    if (options.gradName)
      addProgram(entry);
    differentiate(addProgram(entry), options);
  }
  parseTime = Clock::now() - start;

  const EwSignature &signature = *ewProgramGetSignature(programs.back().get());
  // Which rows a program that is sharded already takes depends on the rank.
  if (isSharded(signature)) {
    if (options.shard)
      throw Error(EW_INVALID_ARGUMENT, "'", options.file,
                  "' is sharded already; run it without --shard");
  } else if (needsInputs || !options.inputs.empty()) {
    if (options.shard)
      readShapes(signature, options);
    else
      inputs = readInputs(signature, options);
  }
  if (!options.shard)
    for (const io::Array &input : inputs)
      examples.push_back(input.getTensor());
  cpu = options.target ? *options.target + ":" + options.cpu.value_or("")
                       : options.cpu.value_or("native");
  compileOptions = {
      options.device.c_str(),
      cpu.c_str(),
      examples.empty() ? nullptr : examples.data(),
      !options.fuse,
      !options.specialize,
      options.machine ? options.machine->c_str() : nullptr,
      options.shard ? static_cast<uint32_t>(getLaunchedWorld().size) : 0};
}

/// Which rows a rank reads is known only once the program is compiled. All
/// ranks get the same examples, so that they compile the same code.
void Source::readShapes(const EwSignature &signature, const Options &options) {
  announceInputs(reader, signature, options);
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments)) {
    size_t index = examples.size();
    if (parameter.rank == 0) {
      examples.push_back(
          inputs.emplace_back(readInput(reader, options, index, parameter))
              .getTensor());
      continue;
    }
    EwTensor &example = examples.emplace_back(
        EwTensor{nullptr, parameter.dtype, parameter.rank});
    withInput(options, index, [&](const std::string &text) {
      std::ranges::copy(reader.readShape(text, parameter), example.shape);
    });
    if (namesRank(options.inputs[index]))
      example.shape[0] = parameter.shape[0] == EW_DYNAMIC
                             ? getSum(example.shape[0])
                             : parameter.shape[0];
  }
}

std::vector<EwProgram *> Source::getPrograms() const {
  std::vector<EwProgram *> pointers;
  pointers.reserve(programs.size());
  for (const auto &program : programs)
    pointers.push_back(program.get());
  return pointers;
}

void Source::printWarnings() const {
  EwWriter print = [](const char *text, size_t size, void *) {
    std::cerr << "warning: " << std::string_view(text, size) << '\n';
  };
  for (const auto &program : programs)
    ewProgramTakeWarnings(program.get(), print, nullptr);
}
