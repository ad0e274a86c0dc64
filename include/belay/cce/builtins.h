// What the vendor's compiler knows without any header: qualifiers, number types, and the intrinsics for identity and
// synchronisation.
#pragma once

#include "belay/cce/narrow_types.h"
#include "belay/isa/launch.h"

// The driver reads these after preprocessing, so under it each stands for itself.
#ifdef BELAY_DRIVER
#define BELAY_QUALIFIER(name) name
#else
#define BELAY_QUALIFIER(name)
#endif
#define __global__ BELAY_QUALIFIER(__global__)
#define __aicore__ BELAY_QUALIFIER(__aicore__)
#define __vector__ BELAY_QUALIFIER(__vector__)
#define __cube__ BELAY_QUALIFIER(__cube__)
#define __mix__(cubes, vectors) BELAY_QUALIFIER(__mix__(cubes, vectors))
#define __kfc_workspace__ BELAY_QUALIFIER(__kfc_workspace__)
#define __host__ BELAY_QUALIFIER(__host__)
#define __gm__ BELAY_QUALIFIER(__gm__)
#define __ubuf__ BELAY_QUALIFIER(__ubuf__)
#define __cbuf__ BELAY_QUALIFIER(__cbuf__)
#define __ca__ BELAY_QUALIFIER(__ca__)
#define __cb__ BELAY_QUALIFIER(__cb__)
#define __cc__ BELAY_QUALIFIER(__cc__)
#define __fbuf__ BELAY_QUALIFIER(__fbuf__)
#define __biasbuf__ BELAY_QUALIFIER(__biasbuf__)
#define KERNEL_TASK_TYPE_DEFAULT(type) BELAY_QUALIFIER(KERNEL_TASK_TYPE_DEFAULT(type))

#define __in__
#define __out__
#define __tf__
#define __schedmode__(mode)
#define __cce_get_tile_ptr(tile) (tile)

using half = belay::Half;
using float16_t = half;
using bfloat16_t = belay::Bfloat16;
using float32_t = float;
#define __fp16 half
#define __bf16 bfloat16_t

// In the order of belay::Pipe.
enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

extern BELAY_ENTRY __thread int64_t block_idx __asm__("belay_block_index");
extern BELAY_ENTRY __thread int64_t block_num __asm__("belay_block_count");

namespace belay {

BELAY_API constexpr Call Intrinsic(const char* name) { return {name, Dialect::kIntrinsic}; }

BELAY_API constexpr Pipe PipeOf(pipe_t pipe) { return static_cast<Pipe>(pipe); }

}  // namespace belay

BELAY_API int64_t get_block_idx() { return belay::Self(belay::Intrinsic("get_block_idx")).block; }
BELAY_API int64_t get_block_num() { return belay::Self(belay::Intrinsic("get_block_num")).blocks; }
BELAY_API int64_t get_subblockid() { return belay::Self(belay::Intrinsic("get_subblockid")).sub_block; }
BELAY_API int64_t get_subblockdim() { return belay::Self(belay::Intrinsic("get_subblockdim")).sub_blocks; }
BELAY_API int64_t get_coreid() { return belay::PhysicalCore(belay::Intrinsic("get_coreid")); }
BELAY_API int64_t get_sys_cnt() { return belay::SystemTicks(belay::Intrinsic("get_sys_cnt")); }

BELAY_API void set_flag(pipe_t from, pipe_t to, int32_t id) {
  belay::RaiseFlag(belay::Intrinsic("set_flag"), belay::PipeOf(from), belay::PipeOf(to), id);
}
BELAY_API void wait_flag(pipe_t from, pipe_t to, int32_t id) {
  belay::AwaitFlag(belay::Intrinsic("wait_flag"), belay::PipeOf(from), belay::PipeOf(to), id);
}
BELAY_API void pipe_barrier(pipe_t pipe) { belay::Barrier(belay::Intrinsic("pipe_barrier"), belay::PipeOf(pipe)); }

// The message holds the mode in bits 4 and 5, and the flag id in bits 8 to 11.
BELAY_API void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
  belay::RaiseCrossCoreFlag(belay::Intrinsic("ffts_cross_core_sync"), message >> 4 & 3, belay::PipeOf(pipe),
                            message >> 8 & 15);
}
BELAY_API void wait_flag_dev(pipe_t pipe, int64_t id) {
  belay::AwaitCrossCoreFlag(belay::Intrinsic("wait_flag_dev"), 0, belay::PipeOf(pipe), id);
}
BELAY_API void wait_flag_dev(int64_t id) { wait_flag_dev(PIPE_S, id); }
BELAY_API void set_intra_block(pipe_t pipe, uint64_t id) {
  belay::RaiseCrossCoreFlag(belay::Intrinsic("set_intra_block"), 4, belay::PipeOf(pipe), id);
}
BELAY_API void wait_intra_block(pipe_t pipe, uint64_t id) {
  belay::AwaitCrossCoreFlag(belay::Intrinsic("wait_intra_block"), 4, belay::PipeOf(pipe), id);
}
// Cross-core counters live in the machine, not at an address.
BELAY_API void set_ffts_base_addr(uint64_t /*address*/) {}

BELAY_API void dcci(const volatile void* address, uint64_t extent, uint64_t target = CACHELINE_OUT) {
  if (target == CACHELINE_UB) return;  // UB is never cached
  belay::CleanDataCache(belay::Intrinsic("dcci"), const_cast<const void*>(address), extent == ENTIRE_DATA_CACHE);
}
// Scalar accesses complete at issue; only the host's compiler could reorder them.
BELAY_API void dsb(mem_dsb_t /*scope*/) { __asm__ volatile("" ::: "memory"); }

// Fetching instructions ahead changes no value, and is over at once.
BELAY_API void preload(const void* /*address*/, int64_t /*length*/ = 0) {}
BELAY_API int64_t get_icache_prl_st() { return 0; }

// These bypass the scalar cache.
template <typename T>
BELAY_API T ld_dev(const T* address, int16_t offset) {
  const auto* at = reinterpret_cast<const char*>(address) + offset;
  T value;
  belay::LoadUncached(belay::Intrinsic("ld_dev"), &value, at, sizeof value);
  return value;
}
template <typename T, typename Value>
BELAY_API void st_dev(Value value, T* address, int16_t offset) {
  const T converted = value;
  belay::StoreUncached(belay::Intrinsic("st_dev"), reinterpret_cast<char*>(address) + offset, &converted, sizeof(T));
}

template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t at[sizeof(T)];
  } copy = {};
  for (size_t i = 0; i < sizeof(T); ++i) copy.at[i] = bytes[i];
  return __builtin_bit_cast(T, copy);
}

[[noreturn]] BELAY_API void trap() { __builtin_trap(); }

namespace cce {

template <typename... Args>
BELAY_API void printf(const char* format, Args... args) {
  const belay::PrintArgument arguments[] = {belay::ToPrintArgument(args)..., {}};
  belay::PrintFormatted(format, arguments, sizeof...(args));
}

BELAY_API uint64_t clock() { return belay::SystemTicks(belay::Intrinsic("clock")); }

}  // namespace cce
