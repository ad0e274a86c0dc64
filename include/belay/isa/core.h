// Entry points for a core's identity, its synchronisation and its scalar unit.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

struct Identity {
  CoreKind kind;
  uint32_t block;
  uint32_t blocks;
  uint32_t sub_block;
  uint32_t sub_blocks;

  constexpr uint32_t index() const { return block * sub_blocks + sub_block; }
};

BELAY_ENTRY bool IsOnCore();
BELAY_ENTRY const Identity& Self(Call call);
// The core's number on the chip: cube cores come first.
BELAY_ENTRY uint32_t PhysicalCore(Call call);
// The host's clock, at the rate of the chip's system counter.
BELAY_ENTRY int64_t SystemTicks(Call call);

BELAY_ENTRY void RaiseFlag(Call call, Pipe from, Pipe to, int32_t id);
BELAY_ENTRY void AwaitFlag(Call call, Pipe from, Pipe to, int32_t id);
BELAY_ENTRY void Barrier(Call call, Pipe pipe);

BELAY_ENTRY void RaiseCrossCoreFlag(Call call, uint32_t mode, Pipe pipe, uint32_t id);
BELAY_ENTRY void AwaitCrossCoreFlag(Call call, uint32_t mode, Pipe pipe, uint32_t id);

enum class Parties : uint8_t { kVectors, kCubes, kAll };
BELAY_ENTRY void MeetAll(Call call, Parties parties);
// `cores` of 0 means all of them.
BELAY_ENTRY void MeetAllInSoftware(Call call, Parties parties, const void* counters, const Local& staging,
                                   int32_t cores);

// Elements of tensors whose scalar accesses are known to be safe, so that a loop of them makes few calls. Any other
// call of the API closes them all.
struct ScalarWindows {
  struct Name {
    uint64_t place;
    uint64_t rest;
  };
  static_assert(sizeof(Name) == sizeof(Local));

  struct Window {
    Name tensor;
    uint32_t first;
    uint32_t count;
    unsigned char* elements;

    BELAY_API bool Serves(Name other) const { return tensor.place == other.place && tensor.rest == other.rest; }
  };

  Window windows[64];

  static BELAY_API Name NameOf(const Local& tensor) { return __builtin_bit_cast(Name, tensor); }
  BELAY_API Window& For(Name tensor, bool store) {
    return windows[(static_cast<uint32_t>(tensor.place) * 0x9e3779b1U >> 27) + (store ? 32 : 0)];
  }
};
// Never null.
extern "C" BELAY_ENTRY __attribute__((tls_model("initial-exec"))) __thread ScalarWindows* belay_open_windows;

BELAY_ENTRY void* CheckLocalAccess(Call call, const Local& tensor, uint32_t index, bool store);

// Checks one scalar access and returns where to make it. T has the size of the tensor's elements.
template <typename T>
BELAY_API T* AccessLocal(Call call, const Local& tensor, uint32_t index) {
  const ScalarWindows::Name name = ScalarWindows::NameOf(tensor);
  const ScalarWindows::Window& window = belay_open_windows->For(name, !std::is_const_v<T>);
  if (__builtin_expect(index - window.first < window.count, 1) && __builtin_expect(window.Serves(name), 1)) {
    return reinterpret_cast<T*>(window.elements) + index;
  }
  return static_cast<T*>(CheckLocalAccess(call, tensor, index, !std::is_const_v<T>));
}

// The same in GM.
BELAY_ENTRY const void* LoadGlobal(Call call, const void* address, uint32_t bytes);
BELAY_ENTRY void* StoreGlobal(Call call, const void* address, uint32_t bytes);
// The same past the scalar cache.
BELAY_ENTRY void LoadUncached(Call call, void* value, const void* address, uint32_t bytes);
BELAY_ENTRY void StoreUncached(Call call, void* address, const void* value, uint32_t bytes);

// The host pointer for an address in UB, or for another pointer into it.
BELAY_ENTRY void* UbPointer(uint64_t address);
// The memory of a `__ubuf__` array. Each key gets its own, once for each core.
BELAY_ENTRY void* PlaceUbArray(const void* key, uint64_t bytes);

BELAY_ENTRY void CleanDataCache(Call call, const void* address, bool whole);

struct PrintArgument {
  enum class Form : uint8_t { kSigned, kUnsigned, kReal, kText, kPointer };

  Form form;
  uint8_t bytes;
  uint64_t bits;  // a double for kReal
};

template <typename T>
BELAY_API PrintArgument ToPrintArgument(T value) {
  using Form = PrintArgument::Form;
  if constexpr (std::is_convertible_v<T, const char*>) {
    return {Form::kText, 8, BitsOf<const char*>(value)};
  } else if constexpr (std::is_pointer_v<T>) {
    return {Form::kPointer, 8, BitsOf(value)};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {std::is_signed_v<T> ? Form::kSigned : Form::kUnsigned, sizeof(T), static_cast<uint64_t>(value)};
  } else {
    return {Form::kReal, 8, BitsOf(static_cast<double>(value))};
  }
}

BELAY_ENTRY void PrintFormatted(const char* format, const PrintArgument* arguments, size_t count);
[[noreturn]] BELAY_ENTRY void FailAssertion(const char* condition, const char* format, const PrintArgument* arguments,
                                            size_t count);

template <typename... Args>
[[noreturn]] BELAY_API void FailAssertionWith(const char* condition, const char* format = "", Args... args) {
  const PrintArgument arguments[] = {ToPrintArgument(args)..., {}};
  FailAssertion(condition, format, arguments, sizeof...(args));
}

// Ends the program with status 69 and the message "<call> <what> is not in belay".
[[noreturn]] BELAY_ENTRY void Lack(Call call, const char* what);

}  // namespace belay
