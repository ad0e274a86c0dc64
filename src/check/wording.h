// Phrases that the checker's findings share.
#pragma once

#include <fmt/format.h>

#include "machine/observer.h"

namespace belay::check {

constexpr std::string_view Noun(machine::Use use) { return std::array{"read", "write", "atomic update"}[Index(use)]; }

constexpr std::string_view Participle(machine::Use use) {
  return std::array{"reading", "writing", "updating"}[Index(use)];
}

inline std::string DescribeBytes(Space space, Range bytes) {
  if (space == Space::kGm) return machine::GlobalMemory::Instance().Describe(bytes);
  return fmt::format("{} bytes {}..{}", Name(space), bytes.begin, bytes.end - 1);
}

inline std::string OrderAdvice(Dialect dialect, Pipe from, Pipe to) {
  const bool ascend_c = dialect == Dialect::kAscendC;
  if (from == to) {
    return ascend_c ? fmt::format("order them with PipeBarrier<PIPE_{}>()", Name(to))
                    : fmt::format("order them with pipe_barrier(PIPE_{})", Name(to));
  }
  return ascend_c
             ? fmt::format("order them with SetFlag<HardEvent::{0}_{1}> and WaitFlag<HardEvent::{0}_{1}>", Name(from),
                           Name(to))
             : fmt::format("order them with set_flag(PIPE_{0}, PIPE_{1}, id) and wait_flag(PIPE_{0}, PIPE_{1}, id)",
                           Name(from), Name(to));
}

inline std::string CleanAdvice(Dialect dialect) {
  return fmt::format("call {} on that line of GM", dialect == Dialect::kAscendC ? "DataCacheCleanAndInvalid" : "dcci");
}

}  // namespace belay::check
