//===- Blas.cpp - cuBLAS's product of column-major matrices ---------------===//

#include "Context.h"

#include <algorithm>
#include <bit>

using namespace edgewise::emulator;

struct edgewise::runtime::cuda::BlasHandle {
  Stream stream = nullptr;
  /// Setting the stream forgets it.
  std::span<char> workspace;
};

namespace {
struct Matrix {
  bool isValid() const {
    return stride >= std::max<int64_t>(isTransposed ? columns : rows, 1);
  }

  char *find(Device &device) const {
    int64_t size = isTransposed ? (rows - 1) * stride + columns
                                : (columns - 1) * stride + rows;
    return device.find(std::bit_cast<uint64_t>(data),
                       size * (type == kF64   ? 8
                               : type == kF32 ? 4
                                              : 2));
  }

  /// Returns the elements, row by row.
  std::vector<double> read(Device &device) const {
    const char *bytes = find(device);
    std::vector<double> elements;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        int64_t at =
            isTransposed ? row * stride + column : column * stride + row;
        elements.push_back(
            type == kF64   ? reinterpret_cast<const double *>(bytes)[at]
            : type == kF32 ? reinterpret_cast<const float *>(bytes)[at]
            : type == kF16
                ? static_cast<float>(
                      reinterpret_cast<const _Float16 *>(bytes)[at])
                : std::bit_cast<float>(
                      uint32_t{reinterpret_cast<const uint16_t *>(bytes)[at]}
                      << 16));
      }
    }
    return elements;
  }

  const void *data;
  int type;
  int64_t rows, columns, stride;
  bool isTransposed;
};
} // namespace

static void multiply(Device &device, const Matrix &left, const Matrix &right,
                     const Matrix &result, bool isTF32) {
  std::vector<double> a = left.read(device), b = right.read(device);
  // TF32 lacks the low 13 bits of an f32.
  if (isTF32)
    for (std::vector<double> *factors : {&a, &b})
      for (double &factor : *factors)
        factor = std::bit_cast<float>(
            std::bit_cast<uint32_t>(static_cast<float>(factor)) >> 13 << 13);
  char *target = result.find(device);
  for (int64_t row = 0; row < result.rows; ++row) {
    std::vector<double> sums(result.columns);
    for (int64_t step = 0; step < left.columns; ++step)
      for (int64_t column = 0; column < result.columns; ++column)
        sums[column] +=
            a[row * left.columns + step] * b[step * right.columns + column];
    for (int64_t column = 0; column < result.columns; ++column) {
      int64_t at = column * result.stride + row;
      if (result.type == kF64)
        reinterpret_cast<double *>(target)[at] = sums[column];
      else
        reinterpret_cast<float *>(target)[at] =
            static_cast<float>(sums[column]);
    }
  }
}

Result cublasCreate_v2(Blas *handle) {
  static auto *handles = new std::list<BlasHandle>();
  if (std::getenv("EDGEWISE_EMULATE_NO_BLAS"))
    return kBlasOutOfMemory;
  return inContext([&](Device &device) {
    *handle = &handles->emplace_back();
    return checkNoCapture(device);
  });
}

Result cublasSetStream_v2(Blas handle, Stream stream) {
  *handle = {stream, {}};
  return kSuccess;
}

Result cublasSetWorkspace_v2(Blas handle, void *data, size_t bytes) {
  handle->workspace = {static_cast<char *>(data), bytes};
  return std::bit_cast<uintptr_t>(data) % 256 ? kBlasInvalidValue : kSuccess;
}

/// Knows only an alpha of 1 and a beta of 0.
Result cublasGemmEx_64(Blas handle, int opA, int opB, int64_t m, int64_t n,
                       int64_t k, const void *alpha, const void *a, int typeA,
                       int64_t lda, const void *b, int typeB, int64_t ldb,
                       const void *beta, void *c, int typeC, int64_t ldc,
                       int computeType, int) {
  Matrix left = {a, typeA, m, k, lda, opA == kTransposed},
         right = {b, typeB, k, n, ldb, opB == kTransposed};
  Matrix result = {c, typeC, m, n, ldc, false};
  bool isF64 = computeType == kComputeF64;
  auto read = [&](const void *scalar) {
    return isF64 ? *static_cast<const double *>(scalar)
                 : *static_cast<const float *>(scalar);
  };
  if (!left.isValid() || !right.isValid() || !result.isValid() ||
      typeA != typeB || (typeA == kF64) != isF64 ||
      typeC != (isF64 ? kF64 : kF32) || read(alpha) != 1 || read(beta) != 0)
    return kBlasInvalidValue;
  std::span<char> workspace = handle->workspace;
  return onStream(handle->stream, [&](Queue &queue) {
    // Without one, cuBLAS allocates.
    if (Result refusal =
            workspace.empty() ? checkNoCapture(*queue.device) : kSuccess)
      return refusal;
    ++getCount("launches");
    return enqueue(queue, [=, &device = *queue.device] {
      if (!workspace.empty())
        *device.find(std::bit_cast<uint64_t>(workspace.data()),
                     workspace.size()) = kPoison;
      multiply(device, left, right, result, computeType == kComputeTF32);
    });
  });
}
