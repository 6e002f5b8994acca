//===- GradientOp.cpp - The signature of ew.gradient ----------------------===//

#include "edgewise/Dialect/EW/IR/EW.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::ew;

LogicalResult GradientOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  auto callee = symbolTable.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "differentiates " << getCalleeAttr()
                         << ", but there is no such function";
  auto isFloat = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  ArrayRef<Type> arguments = callee.getArgumentTypes();
  SmallVector<Type> inputs(arguments), results;
  llvm::copy_if(callee.getResultTypes(), std::back_inserter(inputs), isFloat);
  if (inputs.size() == arguments.size() || getBy().empty())
    return emitOpError() << "needs a float result of " << getCalleeAttr()
                         << ", and an argument to differentiate by";
  if (getWithResults())
    llvm::append_range(results, callee.getResultTypes());
  for (int32_t number : getBy()) {
    if (number < 0 || number >= std::ssize(arguments) ||
        !isFloat(arguments[number]))
      return emitOpError()
             << "cannot differentiate by argument " << number << ": "
             << getCalleeAttr() << " takes (" << arguments
             << "), counted from 0, and only floats have gradients";
    results.push_back(arguments[number]);
  }
  if (getOperandTypes() != inputs || getResultTypes() != results)
    return emitOpError()
           << "must have the type "
           << FunctionType::get(getContext(), inputs, results)
           << ", with a cotangent for each float result after the arguments";
  return success();
}
