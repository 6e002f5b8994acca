//===- Ranks.cpp - edgewise._native: ranks and partitions -----------------===//

#include "Bindings.h"

#include "edgewise/Partition/Partition.h"
#include "edgewise/Runtime/ABI.h"
#include "edgewise/Runtime/Error.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>

using namespace edgewise;
using namespace edgewise::python;

using Block = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using Indices = nb::ndarray<const int32_t, nb::ndim<1>, nb::c_contig>;

/// Calls Python from the runtime. An exception stays set, for `check` to raise.
template <typename Body>
static bool callBack(Body body) {
  nb::gil_scoped_acquire acquire;
  try {
    body();
    return true;
  } catch (nb::python_error &error) {
    error.restore();
    return false;
  }
}

static nb::list viewBlocks(std::span<const EwBytes> blocks) {
  nb::list views;
  for (EwBytes block : blocks)
    views.append(nb::ndarray<nb::numpy, uint8_t>(block.data, {block.size})
                     .cast(nb::rv_policy::reference));
  return views;
}

static const char *exchange(void *function, const int32_t *ranks, size_t count,
                            const EwBytes *sent, const EwBytes *received) {
  bool hasWorked = callBack([&] {
    nb::handle(static_cast<PyObject *>(function))(
        std::vector(ranks, ranks + count), viewBlocks({sent, count}),
        viewBlocks({received, count}));
  });
  return hasWorked ? nullptr : "the exchange has raised an exception";
}

static void setTransport(int32_t rank, int32_t size, nb::handle function) {
  EwTransport transport = {{rank, size}, exchange, function.ptr()};
  check(ewSetTransport(function.is_none() ? nullptr : &transport));
}

static std::vector<EwBytes> describe(const std::vector<Block> &blocks) {
  std::vector<EwBytes> described;
  for (const Block &block : blocks)
    described.push_back({const_cast<uint8_t *>(block.data()), block.size()});
  return described;
}

static uintptr_t beginTransfer(const std::vector<int32_t> &ranks,
                               const std::vector<Block> &sent,
                               const std::vector<Block> &received) {
  if (ranks.empty() || sent.size() != ranks.size() ||
      received.size() != ranks.size())
    throw nb::value_error("expected two blocks for each rank");
  EwTransfer *transfer = nullptr;
  checkWithoutGIL([&] {
    return ewTransferBegin(ranks.data(), ranks.size(), describe(sent).data(),
                           describe(received).data(), &transfer);
  });
  return std::bit_cast<uintptr_t>(transfer);
}

static void expectArrivals(const nb::list &descriptions) {
  auto wait = [](void *function) {
    return callBack([&] { nb::handle(static_cast<PyObject *>(function))(); });
  };
  std::vector<EwArrival> arrivals;
  for (nb::handle description : descriptions) {
    auto [data, numRows, rowBytes, numOwn, own, function] =
        nb::cast<std::tuple<uintptr_t, int64_t, int64_t, int64_t, uintptr_t,
                            nb::handle>>(description);
    arrivals.push_back({std::bit_cast<void *>(data), numRows, rowBytes,
                        /*firstOwn=*/0, numOwn,
                        std::bit_cast<const void *>(own), wait,
                        function.ptr()});
  }
  check(ewExpectArrivals(arrivals.data(), arrivals.size()));
}

static nb::object partition(const Indices &src, const Indices &dst,
                            int32_t numNodes, int32_t numParts) {
  std::vector<int32_t> parts;
  checkWithoutGIL([&] {
    try {
      parts = partitionNodes({src.data(), src.size()}, {dst.data(), dst.size()},
                             numNodes, numParts);
      return EW_OK;
    } catch (const Error &error) {
      return ewrtSetError(error.getStatus(), error.what());
    }
  });
  // Without an owner, the array is a copy.
  return nb::ndarray<nb::numpy, int32_t>(parts.data(), {parts.size()}).cast();
}

void python::bindRanks(nb::module_ &module) {
  module.def("get_world", [] {
    EwWorld world;
    checkWithoutGIL([&] { return ewGetWorld(&world); });
    return nb::make_tuple(world.rank, world.size);
  });
  module.def("set_timeout",
             [](double seconds) { check(ewSetTimeout(seconds)); });
  module.def("get_timeout", [] {
    double seconds = 0;
    check(ewGetTimeout(&seconds));
    return seconds;
  });
  module.def("set_transport", setTransport, nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("begin_transfer", beginTransfer);
  module.def("end_transfer", [](uintptr_t transfer) {
    checkWithoutGIL(
        [&] { return ewTransferEnd(std::bit_cast<EwTransfer *>(transfer)); });
  });
  module.def("expect_arrivals", expectArrivals);
  module.def("partition", partition);
}
