#include "op/aclnn_values.h"

#include <algorithm>

#include "belay/isa/numbers.h"
#include "runtime/acl_call.h"

namespace belay::op {
namespace {

using runtime::Output;
using runtime::Require;

// Calls `use` with a value of the type, if it is a real number.
template <typename Use>
bool WithType(ge::DataType type, Use use) {
  const auto is = [&](ge::DataType code, auto value) { return type == code && (use(value), true); };
  return is(ge::DT_FLOAT, float{}) || is(ge::DT_DOUBLE, double{}) || is(ge::DT_FLOAT16, Half{}) ||
         is(ge::DT_BF16, Bfloat16{}) || is(ge::DT_BOOL, bool{}) || is(ge::DT_INT8, int8_t{}) ||
         is(ge::DT_UINT8, uint8_t{}) || is(ge::DT_INT16, int16_t{}) || is(ge::DT_UINT16, uint16_t{}) ||
         is(ge::DT_INT32, int32_t{}) || is(ge::DT_UINT32, uint32_t{}) || is(ge::DT_INT64, int64_t{}) ||
         is(ge::DT_UINT64, uint64_t{});
}

template <typename Handle, typename Make>
Handle* Create(const char* call, Make make) {
  Handle* handle = nullptr;
  runtime::Serve(call, [&] { handle = new Handle(make()); });
  return handle;
}

template <typename T>
std::vector<T> Elements(const T* values, uint64_t count) {
  Require(values != nullptr || count == 0, "has a null pointer for {} values", count);
  return std::vector<T>(values, values + count);
}

template <typename List, typename T>
List* CreateList(const char* call, const T* values, uint64_t count) {
  return Create<List>(call, [&] { return List{Elements(values, count)}; });
}

template <typename Handle, typename Read>
aclnnStatus Get(const char* call, const Handle* handle, Read read) {
  const aclError error = runtime::Serve(call, [&] {
    Require(handle != nullptr, "has a null handle");
    read(*handle);
  });
  return error == ACL_SUCCESS ? ACLNN_SUCCESS : ACLNN_ERR_PARAM_NULLPTR;
}

void Give(const Lengths& lengths, int64_t** values, uint64_t* count) {
  Output(count) = lengths.size();
  Output(values) = new int64_t[lengths.size()];
  std::ranges::copy(lengths, *values);
}

}  // namespace

void AppendNumber(std::vector<uint8_t>& bytes, ge::DataType type, long double value) {
  const bool real = WithType(type, [&]<typename T>(T element) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      element = value < 0 ? static_cast<T>(static_cast<int64_t>(value)) : static_cast<T>(static_cast<uint64_t>(value));
    } else {
      element = static_cast<T>(value);
    }
    const auto* first = reinterpret_cast<const uint8_t*>(&element);
    bytes.insert(bytes.end(), first, first + sizeof element);
  });
  if (!real) throw Refusal("a scalar cannot be {}", NameOf(type));
}

}  // namespace belay::op

using namespace belay::op;
using belay::runtime::Output;
using belay::runtime::Require;

aclTensor* aclCreateTensor(const int64_t* lengths, uint64_t rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t* storage, uint64_t storage_rank,
                           void* data) {
  return Create<aclTensor>(__func__, [&] {
    const Lengths shape = Elements(lengths, rank);
    return aclTensor{{static_cast<ge::DataType>(type), static_cast<ge::Format>(format), shape, data},
                     strides != nullptr ? Elements(strides, rank) : ContiguousStrides(shape),
                     offset,
                     storage != nullptr ? Elements(storage, storage_rank) : shape};
  });
}

aclScalar* aclCreateScalar(void* value, aclDataType type) {
  return Create<aclScalar>(__func__, [&] {
    aclScalar scalar = {static_cast<ge::DataType>(type), 0};
    Require(value != nullptr, "has a null pointer for its value");
    const auto read = [&](auto element) {
      std::memcpy(&element, value, sizeof element);
      scalar.value = element;
    };
    Require(WithType(scalar.type, read), "takes a real number, and not {}", NameOf(scalar.type));
    return scalar;
  });
}

#define BELAY_LIST(Name, Element)                                                              \
  acl##Name* aclCreate##Name(Element const* values, uint64_t count) {                          \
    return CreateList<acl##Name>(__func__, values, count);                                     \
  }                                                                                            \
  aclnnStatus aclGet##Name##Size(const acl##Name* list, uint64_t* size) {                      \
    return Get(__func__, list, [&](const auto& elements) { Output(size) = elements.size(); }); \
  }                                                                                            \
  aclnnStatus aclDestroy##Name(const acl##Name* list) { return Destroy(list); }

namespace {

template <typename Handle>
aclnnStatus Destroy(const Handle* handle) {
  if constexpr (std::is_same_v<Handle, aclTensorList> || std::is_same_v<Handle, aclScalarList>) {
    for (size_t i = 0; handle != nullptr && i < handle->size(); ++i) delete (*handle)[i];
  }
  delete handle;
  return ACLNN_SUCCESS;
}

}  // namespace

BELAY_LIST(IntArray, int64_t)
BELAY_LIST(FloatArray, float)
BELAY_LIST(BoolArray, bool)
BELAY_LIST(TensorList, const aclTensor*)
BELAY_LIST(ScalarList, const aclScalar*)

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy(scalar); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** lengths, uint64_t* rank) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Give(*it.view.shape, lengths, rank); });
}
aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** lengths, uint64_t* rank) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Give(it.storage, lengths, rank); });
}
aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* rank) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Give(it.strides, strides, rank); });
}
aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Output(offset) = it.offset; });
}
aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Output(format) = static_cast<aclFormat>(*it.view.format); });
}
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* type) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Output(type) = static_cast<aclDataType>(it.view.type); });
}
aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** address) {
  return Get(__func__, tensor, [&](const aclTensor& it) { Output(address) = it.view.data; });
}

// The file names operators to debug, which concerns only the vendor's compiler.
aclnnStatus aclnnInit(const char* /*configuration*/) { return ACLNN_SUCCESS; }
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
