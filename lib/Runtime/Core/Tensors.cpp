//===- Tensors.cpp - The C API's tensors ----------------------------------===//

#include "Device.h"
#include "Memory.h"
#include "Status.h"
#include "edgewise/Runtime/Shapes.h"

#include <array>

using namespace edgewise;
using namespace edgewise::runtime;

namespace {
struct DTypeInfo {
  const char *name;
  size_t size;
};
} // namespace

static DTypeInfo getInfo(EwDType dtype) {
  switch (dtype) {
  case EW_F16:
    return {"f16", 2};
  case EW_BF16:
    return {"bf16", 2};
  case EW_F32:
    return {"f32", 4};
  case EW_F64:
    return {"f64", 8};
  case EW_I32:
    return {"i32", 4};
  case EW_I64:
    return {"i64", 8};
  case EW_BOOL:
    return {"i1", 1};
  case EW_I8:
    return {"i8", 1};
  case EW_UI8:
    return {"ui8", 1};
  case EW_I16:
    return {"i16", 2};
  }
  return {nullptr, 0};
}

const char *ewDTypeGetName(EwDType dtype) { return getInfo(dtype).name; }

size_t ewDTypeGetSize(EwDType dtype) { return getInfo(dtype).size; }

EwStatus ewTensorAllocate(EwTensor *tensor) {
  return catchErrors([&] {
    Device &device = getDevice(tensor->place);
    DeviceBuffer<> buffer =
        allocateOn(device, getTensorBytes(*tensor), Lifetime::BeyondCall);
    device.endCall();
    tensor->data = buffer.release();
  });
}

void ewTensorFree(EwTensor *tensor) {
  if (tensor->data)
    catchErrors([&] { getDevice(tensor->place).deallocate(tensor->data); });
  tensor->data = nullptr;
}

EwStatus ewTensorCopy(const EwTensor *source, const EwTensor *target) {
  return catchErrors([&] {
    size_t bytes = getTensorBytes(*source);
    if (getTensorBytes(*target) != bytes || source->dtype != target->dtype ||
        !std::ranges::equal(getShape(*source), getShape(*target)))
      throw Error(EW_INVALID_ARGUMENT, "cannot copy ",
                  ewDTypeGetName(source->dtype), " of shape ",
                  formatShape(getShape(*source)), " to ",
                  ewDTypeGetName(target->dtype), " of shape ",
                  formatShape(getShape(*target)));
    if (bytes && (!source->data || !target->data))
      throw Error(EW_INVALID_ARGUMENT,
                  "cannot copy a tensor whose data is null");
    Device &device = getDevice(target->place);
    transfer(device, target->data, getDevice(source->place), source->data,
             bytes);
    device.synchronize();
  });
}

/// Writes the elements of `source`, which has `strides`, in row-major order.
static void pack(Device &device, const EwTensor &source, const int64_t *strides,
                 char *target) {
  std::array<int64_t, EW_MAX_RANK> dense;
  int64_t stride = 1;
  for (int32_t axis = source.rank; axis-- > 0; stride *= source.shape[axis])
    dense[axis] = stride;
  device.acquire(source.data);
  device.copy({static_cast<int64_t>(ewDTypeGetSize(source.dtype)),
               getShape(source), static_cast<const char *>(source.data),
               strides, target, dense.data()});
}

EwStatus ewTensorClone(const EwTensor *source, const int64_t *strides,
                       EwPlace place, EwTensor *clone) {
  return catchErrors([&] {
    size_t bytes = getTensorBytes(*source);
    if (bytes && !source->data)
      throw Error(EW_INVALID_ARGUMENT,
                  "cannot copy a tensor whose data is null");
    Device &from = getDevice(source->place), &to = getDevice(place);
    DeviceBuffer<> buffer = allocateOn(to, bytes, Lifetime::BeyondCall);
    if (!strides) {
      transfer(to, buffer.get(), from, source->data, bytes);
    } else if (&from == &to) {
      pack(from, *source, strides, buffer.get());
    } else {
      DeviceBuffer<> packed = allocateOn(from, bytes);
      pack(from, *source, strides, packed.get());
      transfer(to, buffer.get(), from, packed.get(), bytes);
    }
    to.endCall();
    *clone = *source;
    clone->place = place;
    clone->data = buffer.release();
  });
}
