//===- Parser.cpp - Reads PTX ---------------------------------------------===//

#include "Device.h"

#include "edgewise/Runtime/Error.h"

#include <cstring>
#include <unordered_map>

using namespace edgewise;
using namespace edgewise::emulator;

namespace {
class Parser {
public:
  Parser(std::string_view text, Device &device) : rest(text), device(device) {
    advance();
  }

  std::map<std::string, Kernel> parseModule();

private:
  struct Variable {
    std::string name;
    size_t bytes;
  };

  void advance();
  std::string take() {
    std::string word(token);
    if (word.empty())
      throw Fault("the PTX ends early");
    advance();
    return word;
  }
  bool consume(std::string_view wanted) {
    bool isThere = token == wanted;
    if (isThere)
      advance();
    return isThere;
  }
  void skipPast(std::string_view end) {
    while (take() != end)
      ;
  }

  Variable parseVariable();
  void parseTable();
  void parseEntry();
  void parseStatement();
  void parseOperand(Instruction &instruction);
  uint32_t getRegister(const std::string &name);

  std::string_view rest, token;
  Device &device;
  std::map<std::string, uint64_t> tables;
  Kernel kernel;
  std::unordered_map<std::string, uint32_t> registers;
};
} // namespace

void Parser::advance() {
  auto skip = [&](size_t count) {
    rest.remove_prefix(std::min(count, rest.size()));
  };
  for (skip(rest.find_first_not_of(" \t\n")); rest.starts_with("//");
       skip(rest.find_first_not_of(" \t\n")))
    skip(rest.find('\n'));
  token = rest.substr(
      0, std::max<size_t>(rest.find_first_of(" \t\n,;:(){}[]<>+|@!="), 1));
  skip(token.size());
}

/// Parses attributes, a type, a name and an optional length.
Parser::Variable Parser::parseVariable() {
  size_t bytes = 0;
  while (token.starts_with('.')) {
    std::string word = take();
    if (word == ".align")
      take();
    else if (word != ".ptr" && word != ".global")
      bytes = std::stoul(word.substr(2)) / 8;
  }
  std::string name = take();
  if (consume("[")) {
    bytes *= std::stoul(take());
    skipPast("]");
  }
  return {name, bytes};
}

void Parser::parseTable() {
  auto [name, bytes] = parseVariable();
  char *data = device.find(tables[name] = device.allocate(bytes), bytes);
  std::memset(data, 0, bytes);
  for (std::string word; (word = take()) != ";";)
    if (std::isdigit(word[0]))
      *data++ = static_cast<char>(std::stoi(word));
}

uint32_t Parser::getRegister(const std::string &name) {
  auto [known, isNew] = registers.try_emplace(name, kernel.registers.size());
  if (!isNew)
    return known->second;
  uint64_t value = 0;
  std::memset(&value, kPoison, sizeof value);
  if (name.starts_with("0f") || name.starts_with("0d"))
    value = std::stoull(name.substr(2), nullptr, 16);
  else if (std::isdigit(name[0]) || name[0] == '-')
    value = std::stoull(name, nullptr, 0);
  else if (tables.contains(name))
    value = tables[name];
  kernel.registers.push_back(value);
  return known->second;
}

void Parser::parseOperand(Instruction &instruction) {
  auto add = [&] {
    instruction.operands.at(instruction.numOperands++) = getRegister(take());
  };
  if (consume("[")) {
    add();
    if (consume("+"))
      instruction.detail = std::stoll(take());
    skipPast("]");
    return;
  }
  bool isList = consume("{");
  do
    add();
  while (consume(isList ? "," : "|"));
  if (isList)
    skipPast("}");
}

void Parser::parseStatement() {
  if (token == ".reg" || token == ".pragma")
    return skipPast(";");
  if (token == ".shared" || token == ".local") {
    bool isShared = take() == ".shared";
    size_t &size = isShared ? kernel.sharedBytes : kernel.localBytes;
    auto [name, bytes] = parseVariable();
    uint32_t address = getRegister(name);
    size = (size + 15) / 16 * 16;
    kernel.registers[address] = (isShared ? kSharedBase : kLocalBase) + size;
    size += bytes;
    return skipPast(";");
  }

  Instruction instruction = {};
  if (consume("@")) {
    instruction.guardValue = !consume("!");
    instruction.guard = getRegister(take());
  }
  std::string opcode = take();
  if (consume(":")) {
    uint32_t label = getRegister(opcode);
    kernel.registers[label] = kernel.code.size();
    return;
  }
  while (!consume(";")) {
    parseOperand(instruction);
    if (!instruction.numLeading)
      instruction.numLeading = instruction.numOperands;
    consume(",");
  }
  decode(opcode, instruction);
  kernel.code.push_back(instruction);
}

void Parser::parseEntry() {
  kernel = {take(), {}, std::vector<uint64_t>(kNumSpecials, 1)};
  registers = {{"%tid.x", kThread},
               {"%ntid.x", kBlockSize},
               {"%ctaid.x", kBlock},
               {"%nctaid.x", kGridSize}};
  for (skipPast("("); consume(".param"); consume(",")) {
    auto [name, bytes] = parseVariable();
    kernel.parameters.push_back({getRegister(name), bytes});
  }
  // An inner scope writes its registers before it reads them, so they can share
  // their names.
  while (!consume("{"))
    if (take() == ".maxntid")
      kernel.maxBlockSize = std::stoul(take());
  for (int depth = 1; depth > 0;) {
    if (consume("{"))
      ++depth;
    else if (consume("}"))
      --depth;
    else
      parseStatement();
  }
  if (kernel.sharedBytes > Device::kSharedBytes)
    throw Fault(concat(kernel.name, " needs ", kernel.sharedBytes,
                       " bytes of shared memory"));
}

std::map<std::string, Kernel> Parser::parseModule() {
  std::map<std::string, Kernel> kernels;
  while (!token.empty()) {
    std::string word = take();
    if (word == ".version" || word == ".target" || word == ".address_size") {
      take();
    } else if (word == ".global") {
      parseTable();
    } else if (word == ".visible" && consume(".entry")) {
      parseEntry();
      kernels[kernel.name] = kernel;
    } else {
      throw Fault("unknown PTX directive " + word);
    }
  }
  return kernels;
}

std::map<std::string, Kernel> emulator::parse(std::string_view text,
                                              Device &device) {
  return Parser(text, device).parseModule();
}
