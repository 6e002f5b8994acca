//===- Tensors.cpp - Tensors on their way from and to Python --------------===//

#include "Tensors.h"

#include <algorithm>
#include <cstring>

using namespace edgewise;
using namespace edgewise::python;

//===----------------------------------------------------------------------===//
// Element types
//===----------------------------------------------------------------------===//

constexpr nb::dlpack::dtype kF16 = {uint8_t(nb::dlpack::dtype_code::Float), 16,
                                    1};
constexpr nb::dlpack::dtype kBF16 = {uint8_t(nb::dlpack::dtype_code::Bfloat),
                                     16, 1};
/// NumPy has no bf16 of its own, so it passes the bits.
constexpr nb::dlpack::dtype kBitsOfBF16 = nb::dtype<uint16_t>();

/// In the order of `EwDType`.
constexpr nb::dlpack::dtype kDTypes[] = {kF16,
                                         kBF16,
                                         nb::dtype<float>(),
                                         nb::dtype<double>(),
                                         nb::dtype<int32_t>(),
                                         nb::dtype<int64_t>(),
                                         nb::dtype<bool>(),
                                         nb::dtype<int8_t>(),
                                         nb::dtype<uint8_t>(),
                                         nb::dtype<int16_t>()};

static EwDType toDType(nb::dlpack::dtype dtype) {
  const auto *found =
      std::ranges::find(kDTypes, dtype == kBitsOfBF16 ? kBF16 : dtype);
  if (found == std::end(kDTypes))
    nb::raise_type_error("DLPack's element type %d of %d bits is not supported",
                         dtype.code, dtype.bits);
  return static_cast<EwDType>(found - kDTypes);
}

//===----------------------------------------------------------------------===//
// From Python
//===----------------------------------------------------------------------===//

static EwPlace getPlace(const nb::ndarray<nb::ro> &view) {
  int type = view.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value)
    return {};
  if (type != nb::device::cuda::value)
    nb::raise_type_error("DLPack's device type %d is not supported; tensors "
                         "must be on the CPU or on a CUDA device",
                         type);
  return toPlace(view.device_id());
}

static bool isRowMajor(const nb::ndarray<nb::ro> &view) {
  int64_t expected = 1;
  for (size_t axis = view.ndim(); axis-- > 0;) {
    if (view.shape(axis) > 1 && view.stride(axis) != expected)
      return view.size() == 0;
    expected *= static_cast<int64_t>(view.shape(axis));
  }
  return true;
}

/// Leaves out its strides.
static EwTensor importView(nb::handle object, nb::ndarray<nb::ro> &view) {
  if (!nb::try_cast(object, view, /*convert=*/false) || !view.is_valid())
    nb::raise_type_error("cannot read the elements of a %s",
                         nb::inst_name(object).c_str());
  if (view.ndim() > EW_MAX_RANK)
    throw nb::value_error("expected a tensor of rank 16 or less");
  if (view.size() && !view.data())
    throw nb::type_error("a tensor has no storage, so it cannot be read");
  EwTensor tensor = {.data = const_cast<void *>(view.data()),
                     .dtype = toDType(view.dtype()),
                     .rank = static_cast<int32_t>(view.ndim()),
                     .place = getPlace(view)};
  std::copy_n(view.shape_ptr(), view.ndim(), tensor.shape);
  return tensor;
}

void Operands::addTensor(nb::handle object) {
  if (nb::isinstance<Array>(object)) {
    const auto &array = nb::cast<const Array &>(object);
    tensors.push_back(array.get());
    arrays.push_back(nb::borrow(object));
    if (array.get().place.kind != EW_CPU && array.isForeign())
      foreignPlaces.push_back(array.get().place);
    return;
  }
  tensors.push_back(importView(object, views.emplace_back()));
  if (!isRowMajor(views.back()))
    throw nb::value_error("expected a contiguous tensor");
}

EwStatus Operands::waitForForeign() const {
  for (EwPlace place : foreignPlaces)
    if (EwStatus status = ewSynchronize(place))
      return status;
  return EW_OK;
}

static nb::object fromDLPack(nb::handle object) {
  nb::ndarray<nb::ro> view;
  EwTensor tensor = importView(object, view);
  if (view.dtype() == kBitsOfBF16)
    nb::raise_type_error("a %s holds uint16, which is not supported",
                         nb::inst_name(object).c_str());
  // A producer that is given no stream has its data ready on the legacy one.
  if (tensor.place.kind != EW_CPU)
    Caller(nb::make_tuple(tensor.place.index, 0, false, nb::none())).run([&] {
      return ewSynchronize(tensor.place);
    });
  if (isRowMajor(view)) {
    nb::capsule base(new nb::ndarray<nb::ro>(view), [](void *kept) noexcept {
      delete static_cast<nb::ndarray<nb::ro> *>(kept);
    });
    return release(Array(tensor, base), Form::NumPy);
  }
  EwTensor packed;
  checkWithoutGIL([&] {
    return ewTensorClone(&tensor, view.stride_ptr(), tensor.place, &packed);
  });
  return release(Array(packed), Form::NumPy);
}

