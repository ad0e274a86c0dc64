#include "arguments.h"

#include <cxxabi.h>
#include <dlpack/dlpack.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/soc.h"

namespace belay::python {
namespace {

using Form = ValueType::Form;

// By Type, as far as numpy and ml_dtypes have them.
constexpr std::array<std::string_view, 13> kElements = {"int8",    "uint8",         "int16",      "uint16",  "int32",
                                                        "uint32",  "int64",         "uint64",     "float16", "bfloat16",
                                                        "float32", "float8_e4m3fn", "float8_e5m2"};

template <typename... Args>
[[noreturn]] void Refuse(PyObject* error, Role role, fmt::format_string<Args...> text, Args&&... args) {
  Raise(error, "{}() argument '{}' {}", role.function, role.parameter, fmt::format(text, std::forward<Args>(args)...));
}

std::string Sized(std::string_view family, size_t bytes) { return std::string(family) + std::to_string(8 * bytes); }

std::string ElementOf(const Py_buffer& view, Role role) {
  std::string_view format = view.format != nullptr ? view.format : "B";
  if (format.starts_with('>') || format.starts_with('!')) Refuse(PyExc_ValueError, role, "is big-endian");
  format.remove_prefix(std::min(format.find_first_not_of("@=<"), format.size()));
  const auto is_one_of = [&](std::string_view codes) { return format.size() == 1 && codes.find(format) != codes.npos; };
  if (format == "O") Refuse(PyExc_TypeError, role, "is an array of Python objects");
  if (format == "?") return "bool";
  if (is_one_of("bhilqn")) return Sized("int", view.itemsize);
  if (is_one_of("BHILQNc")) return Sized("uint", view.itemsize);
  return is_one_of("efd") ? Sized("float", view.itemsize) : "struct";
}

std::string ElementOf(DLDataType type) {
  constexpr std::array<std::string_view, 6> kFamilies = {"int", "uint", "float", "opaque", "bfloat", "complex"};
  if (type.code < kFamilies.size()) return Sized(kFamilies[type.code], type.bits / 8);
  // Later versions of DLPack added these.
  return std::string(type.code == 6    ? "bool"
                     : type.code == 10 ? kElements[11]
                     : type.code == 12 ? kElements[12]
                                       : "other");
}

// Bytes stand for anything, as in GM_ADDR, and unsigned integers for the floats that one side has no name for.
bool Suits(const ValueType& type, std::string_view element, size_t bytes) {
  if (type.form == Form::kBool) return element == "bool";
  if (type.form == Form::kDouble) return element == "float64";
  if (type.form == Form::kOpaque || type.number == Type::kUint8) return true;
  if (Index(type.number) >= std::ssize(kElements)) return bytes == 1;
  if (type.number == Type::kUint16 && element.ends_with("float16")) return true;
  const bool numpy_lacks = type.number == Type::kBfloat16 || !HasArithmetic(type.number);
  return element == kElements[Index(type.number)] || (numpy_lacks && element == Sized("uint", SizeOf(type.number)));
}

uint64_t IntegerBits(PyObject* value, const ValueType& type, Role role) {
  if (PyIndex_Check(value) == 0) Refuse(PyExc_TypeError, role, "must be an integer, not {}", TypeName(value));
  const Object integer = Own(PyNumber_Index(value));
  const bool is_signed = type.form == Form::kNumber && Index(type.number) % 2 == 0;
  const uint64_t bits = is_signed ? PyLong_AsLongLong(integer.get()) : PyLong_AsUnsignedLongLong(integer.get());
  const int spare = type.form == Form::kBool ? 63 : 64 - 8 * type.bytes;
  const uint64_t kept = is_signed ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
  if (PyErr_Occurred() == nullptr && kept == bits) return bits;
  PyErr_Clear();
  Refuse(PyExc_OverflowError, role, "is {}, which does not fit {}", Text(integer.get()), TypeName(type));
}

uint64_t NumberBits(PyObject* value, const ValueType& type, Role role) {
  if (type.form == Form::kBool && TypeName(value).starts_with("bool")) return PyObject_IsTrue(value);
  const bool real = type.form == Form::kDouble || (type.form == Form::kNumber && type.number >= Type::kHalf);
  if (!real) return IntegerBits(value, type, role);
  const double number = PyFloat_AsDouble(value);
  if (PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw Raised();
    PyErr_Clear();
    Refuse(PyExc_TypeError, role, "must be a number, not {}", TypeName(value));
  }
  if (type.form == Form::kDouble) return BitsOf(number);
  if (type.number == Type::kFloat) return BitsOf(static_cast<float>(number));
  return type.number == Type::kHalf ? Half(number).bits() : Bfloat16(number).bits();
}

}  // namespace

// The delegation makes the destructor run if this throws.
Array::Array(PyObject* object, Role role, bool writable) : Array() {
  const bool contiguous = PyObject_CheckBuffer(object) != 0 ? TakeBuffer(object, role) : TakeTensor(object, role);
  if (!contiguous) {
    Refuse(PyExc_ValueError, role, "is not contiguous; pass np.ascontiguousarray(a) or t.contiguous()");
  }
  if (writable && view_.readonly != 0) Refuse(PyExc_ValueError, role, "is read-only; pass a copy");
}

bool Array::TakeBuffer(PyObject* object, Role role) {
  if (PyObject_GetBuffer(object, &view_, PyBUF_RECORDS_RO) == 0) {
    element_ = ElementOf(view_, role);
  } else {
    // The types of ml_dtypes have no letter in a format.
    PyErr_Clear();
    if (PyObject_GetBuffer(object, &view_, PyBUF_STRIDED_RO) != 0) throw Raised();
    const Object scalar = Own(PyObject_GetAttrString(Own(PyObject_GetAttrString(object, "dtype")).get(), "type"));
    element_ = Text(Own(PyObject_GetAttrString(scalar.get(), "__name__")).get());
  }
  data_ = view_.buf;
  bytes_ = view_.len;
  element_bytes_ = view_.itemsize;
  return PyBuffer_IsContiguous(&view_, 'C') != 0;
}

// The capsule is never consumed, so it frees its tensor itself.
bool Array::TakeTensor(PyObject* object, Role role) {
  if (PyCapsule_IsValid(object, "dltensor") != 0) {
    tensor_.reset(Py_NewRef(object));
  } else if (PyObject_HasAttrString(object, "__dlpack__") != 0) {
    tensor_ = Own(PyObject_CallMethod(object, "__dlpack__", nullptr));
  } else {
    Refuse(PyExc_TypeError, role, "must be an array, not {}", TypeName(object));
  }
  const auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(tensor_.get(), "dltensor"));
  if (managed == nullptr) throw Raised();
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.device.device_type != kDLCPU) Refuse(PyExc_ValueError, role, "is not in the host's memory");
  bool contiguous = true;
  int64_t count = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; count *= tensor.shape[axis--]) {
    contiguous = contiguous && (tensor.strides == nullptr || tensor.shape[axis] == 1 || tensor.strides[axis] == count);
  }
  data_ = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  element_ = ElementOf(tensor.dtype);
  element_bytes_ = tensor.dtype.bits * tensor.dtype.lanes / 8;
  bytes_ = count * element_bytes_;
  return contiguous || count == 0;
}

