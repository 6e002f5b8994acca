//===- Source.h - A program from the command line ---------------*- C++ -*-===//

#ifndef EDGEWISE_TOOLS_COMMON_SOURCE_H
#define EDGEWISE_TOOLS_COMMON_SOURCE_H

#include "Inputs.h"
#include "Runner.h"
#include "edgewise/Engine/Compiler.h"

namespace edgewise {

/// A parsed program, with its inputs if any are given.
class Source {
public:
  /// If `needsInputs`, it is an error to give none.
  Source(const Options &options, bool needsInputs);

  /// Returns one for each entry.
  std::vector<EwProgram *> getPrograms() const;
  const EwCompileOptions *getCompileOptions() const { return &compileOptions; }
  Milliseconds getParseTime() const { return parseTime; }
  /// Prints those that compiling has given so far.
  void printWarnings() const;
  /// The compile options are spent afterwards.
  std::vector<io::Array> takeInputs() { return std::move(inputs); }

  /// Returns what has read the shapes, and so has the graph files parsed.
  io::InputReader takeReader() { return std::move(reader); }

private:
  void readShapes(const EwSignature &signature, const Options &options);

  std::vector<std::unique_ptr<EwProgram, decltype(&ewProgramDestroy)>> programs;
  Milliseconds parseTime{};
  io::InputReader reader;
  std::vector<io::Array> inputs;
  std::vector<EwTensor> examples;
  std::string cpu;
  EwCompileOptions compileOptions = {};
};

} // namespace edgewise

#endif // EDGEWISE_TOOLS_COMMON_SOURCE_H
