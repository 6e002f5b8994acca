//===- RuntimeCallBuilder.h - Calling the runtime from LLVM -----*- C++ -*-===//

#ifndef EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMECALLBUILDER_H
#define EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMECALLBUILDER_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::ew {

/// The globals and declarations that lowering adds to a module.
class RuntimeSymbols {
public:
  explicit RuntimeSymbols(ModuleOp module) : module(module) {}

  /// Returns a global that holds `text` and a terminating null.
  LLVM::GlobalOp getString(OpBuilder &builder, StringRef text);
  LLVM::LLVMFuncOp getFunction(OpBuilder &builder, StringRef name,
                               LLVM::LLVMFunctionType type);

  /// Adds a global `name` that holds `text` like that, and notes its hash.
  void addCode(StringRef name, StringRef text);
  StringRef getHash(StringRef name) { return hashes[name]; }

private:
  LLVM::GlobalOp addString(OpBuilder &builder, StringRef name, StringRef text);

  ModuleOp module;
  llvm::StringMap<std::string> hashes;
  llvm::StringMap<LLVM::GlobalOp> strings;
  llvm::StringMap<LLVM::LLVMFuncOp> functions;
};

/// Builds the LLVM dialect ops that one op needs to follow `Runtime/ABI.h`.
class RuntimeCallBuilder {
public:
  static constexpr int64_t kWordBytes = 8;

  /// `op` must be in a function whose first argument is the call.
  RuntimeCallBuilder(RewriterBase &rewriter, Operation *op,
                     RuntimeSymbols &symbols)
      : rewriter(rewriter), loc(op->getLoc()), symbols(symbols),
        function(op->getParentOfType<LLVM::LLVMFuncOp>()) {}

  Type getPointerType() { return rewriter.getType<LLVM::LLVMPointerType>(); }
  RuntimeSymbols &getSymbols() { return symbols; }
  Value getCall() { return function.getArgument(0); }
  Value getInteger(int64_t value);
  Value getNull();
  Value getString(StringRef text);
  Value getAddress(FlatSymbolRefAttr kernel);
  /// Returns the op's location as `file:line:column`.
  Value getWhere() { return getWhere(loc); }
  Value getWhere(Location location);

  /// Returns a pointer `bytes` past `base`.
  Value offset(Value base, int64_t bytes);
  Value load(Type type, Value base, int64_t bytes);
  void store(Value value, Value base, int64_t bytes);

  /// Returns a pointer to stack memory with each of `values` in one word.
  Value pack(ValueRange values);

  /// Calls the runtime's function `name` with the call and then `arguments`.
  /// Returns its result, if it has a `resultType`.
  Value call(StringRef name, ValueRange arguments, Type resultType = nullptr);

  /// Like `call`, and returns from the function if the call has failed.
  Value callOrReturn(StringRef name, ValueRange arguments,
                     Type resultType = nullptr);

  /// Unless `condition` holds, runs what `buildFailure` builds and returns.
  void returnUnless(Value condition, function_ref<void()> buildFailure);

private:
  RewriterBase &rewriter;
  Location loc;
  RuntimeSymbols &symbols;
  LLVM::LLVMFuncOp function;
};

} // namespace mlir::ew

#endif // EDGEWISE_LIB_CONVERSION_EWRTTOLLVM_RUNTIMECALLBUILDER_H
