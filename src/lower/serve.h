// Lets loops skip the lowering of a high-level call, by putting all its arguments into a fingerprint.
#pragma once

#include <bit>

#include "lower/workbench.h"

namespace belay::lower {

// Structures are taken apart by binding, so that one which gains a member does not compile until it is added.
class Arguments {
 public:
  Arguments(Core& core, uint64_t lowering) : core_(core), call_(FingerprintOf(Lowering::kLibrary, lowering)) {}

  template <typename... Parts>
  void AddAll(const Parts&... parts) {
    (Add(parts), ...);
  }

  const Fingerprint* fingerprint() const { return held_by_kernel_ ? &call_ : nullptr; }

 private:
  template <typename T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void Add(T value) { call_.Add(static_cast<uint64_t>(value), 0); }
  void Add(double value) { Add(std::bit_cast<uint64_t>(value)); }
  void Add(const Local* tensor) { held_by_kernel_ &= AddTensor(core_, call_, tensor); }
  void Add(const Local& tensor) { Add(&tensor); }

#define BELAY_MEMBERS(Struct, ...)     \
  void Add(const Struct& whole) {      \
    const auto& [__VA_ARGS__] = whole; \
    AddAll(__VA_ARGS__);               \
  }
  BELAY_MEMBERS(Term, a, b)
  BELAY_MEMBERS(Grid2d, a, b, c)
  BELAY_MEMBERS(Reduction, a, b, c, d)
  BELAY_MEMBERS(Scaling, a, b, c, d, e)
  BELAY_MEMBERS(Masking, a, b, c, d, e, f, g)
  BELAY_MEMBERS(NormCall, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  BELAY_MEMBERS(SoftmaxCall, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
#undef BELAY_MEMBERS

  Core& core_;
  Fingerprint call_;
  bool held_by_kernel_ = true;
};

// Besides the arguments, the lowering may depend only on how much of UB is reserved.
template <auto kLower, typename... Args>
[[gnu::always_inline]] inline void Serve(Call call, const Args&... args) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  Arguments all(core, reinterpret_cast<uint64_t>(kLower));
  all.AddAll(RegistersOf(core).reserved[Index(Space::kUb)], args...);
  const auto lower = [&] { kLower(core, args...); };
  all.fingerprint() != nullptr ? core.LowerOrReplay(*all.fingerprint(), nullptr, lower) : lower();
}

}  // namespace belay::lower
