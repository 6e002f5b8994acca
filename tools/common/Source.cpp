//===- Source.cpp - A program from the command line -----------------------===//

#include "Source.h"

#include <cstring>
#include <fstream>

using namespace edgewise;

static std::string readText(const std::string &path) {
  std::ifstream stream(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  stream.peek();
  if (stream.fail())
    throw Error(EW_INVALID_ARGUMENT, "cannot read '", path,
                "': ", std::strerror(errno));
  return {std::istreambuf_iterator<char>(stream), {}};
}

Source::Source(const Options &options, bool needsInputs) {
  std::string text = readText(options.file);
  Clock::time_point start = Clock::now();
  EwProgram *created = nullptr;
  for (const std::string &entry : options.entries.empty()
                                      ? std::vector<std::string>{"main"}
                                      : options.entries) {
    throwIfFailed(
        ewProgramCreate(text.data(), text.size(),
                        options.file == "-" ? "<stdin>" : options.file.c_str(),
                        entry.c_str(), &created));
    programs.emplace_back(created, ewProgramDestroy);
    if (!options.grad.empty())
      throwIfFailed(ewProgramDifferentiate(created, options.grad.data(),
                                           options.grad.size(),
                                           options.withResults));
  }
  parseTime = Clock::now() - start;

  if (needsInputs || !options.inputs.empty())
    inputs = readInputs(*ewProgramGetSignature(created), options);
  for (const io::Array &input : inputs)
    examples.push_back(input.getTensor());
  compileOptions = {options.device.c_str(),
                    options.cpu.c_str(),
                    examples.empty() ? nullptr : examples.data(),
                    !options.fuse,
                    !options.specialize,
                    options.machine ? options.machine->c_str() : nullptr};
}

std::vector<EwProgram *> Source::getPrograms() const {
  std::vector<EwProgram *> pointers;
  pointers.reserve(programs.size());
  for (const auto &program : programs)
    pointers.push_back(program.get());
  return pointers;
}