uint64_t Arguments::Lend(PyObject* value, const ValueType& type, Role role) {
  if (value == Py_None) return 0;
  const Array& array = arrays_.emplace_front(value, role, true);
  if (!Suits(type, array.element(), array.element_bytes_)) {
    Refuse(PyExc_TypeError, role, "is a {}, and cannot take an array of {}", TypeName(type), array.element());
  }
  loans_.push_back({array.range(), "array " + role.parameter});
  return array.range().begin;
}

void Arguments::Add(PyObject* value, const ValueType& type, Role role) {
  static_assert(std::endian::native == std::endian::little, "a narrow number is the first bytes of its word");
  if (type.pointer) return addresses_.push_back(&words_.emplace_front(Lend(value, type, role)));
  if (type.form != Form::kOpaque && HasArithmetic(type.number)) {
    return addresses_.push_back(&words_.emplace_front(NumberBits(value, type, role)));
  }
  if (PyObject_CheckBuffer(value) == 0) {
    Refuse(PyExc_TypeError, role, "is a {}, and takes a dict of its fields or its {} bytes, not {}", TypeName(type),
           type.bytes, TypeName(value));
  }
  const Array bytes(value, role, false);
  if (bytes.bytes() != type.bytes) {
    Refuse(PyExc_TypeError, role, "is a {} of {} bytes, not {}", TypeName(type), type.bytes, bytes.bytes());
  }
  // A struct is aligned to no more than its size.
  const size_t alignment = size_t{1} << std::countr_zero(type.bytes);
  auto& copy = structs_.emplace_back(CeilDiv(type.bytes + alignment, sizeof(std::max_align_t)));
  auto* aligned = reinterpret_cast<void*>(RoundUp(reinterpret_cast<uintptr_t>(copy.data()), alignment));
  addresses_.push_back(std::memcpy(aligned, bytes.data(), type.bytes));
}

std::string Demangle(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                         std::free);
  std::string plain = demangled ? demangled.get() : name;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (size_t at = 0; (at = plain.find(kUnnamed)) != std::string::npos;) plain.erase(at, kUnnamed.size());
  return plain;
}

std::string TypeName(const ValueType& type) {
  if (type.form != Form::kNumber) return Demangle(type.mangled_name);
  return fmt::format("{}{}", kTypeNames[Index(type.number)], type.pointer ? "*" : "");
}

}  // namespace belay::python
