// How a library describes its kernels to the Python module. `belay cc --exports` writes an Exported after each kernel.
#pragma once

#include <new>
#include <typeinfo>
#include <utility>

#include "belay/isa/terms.h"

namespace belay {

struct ValueType {
  enum class Form : uint8_t { kOpaque, kBool, kDouble, kNumber };

  bool pointer;  // if so, the rest describes what it points to
  Form form;
  Type number;
  uint32_t bytes;  // 0 for what a pointer points to
  const char* mangled_name;
};

struct Export {
  const char* scope;  // the mangled name of a pointer to a type in the function's namespace
  const char* name;
  const char* parameter_names;  // with spaces between them
  const ValueType* parameters = nullptr;
  uint32_t count = 0;
  uint32_t result_bytes = 0;
  void (*function)() = nullptr;  // null for a template
  void (*call)(void (*function)(), void* const* arguments, void* result) = nullptr;
};

BELAY_ENTRY void AddExport(const Export& function);

template <typename T>
inline constexpr bool kIsNumber = std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, Int4>;
template <int kBits>
inline constexpr bool kIsNumber<Float16<kBits>> = true;
template <Type kType>
inline constexpr bool kIsNumber<Encoded<kType>> = true;

template <typename T>
ValueType DescribeType() {
  using Value = std::remove_cv_t<std::remove_pointer_t<T>>;
  ValueType type = {std::is_pointer_v<T>, ValueType::Form::kOpaque, Type::kUint8, std::is_pointer_v<T> ? 0 : sizeof(T),
                    typeid(T).name()};
  if constexpr (std::is_same_v<Value, bool>) {
    type.form = ValueType::Form::kBool;
  } else if constexpr (std::is_same_v<Value, double>) {
    type.form = ValueType::Form::kDouble;
  } else if constexpr (std::is_enum_v<Value>) {
    type.form = ValueType::Form::kNumber;
    type.number = kTypeOf<std::underlying_type_t<Value>>;
  } else if constexpr (kIsNumber<Value>) {
    type.form = ValueType::Form::kNumber;
    type.number = kTypeOf<Value>;
  }
  return type;
}

class Exported {
 public:
  explicit Exported(const Export& names) { AddExport(names); }

  template <typename Result, typename... Parameters>
  Exported(Export names, Result (*function)(Parameters...)) {
    static const ValueType kParameters[] = {DescribeType<std::remove_cv_t<std::remove_reference_t<Parameters>>>()...,
                                            {}};
    names.parameters = kParameters;
    names.count = sizeof...(Parameters);
    if constexpr (!std::is_void_v<Result>) names.result_bytes = sizeof(Result);
    names.function = reinterpret_cast<void (*)()>(function);
    names.call = [](void (*erased)(), void* const* arguments, void* result) {
      Call(reinterpret_cast<decltype(function)>(erased), arguments, result, std::index_sequence_for<Parameters...>());
    };
    AddExport(names);
  }

 private:
  template <typename Result, typename... Parameters, size_t... kIndex>
  static void Call(Result (*function)(Parameters...), [[maybe_unused]] void* const* arguments,
                   [[maybe_unused]] void* result, std::index_sequence<kIndex...> /*indices*/) {
    const auto call = [&] {
      return function(*static_cast<std::remove_reference_t<Parameters>*>(arguments[kIndex])...);
    };
    if constexpr (std::is_void_v<Result>) {
      call();
    } else {
      new (result) Result(call());
    }
  }
};

}  // namespace belay
