//===- RuntimeCallBuilder.cpp - Calling the runtime from LLVM -------------===//

#include "RuntimeCallBuilder.h"

#include "edgewise/Runtime/ABI.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace mlir::ew;

LLVM::GlobalOp RuntimeSymbols::addString(OpBuilder &builder, StringRef name,
                                         StringRef text) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(module.getBody());
  std::string bytes = text.str() + '\0';
  return LLVM::GlobalOp::create(
      builder, module.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, name,
      builder.getStringAttr(bytes));
}

LLVM::GlobalOp RuntimeSymbols::getString(OpBuilder &builder, StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global)
    global =
        addString(builder, "string." + std::to_string(strings.size()), text);
  return global;
}

void RuntimeSymbols::addCode(StringRef name, StringRef text) {
  OpBuilder builder(module.getContext());
  addString(builder, name, text);
  hashes[name] =
      llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)));
}

LLVM::LLVMFuncOp RuntimeSymbols::getFunction(OpBuilder &builder, StringRef name,
                                             LLVM::LLVMFunctionType type) {
  LLVM::LLVMFuncOp &function = functions[name];
  if (function)
    return function;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(module.getBody());
  function = LLVM::LLVMFuncOp::create(builder, module.getLoc(), name, type);
  return function;
}

Value RuntimeCallBuilder::getInteger(int64_t value) {
  return LLVM::ConstantOp::create(rewriter, loc, rewriter.getI64Type(), value);
}

Value RuntimeCallBuilder::getNull() {
  return LLVM::ZeroOp::create(rewriter, loc, getPointerType());
}

Value RuntimeCallBuilder::getString(StringRef text) {
  return LLVM::AddressOfOp::create(rewriter, loc,
                                   symbols.getString(rewriter, text));
}

Value RuntimeCallBuilder::getAddress(FlatSymbolRefAttr kernel) {
  return LLVM::AddressOfOp::create(rewriter, loc, getPointerType(), kernel);
}

Value RuntimeCallBuilder::getWhere(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place) {
    auto named = location->findInstanceOf<NameLoc>();
    return getString(named ? named.getName().getValue() : "<unknown>");
  }
  return getString((place.getFilename().getValue() + ":" +
                    Twine(place.getLine()) + ":" + Twine(place.getColumn()))
                       .str());
}

Value RuntimeCallBuilder::offset(Value base, int64_t bytes) {
  if (bytes == 0)
    return base;
  return LLVM::GEPOp::create(rewriter, loc, getPointerType(),
                             rewriter.getI8Type(), base,
                             LLVM::GEPArg(static_cast<int32_t>(bytes)));
}

Value RuntimeCallBuilder::load(Type type, Value base, int64_t bytes) {
  return LLVM::LoadOp::create(rewriter, loc, type, offset(base, bytes));
}

void RuntimeCallBuilder::store(Value value, Value base, int64_t bytes) {
  LLVM::StoreOp::create(rewriter, loc, value, offset(base, bytes));
}

Value RuntimeCallBuilder::pack(ValueRange values) {
  Value words;
  {
    // In the entry block, so that a loop does not grow the stack.
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPointToStart(&function.front());
    words = LLVM::AllocaOp::create(rewriter, loc, getPointerType(),
                                   rewriter.getI64Type(),
                                   getInteger(std::ssize(values)), kWordBytes);
  }
  int64_t bytes = 0;
  for (Value value : values) {
    store(value, words, bytes);
    bytes += kWordBytes;
  }
  return words;
}

Value RuntimeCallBuilder::call(StringRef name, ValueRange arguments,
                               Type resultType) {
  SmallVector<Value> operands = {getCall()};
  llvm::append_range(operands, arguments);
  auto type = LLVM::LLVMFunctionType::get(
      resultType ? resultType : rewriter.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(operands).getTypes()));
  return LLVM::CallOp::create(
             rewriter, loc, symbols.getFunction(rewriter, name, type), operands)
      .getResult();
}

Value RuntimeCallBuilder::callOrReturn(StringRef name, ValueRange arguments,
                                       Type resultType) {
  Value result = call(name, arguments, resultType);
  Type statusType = rewriter.getIntegerType(8 * sizeof(EwStatus));
  Value status = load(statusType, getCall(), offsetof(EwrtCall, status));
  Value ok = LLVM::ConstantOp::create(rewriter, loc, statusType, EW_OK);
  returnUnless(
      LLVM::ICmpOp::create(rewriter, loc, LLVM::ICmpPredicate::eq, status, ok),
      [] {});
  return result;
}

void RuntimeCallBuilder::returnUnless(Value condition,
                                      function_ref<void()> buildFailure) {
  Block *before = rewriter.getInsertionBlock();
  Block *after = rewriter.splitBlock(before, rewriter.getInsertionPoint());
  Block *failure =
      rewriter.createBlock(&function.getBody(), function.getBody().end());
  buildFailure();
  LLVM::ReturnOp::create(rewriter, loc, ValueRange());

  rewriter.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(rewriter, loc, condition, after, failure);
  rewriter.setInsertionPointToStart(after);
}
