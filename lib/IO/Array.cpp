//===- Array.cpp - An array that the tools own ----------------------------===//

#include "edgewise/IO/Array.h"

#include "edgewise/Runtime/Place.h"

#include <algorithm>
#include <functional>
#include <numeric>

using namespace edgewise;
using namespace edgewise::io;

Array::Array(EwDType dtype, std::span<const int64_t> shape) {
  if (shape.size() > EW_MAX_RANK)
    throw Error(EW_INVALID_ARGUMENT, "it has rank ", shape.size(),
                ", but the limit is ", EW_MAX_RANK);
  tensor.dtype = dtype;
  tensor.rank = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, tensor.shape);
  throwIfFailed(ewTensorAllocate(&tensor));
}

size_t Array::getSize() const {
  return std::accumulate(tensor.shape, tensor.shape + tensor.rank, size_t{1},
                         std::multiplies<>());
}

Array Array::moveTo(EwPlace place) && {
  if (tensor.place == place)
    return std::move(*this);
  EwTensor target = tensor;
  target.place = place;
  throwIfFailed(ewTensorAllocate(&target));
  Array copy(target);
  throwIfFailed(ewTensorCopy(&tensor, &target));
  return copy;
}

size_t Array::getRowBytes() const {
  return std::accumulate(tensor.shape + 1, tensor.shape + tensor.rank,
                         ewDTypeGetSize(tensor.dtype), std::multiplies<>());
}
