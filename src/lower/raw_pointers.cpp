// Loads and stores through raw __gm__ and __ubuf__ pointers.
//
// The driver compiles kernels that have them with the compiler's thread instrumentation, and renames its hooks to
// these. Most calls concern the kernel's own variables and return at once.
#include "lower/registers.h"

namespace {

using belay::lower::Core;
using belay::lower::Use;

[[gnu::always_inline]] inline void Touch(const volatile void* pointer, uint64_t bytes, Use use) {
  Core* current = Core::Current();
  if (current == nullptr) return;
  const auto address = reinterpret_cast<uint64_t>(pointer);
  const bool in_ub = current->memory().NearUb(address);
  if (bytes == 0 || (!in_ub && !current->IsGm(address))) return;
  // One call of memmove makes both a load and a store.
  const belay::machine::ScalarAccess access = {in_ub ? static_cast<uint32_t>(address) : address, bytes, use,
                                               belay::machine::Caller(), static_cast<uint64_t>(use)};
  if (current->ContinuesRun(access) || (use != Use::kRead && current->AdvancesRun(access))) return;
  Core& core =
      Core::EnterScalar({use == Use::kRead ? "a pointer load" : "a pointer store"}, belay::machine::ThisFrame());
  in_ub ? core.AccessUb(access, nullptr) : core.AccessGm(access, false);
}

}  // namespace

#define BELAY_HOOK extern "C" BELAY_ENTRY

#define BELAY_ACCESS_HOOKS(prefix, bytes)                                                            \
  BELAY_HOOK void belay_hook_##prefix##read##bytes(const void* at) { Touch(at, bytes, Use::kRead); } \
  BELAY_HOOK void belay_hook_##prefix##write##bytes(const void* at) { Touch(at, bytes, Use::kWrite); }

#define BELAY_UPDATE_HOOK(bits, name, builtin)                                                                \
  BELAY_HOOK uint##bits##_t belay_hook_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, int) { \
    return builtin(at, value, __ATOMIC_SEQ_CST);                                                              \
  }

#define BELAY_SWAP_HOOK(bits, strength)                                                                               \
  BELAY_HOOK bool belay_hook_atomic##bits##_compare_exchange_##strength(uint##bits##_t* at, uint##bits##_t* expected, \
                                                                        uint##bits##_t value, int, int) {             \
    return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);               \
  }

// The standard library's atomics are instrumented too, and only need to work.
#define BELAY_SIZED_HOOKS(bytes, bits)                                                      \
  BELAY_ACCESS_HOOKS(, bytes)                                                               \
  BELAY_ACCESS_HOOKS(unaligned_, bytes)                                                     \
  BELAY_UPDATE_HOOK(bits, store, __atomic_exchange_n)                                       \
  BELAY_UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                    \
  BELAY_UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                    \
  BELAY_UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                    \
  BELAY_UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                    \
  BELAY_UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                      \
  BELAY_UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                    \
  BELAY_SWAP_HOOK(bits, strong)                                                             \
  BELAY_SWAP_HOOK(bits, weak)                                                               \
  BELAY_HOOK uint##bits##_t belay_hook_atomic##bits##_compare_exchange_val(                 \
      uint##bits##_t* at, uint##bits##_t expected, uint##bits##_t value, int, int) {        \
    return __sync_val_compare_and_swap(at, expected, value);                                \
  }                                                                                         \
  BELAY_HOOK uint##bits##_t belay_hook_atomic##bits##_load(const uint##bits##_t* at, int) { \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                           \
  }

BELAY_SIZED_HOOKS(1, 8)
BELAY_SIZED_HOOKS(2, 16)
BELAY_SIZED_HOOKS(4, 32)
BELAY_SIZED_HOOKS(8, 64)
BELAY_ACCESS_HOOKS(, 16)
BELAY_ACCESS_HOOKS(unaligned_, 16)

BELAY_HOOK void belay_hook_read_range(const void* at, size_t bytes) { Touch(at, bytes, Use::kRead); }
BELAY_HOOK void belay_hook_write_range(const void* at, size_t bytes) { Touch(at, bytes, Use::kWrite); }

// Compilers leave these calls uninstrumented, and turn struct copies into them.
BELAY_HOOK void* belay_hook_memmove(void* to, const void* from, size_t bytes) {
  Touch(from, bytes, Use::kRead);
  Touch(to, bytes, Use::kWrite);
  return __builtin_memmove(to, from, bytes);
}

BELAY_HOOK void* belay_hook_memcpy(void* to, const void* from, size_t bytes)
    __attribute__((alias("belay_hook_memmove")));

BELAY_HOOK void* belay_hook_memset(void* to, int value, size_t bytes) {
  Touch(to, bytes, Use::kWrite);
  return __builtin_memset(to, value, bytes);
}

BELAY_HOOK void belay_hook_atomic_thread_fence(int /*order*/) { __sync_synchronize(); }
BELAY_HOOK void belay_hook_atomic_signal_fence(int /*order*/) {}
BELAY_HOOK void belay_hook_init() {}
BELAY_HOOK void belay_hook_vptr_read(void* /*at*/) {}
BELAY_HOOK void belay_hook_vptr_update(void* /*at*/, void* /*value*/) {}
