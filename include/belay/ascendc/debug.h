// printf and tensor dumps. The assertion macros are in compat/utils/debug/asc_assert.h.
#pragma once

#include <cstdio>

#include "belay/ascendc/tensor.h"

namespace belay::asc {

// What C's printf can take.
template <typename T>
BELAY_API auto Promoted(const T& value) {
  if constexpr (std::is_class_v<T> && std::is_convertible_v<T, float>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}
template <typename Tensor>
BELAY_API auto Promoted(const Element<Tensor>& element) {
  return Promoted(element.value());
}

}  // namespace belay::asc

namespace AscendC {

template <typename... Args>
BELAY_API int printf(const char* format, Args... args) {
  if (!belay::IsOnCore()) {
    int (*const on_host)(const char*, ...) = ::printf;
    return on_host(format, belay::asc::Promoted(args)...);
  }
  const belay::PrintArgument arguments[] = {belay::ToPrintArgument(belay::asc::Promoted(args))..., {}};
  belay::PrintFormatted(format, arguments, sizeof...(args));
  return 0;
}
template <typename... Args>
BELAY_API void PRINTF(const char* format, Args... args) {
  AscendC::printf(format, args...);
}

template <typename T, template <typename> class Tensor>
BELAY_API void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count) {
  belay::DumpElements({"DumpTensor"}, tensor.end(), label, count, nullptr, 0);
}
template <typename T, template <typename> class Tensor>
BELAY_API void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape) {
  belay::DumpElements({"DumpTensor"}, tensor.end(), label, count, shape.shape, shape.shapeDim);
}
template <typename T, template <typename> class Tensor>
BELAY_API void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
  belay::DumpElements({"DumpAccChkPoint"}, tensor[offset].end(), label, count, nullptr, 0);
}

BELAY_API int64_t GetSystemCycle() { return belay::SystemTicks({"GetSystemCycle"}); }

BELAY_API void PrintTimeStamp([[maybe_unused]] uint32_t label) {
#ifdef ASCENDC_TIME_STAMP_ON
  AscendC::printf("descId is %u, rsv is 0, timeStamp is %ld, pcPtr is 0, entry is 0.\n", label, GetSystemCycle());
#endif
}

// These mark stretches for the vendor's profiler, and change nothing in a kernel.
BELAY_API void MetricsProfStart() {}
BELAY_API void MetricsProfStop() {}
#define TRACE_START(...) static_cast<void>(0)
#define TRACE_STOP(...) static_cast<void>(0)

// Only keeps the compiler from moving code across it.
BELAY_API void Barrier() { __asm__ volatile("" ::: "memory"); }

[[noreturn]] BELAY_API void Trap() { belay::Refuse({"Trap"}, "stops the kernel"); }

}  // namespace AscendC
