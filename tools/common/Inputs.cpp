//===- Inputs.cpp - The arguments that a command line names ---------------===//

#include "Inputs.h"
#include "Job.h"

#include <iostream>

using namespace edgewise;

size_t edgewise::countOwnArguments(const EwSignature &signature) {
  return std::ranges::count_if(
      std::span(signature.arguments, signature.numArguments),
      [](const EwParameter &parameter) { return parameter.role <= EW_OWNER; });
}

static void checkCount(const EwSignature &signature, size_t expected,
                       const char *noun, const char *flag, size_t given) {
  if (given != expected)
    throw Error(EW_INVALID_ARGUMENT, "@", signature.name, " needs one ", flag,
                " for each ", noun, ", ", expected, " in all, but got ", given);
}

static void checkCounts(const EwSignature &signature, const Options &options) {
  if (!options.outputs.empty())
    checkCount(signature, signature.numResults, "result", "--output",
               options.outputs.size());
  checkCount(signature, countOwnArguments(signature),
             options.grad.empty() ? "argument" : "argument and float result",
             "--input", options.inputs.size());
}

static std::string nameInput(const Options &options, size_t index) {
  constexpr size_t kMaxQuoted = 200;
  std::string text = expandRank(options.inputs[index]);
  return concat("input ", index, " (", text.substr(0, kMaxQuoted),
                text.size() > kMaxQuoted ? "...)" : ")");
}

void edgewise::withInput(
    const Options &options, size_t index,
    const std::function<void(const std::string &)> &body) try {
  body(expandRank(options.inputs[index]));
} catch (const Error &error) {
  throw Error(error.getStatus(), nameInput(options, index), ": ", error.what());
}

io::Array edgewise::readInput(io::InputReader &reader, const Options &options,
                              size_t index, const EwParameter &parameter,
                              const io::Rows &rows) {
  std::optional<io::Input> input;
  withInput(options, index, [&](const std::string &text) {
    input = reader.read(text, parameter, rows);
  });
  if (!input->note.empty() && getWorld().rank == 0)
    std::cerr << "note: " << nameInput(options, index) << ": " << input->note
              << '\n';
  return std::move(input->array);
}

void edgewise::announceInputs(io::InputReader &reader,
                              const EwSignature &signature,
                              const Options &options) {
  checkCounts(signature, options);
  for (size_t index = 0; index < options.inputs.size(); ++index)
    reader.announce(expandRank(options.inputs[index]),
                    signature.arguments[index]);
}

std::vector<io::Array> edgewise::readInputs(const EwSignature &signature,
                                            const Options &options) {
  io::InputReader reader;
  announceInputs(reader, signature, options);
  std::vector<io::Array> arrays;
  for (const EwParameter &parameter :
       std::span(signature.arguments, signature.numArguments))
    arrays.push_back(readInput(reader, options, arrays.size(), parameter));
  return arrays;
}
