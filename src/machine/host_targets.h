#pragma once

#include <hwy/detect_targets.h>
#include <sys/auxv.h>

#include <cstdint>

namespace belay::machine {

// The Highway targets that this processor runs.
inline int64_t HostTargets() {
  int64_t targets = HWY_ENABLED_BASELINE;
#if defined(__x86_64__)
  // Every processor with AVX2 and FMA has F16C.
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("pclmul") || !__builtin_cpu_supports("aes")) {
    return targets;
  }
  targets |= HWY_SSE4;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma")) {
    return targets;
  }
  targets |= HWY_AVX2;
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    targets |= HWY_AVX3;
  }
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_AES) != 0) targets |= HWY_NEON;
#endif
  return targets;
}

}  // namespace belay::machine