void Operands::add(nb::handle object, const EwParameter &parameter) {
  EwDType dtype = parameter.dtype;
  if (PyTuple_Check(object.ptr())) {
    auto shape = nb::borrow<nb::tuple>(object);
    if (std::cmp_not_equal(shape.size(), parameter.rank))
      throw nb::value_error("a shape has the wrong number of axes");
    EwTensor &tensor = tensors.emplace_back(EwTensor{
        .dtype = dtype, .rank = parameter.rank, .place = parameter.place});
    for (size_t axis = 0; axis < shape.size(); ++axis)
      tensor.shape[axis] = nb::cast<int64_t>(shape[axis]);
    return;
  }
  if (!PyLong_Check(object.ptr()) && !PyFloat_Check(object.ptr()))
    return addTensor(object);
  int64_t &bits = scalars.emplace_back();
  if (double number = 0; dtype == EW_F64 && nb::try_cast(object, number))
    std::memcpy(&bits, &number, sizeof bits);
  else if (dtype != EW_I64 || !nb::try_cast(object, bits))
    throw nb::value_error(nb::str("{} does not fit {}")
                              .format(object, ewDTypeGetName(dtype))
                              .c_str());
  tensors.push_back({.data = &bits, .dtype = dtype});
}

//===----------------------------------------------------------------------===//
// To Python
//===----------------------------------------------------------------------===//

Array::~Array() {
  if (base)
    return;
  ewTensorFree(&tensor);
  Caller::dropReleased();
}

bool Array::isForeign() const {
  const Array *root = this;
  while (root->base && nb::isinstance<Array>(root->base))
    root = nb::inst_ptr<Array>(root->base);
  return root->base.is_valid();
}

static nb::tuple getExtents(const EwTensor &tensor) {
  nb::list shape;
  for (int32_t axis = 0; axis < tensor.rank; ++axis)
    shape.append(tensor.shape[axis]);
  return nb::tuple(shape);
}

static Array getRow(nb::handle array, int64_t number) {
  EwTensor row = nb::cast<const Array &>(array).get();
  if (row.rank == 0 || number < 0 || number >= row.shape[0])
    throw nb::index_error("there is no such row");
  std::shift_left(row.shape, row.shape + row.rank, 1);
  --row.rank;
  for (int32_t axis = 0; axis < row.rank; ++axis)
    number *= row.shape[axis];
  row.data = static_cast<char *>(row.data) + number * ewDTypeGetSize(row.dtype);
  return Array(row, nb::borrow(array));
}

/// Returns a view of `array`, an `Array`, that keeps it alive.
template <typename... Framework>
static nb::object view(nb::handle array, bool bf16AsBits = false) {
  const EwTensor &tensor = nb::cast<const Array &>(array).get();
  size_t shape[EW_MAX_RANK];
  std::copy_n(tensor.shape, tensor.rank, shape);
  bool isOnHost = tensor.place.kind == EW_CPU;
  return nb::ndarray<Framework...>(
             tensor.data, tensor.rank, shape, array, /*strides=*/nullptr,
             bf16AsBits && tensor.dtype == EW_BF16 ? kBitsOfBF16
                                                   : kDTypes[tensor.dtype],
             isOnHost ? nb::device::cpu::value : nb::device::cuda::value,
             tensor.place.index, 'C')
      .cast(nb::rv_policy::reference);
}

nb::object python::release(Array array, Form form) {
  const EwTensor &tensor = array.get();
  bool isOnHost = tensor.place.kind == EW_CPU;
  if (nb::object storage = form == Form::Storage && !isOnHost
                               ? Caller::findOwner(tensor.data)
                               : nb::object())
    return nb::make_tuple(storage, ewDTypeGetName(tensor.dtype),
                          getExtents(tensor));
  nb::object owner = nb::cast(std::move(array));
  if (form == Form::Capsule || form == Form::Storage)
    return view<>(owner);
  if (form == Form::NumPy && isOnHost)
    return view<nb::numpy>(owner, /*bf16AsBits=*/true);
  return owner;
}

static nb::object copy(nb::handle object, int32_t gpu, Form form,
                       nb::handle caller) {
  Operands source;
  source.addTensor(object);
  EwTensor clone;
  Caller(caller).run([&] {
    return ewTensorClone(source.data(), /*strides=*/nullptr, toPlace(gpu),
                         &clone);
  });
  return release(Array(clone), form);
}

void python::bindTensors(nb::module_ &module) {
  nb::enum_<Form>(module, "Form")
      .value("NUMPY", Form::NumPy)
      .value("CAPSULE", Form::Capsule)
      .value("STORAGE", Form::Storage)
      .value("ARRAY", Form::Array);
  nb::class_<Array>(module, "Array")
      .def_prop_ro(
          "element",
          [](const Array &self) { return ewDTypeGetName(self.get().dtype); })
      .def_prop_ro(
          "gpu", [](const Array &self) { return fromPlace(self.get().place); })
      .def_prop_ro("shape",
                   [](const Array &self) { return getExtents(self.get()); })
      .def("get_row", getRow)
      .def("to_dlpack",
           [](nb::handle self) { return view<nb::array_api>(self); });
  module.def("copy", copy, nb::arg("tensor"), nb::arg("gpu"), nb::arg("form"),
             nb::arg("caller").none());
  module.def("from_dlpack", fromDLPack);
}
