//===- edgewise-run.cpp - Compiles a program in memory and runs it --------===//

#include "Options.h"
#include "Runner.h"
#include "edgewise/Engine/Compiler.h"
#include "edgewise/IO/Input.h"
#include "edgewise/IO/Output.h"

#include <cstring>
#include <fstream>
#include <iostream>
#include <malloc.h>

using namespace edgewise;

using Program = std::unique_ptr<EwProgram, decltype(&ewProgramDestroy)>;
using Executable =
    std::unique_ptr<EwExecutable, decltype(&ewExecutableDestroy)>;

static std::string readSource(const std::string &path) {
  std::ifstream stream(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  stream.peek();
  if (stream.fail())
    throw Error(EW_INVALID_ARGUMENT, "cannot read '", path,
                "': ", std::strerror(errno));
  return {std::istreambuf_iterator<char>(stream), {}};
}

static Program parseProgram(const std::string &source, const Options &options) {
  EwProgram *program = nullptr;
  throwIfFailed(ewProgramCreate(
      source.data(), source.size(),
      options.program == "-" ? "<stdin>" : options.program.c_str(),
      options.entry.c_str(), &program));
  Program owned(program, ewProgramDestroy);
  if (!options.grad.empty())
    throwIfFailed(ewProgramDifferentiate(program, options.grad.data(),
                                         options.grad.size(),
                                         options.withResults));
  return owned;
}

static void checkCount(const EwSignature &signature, size_t expected,
                       const char *noun, const char *flag, size_t given) {
  if (given != expected)
    throw Error(EW_INVALID_ARGUMENT, "@", signature.name, " needs one ", flag,
                " for each ", noun, ", ", expected, " in all, but got ", given);
}

static std::vector<io::Array> readInputs(const EwSignature &signature,
                                         std::span<const std::string> texts,
                                         bool hasCotangents) {
  constexpr size_t kMaxQuoted = 200;
  checkCount(signature, signature.numArguments,
             hasCotangents ? "argument and float result" : "argument",
             "--input", texts.size());
  std::vector<io::Array> arrays;
  for (const std::string &text : texts) {
    std::string name =
        concat("input ", arrays.size(), " (", text.substr(0, kMaxQuoted),
               text.size() > kMaxQuoted ? "...)" : ")");
    try {
      io::Input input = io::readInput(text, signature.arguments[arrays.size()]);
      if (!input.note.empty())
        std::cerr << "note: " << name << ": " << input.note << '\n';
      arrays.push_back(std::move(input.array));
    } catch (const Error &error) {
      throw Error(error.getStatus(), name, ": ", error.what());
    }
  }
  return arrays;
}

static void emit(EwProgram *program, const EwCompileOptions &options,
                 const std::string &stage) {
  auto print = [](const char *text, size_t size, void *) {
    std::cout << std::string_view(text, size);
  };
  throwIfFailed(
      ewProgramEmit(program, &options, stage.c_str(), print, nullptr));
}

static Executable compile(EwProgram *program, const EwCompileOptions &options) {
  EwExecutable *executable = nullptr;
  throwIfFailed(ewProgramCompile(program, &options, &executable));
  return {executable, ewExecutableDestroy};
}

static void run(const Options &options) {
  throwIfFailed(ewSetNumThreads(options.threads));
  std::string source = readSource(options.program);
  Clock::time_point start = Clock::now();
  Program program = parseProgram(source, options);
  Milliseconds compileTime = Clock::now() - start;

  const EwSignature &signature = *ewProgramGetSignature(program.get());
  if (!options.outputs.empty())
    checkCount(signature, signature.numResults, "result", "--output",
               options.outputs.size());
  std::vector<io::Array> inputs;
  if (!options.emit || !options.inputs.empty())
    inputs = readInputs(signature, options.inputs, !options.grad.empty());
  std::vector<EwTensor> arguments(inputs.size());
  std::ranges::transform(inputs, arguments.begin(), &io::Array::getTensor);

  bool specialize = options.specialize && !arguments.empty();
  EwCompileOptions compileOptions = {
      options.device.c_str(), options.cpu.c_str(),
      specialize ? arguments.data() : nullptr, !options.fuse};
  if (options.emit)
    return emit(program.get(), compileOptions, *options.emit);
  start = Clock::now();
  Executable executable = compile(program.get(), compileOptions);
  compileTime += Clock::now() - start;

  Runner runner(*ewExecutableGetFunction(executable.get()), arguments);
  if (options.benchmark)
    std::cout << runner.benchmark(*options.benchmark, compileTime) << '\n';
  if (!options.outputs.empty())
    io::writeOutputs(runner.call(), options.outputs);
  else if (!options.benchmark)
    for (const io::Array &result : runner.call())
      std::cout << io::format(result) << '\n';
}

int main(int argc, char **argv) {
  // Keeps freed memory, so that a buffer is not faulted in anew for each use.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);

  try {
    Options options = parseOptions(argc, argv);
    if (options.help)
      std::cout << getUsage();
    else
      run(options);
    if (!std::cout.flush())
      throw Error(EW_SYSTEM_ERROR, "cannot write to standard output");
    return EXIT_SUCCESS;
  } catch (const Error &error) {
    // The compiler's diagnostics already say "error".
    std::cerr << (error.getStatus() == EW_INVALID_PROGRAM ? "" : "error: ")
              << error.what() << '\n';
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
