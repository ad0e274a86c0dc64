// What the driver's rewriting of kernels and launches expands to.
//
// A kernel's body moves into a local struct, and the function itself becomes a call of RunKernel. When cube and vector
// cores need different texts, each is compiled apart and registers its body under the name of that struct.
#pragma once

#include <typeinfo>
#include <utility>

#include "belay/isa/core.h"

namespace belay {

// kDevice is one text for both kinds of core.
enum class Pass : uint8_t { kOnly, kHost, kCube, kVector, kDevice };

struct KernelSpec {
  const char* name;
  const char* soc;
  bool auto_sync;
};

constexpr uint8_t kUsesCube = 1;
constexpr uint8_t kUsesVector = 2;

struct KernelBody {
  // The driver writes this byte in the object file, once it has seen which units the code uses.
  uint8_t uses;
  int8_t cubes;  // for each block; both are -1 if the kind is to be inferred
  int8_t vectors;
  void (*run)(const void* arguments);
};

// A file that is compiled with --soc or an architecture flag calls this before main.
BELAY_ENTRY void ChooseSoc(const char* name);
// Returns a ticket for EndLaunch, which fails unless a kernel has taken the configuration.
BELAY_ENTRY size_t Configure(int64_t blocks, void* stream);
// The configured launch has one core of this kind in each block, whatever the kernel says.
void ConfigureOnly(CoreKind kind);
BELAY_ENTRY void EndLaunch(size_t ticket);
// Raise the tag's number whenever a type that the headers share with the library changes. Programs built before then
// fail to load, and so cannot go wrong unnoticed.
[[gnu::abi_tag("interface1")]] BELAY_ENTRY void StartKernel(const KernelSpec& spec, const char* unit, const char* key,
                                                            const KernelBody* only_body, const void* arguments,
                                                            size_t bytes);
// The unit tells apart static kernels of different files.
BELAY_ENTRY void RegisterVariant(const char* unit, const char* key, Pass pass, const void* variant);
// The current core's variant of a device function; null on the host.
BELAY_ENTRY const void* FindVariant(const char* unit, const char* key);
// The kind of core that a kernel called as a plain function runs on.
BELAY_ENTRY void ChooseCoreKind(CoreKind kind);
// The value of g_coreType: 1 on a cube core, 2 on a vector core.
BELAY_API int32_t CoreType() { return IsOnCore() ? static_cast<int32_t>(Self({"g_coreType"}).kind) + 1 : 0; }
BELAY_ENTRY void SetWorkspace(const void* workspace);
BELAY_ENTRY uint8_t* Workspace();

// Lives until the end of the expression that launches. The second argument of <<<>>> has no effect on these cores.
class ConfigureLaunch {
 public:
  template <typename Unused = int>
  BELAY_API explicit ConfigureLaunch(int64_t blocks, Unused /*unused*/ = {}, void* stream = nullptr)
      : ticket_(Configure(blocks, stream)) {}
  ConfigureLaunch(const ConfigureLaunch&) = delete;
  BELAY_API ~ConfigureLaunch() { EndLaunch(ticket_); }

 private:
  size_t ticket_;
};

template <size_t kIndex, typename T>
struct Argument {
  T value;
};

template <typename Key, typename Indices, typename... Values>
struct Arguments;

template <typename Key, size_t... kIndex, typename... Values>
struct Arguments<Key, std::index_sequence<kIndex...>, Values...> : Argument<kIndex, Values>... {
  static void Run(const void* bytes) {
    [[maybe_unused]] auto copy = *static_cast<const Arguments*>(bytes);
    Key::belay_body()(static_cast<Argument<kIndex, Values>&>(copy).value...);
  }
};

// The driver finds these by name.
template <typename Packed, int kCubes, int kVectors>
KernelBody belay_kernel_body = {0, kCubes, kVectors, Packed::Run};

template <typename Entry>
struct AtStart;

template <typename Key, Pass kPass, typename Variant>
struct Registration {
  Registration() {
    RegisterVariant(Key::belay_unit(), typeid(Key).name(), kPass, reinterpret_cast<const void*>(Variant::belay_body()));
  }
};

template <typename Packed, int kCubes, int kVectors>
struct KernelVariant {
  static const KernelBody* belay_body() { return &belay_kernel_body<Packed, kCubes, kVectors>; }
};

template <Pass kPass, typename Key, int kCubes, int kVectors, typename... Values>
void RunKernel(const KernelSpec& spec, const Values&... values) {
  static_assert(kCubes < 0 || (kCubes == 0 && kVectors == 1) || (kCubes == 1 && kVectors >= 0 && kVectors <= 2),
                "__mix__ takes (0, 1), (1, 0), (1, 1) or (1, 2)");
  static_assert((std::is_trivially_destructible_v<Values> && ...), "a kernel's arguments are copied as bytes");
  using Packed = Arguments<Key, std::index_sequence_for<Values...>, std::remove_cv_t<Values>...>;
  if constexpr (kPass > Pass::kHost) {
    AtStart<Registration<Key, kPass, KernelVariant<Packed, kCubes, kVectors>>>::Require();
  } else {
    const Packed packed = {{values}...};
    const KernelBody* body = nullptr;
    if constexpr (kPass == Pass::kOnly) body = &belay_kernel_body<Packed, kCubes, kVectors>;
    StartKernel(spec, Key::belay_unit(), typeid(Key).name(), body, &packed, sizeof packed);
  }
}

// A device function that another file may call. Callers there reach the host's copy, which finds their core's variant.
template <Pass kPass, typename Key, typename... Values>
decltype(auto) RunDeviceFunction(Values&&... values) {
  auto* function = Key::belay_body();
  if constexpr (kPass > Pass::kHost) {
    AtStart<Registration<Key, kPass, Key>>::Require();
  } else if (const void* variant = FindVariant(Key::belay_unit(), typeid(Key).name())) {
    function = reinterpret_cast<decltype(function)>(const_cast<void*>(variant));
  }
  return function(std::forward<Values>(values)...);
}

template <typename Array>
BELAY_API Array& UbArray(const void* key) {
  return *static_cast<Array*>(PlaceUbArray(key, sizeof(Array)));
}

// An array in one of the cube's memories lies at the chip's address, so only its address is of use.
BELAY_ENTRY uint64_t PlaceCubeArray(const void* key, uint64_t bytes, Space space);
template <typename Array>
BELAY_API Array* CubeArray(const void* key, Space space) {
  return reinterpret_cast<Array*>(PlaceCubeArray(key, sizeof(Array), space));
}

// `(__ubuf__ T*)x` becomes `(T*)(UbAddress)x`: the chip's addresses are small numbers, and the host's are not.
class UbAddress {
 public:
  template <typename T>
  BELAY_API UbAddress(const T& address) : address_((uint64_t)address) {}
  template <typename T>
  BELAY_API operator T*() const {
    return static_cast<T*>(UbPointer(address_));
  }

 private:
  uint64_t address_;
};

template <typename Pointer>
BELAY_API Pointer UbCast(UbAddress address) {
  return address;
}

}  // namespace belay
