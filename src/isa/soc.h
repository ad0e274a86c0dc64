// The chips that belay models. Core counts and sizes are those of the vendor's platform files.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <string_view>

#include "isa/instruction.h"

namespace belay {

enum class Arch : uint16_t { k2201 = 2201, k3510 = 3510 };

struct Soc {
  std::string_view name;
  Arch arch;
  uint32_t cube_cores;
  uint32_t l2_mib;
  uint32_t hbm_gib;

  constexpr uint32_t cores(CoreKind kind) const { return kind == CoreKind::kCube ? cube_cores : 2 * cube_cores; }

  constexpr uint32_t capacity(Space space) const {
    constexpr std::array<uint32_t, kOnChipSpaces> kKib2201 = {192, 512, 64, 64, 128, 1, 4, 16, 0, 0, 1024};
    constexpr std::array<uint32_t, kOnChipSpaces> kKib3510 = {256, 512, 64, 64, 256, 4, 4, 16, 4, 4, 1024};
    return 1024 * (arch == Arch::k2201 ? kKib2201 : kKib3510)[Index(space)];
  }

  // What a TPipe may hand out. Ascend C keeps the end of the 950's UB for itself.
  constexpr uint32_t allocatable(Space space) const {
    return capacity(space) - (arch == Arch::k3510 && space == Space::kUb ? 8 << 10 : 0);
  }
};

constexpr std::string_view kDefaultSoc = "Ascend910B2";

constexpr auto kSocs = std::to_array<Soc>({
    {"Ascend910B1", Arch::k2201, 24, 192, 64},       {"Ascend910B2", Arch::k2201, 24, 192, 64},
    {"Ascend910B2C", Arch::k2201, 24, 192, 64},      {"Ascend910B3", Arch::k2201, 20, 192, 64},
    {"Ascend910B4", Arch::k2201, 20, 96, 32},        {"Ascend910B4-1", Arch::k2201, 20, 168, 32},
    {"Ascend910_9362", Arch::k2201, 20, 168, 64},    {"Ascend910_9363", Arch::k2201, 20, 168, 32},
    {"Ascend910_9372", Arch::k2201, 20, 192, 64},    {"Ascend910_9381", Arch::k2201, 24, 192, 64},
    {"Ascend910_9382", Arch::k2201, 24, 192, 64},    {"Ascend910_9391", Arch::k2201, 24, 192, 64},
    {"Ascend910_9392", Arch::k2201, 24, 192, 64},    {"Ascend950", Arch::k3510, 32, 128, 128},
    {"Ascend950PR", Arch::k3510, 32, 128, 128},      {"Ascend950DT", Arch::k3510, 32, 128, 144},
    {"Ascend950PR_950z", Arch::k3510, 4, 16, 24},    {"Ascend950PR_9579", Arch::k3510, 28, 128, 128},
    {"Ascend950PR_957b", Arch::k3510, 28, 112, 112}, {"Ascend950PR_957c", Arch::k3510, 28, 112, 84},
    {"Ascend950PR_957d", Arch::k3510, 28, 96, 96},   {"Ascend950PR_9589", Arch::k3510, 32, 128, 128},
    {"Ascend950PR_958b", Arch::k3510, 32, 112, 112}, {"Ascend950PR_9599", Arch::k3510, 36, 128, 128},
    {"Ascend950DT_950x", Arch::k3510, 8, 32, 24},    {"Ascend950DT_950y", Arch::k3510, 8, 32, 16},
    {"Ascend950DT_9571", Arch::k3510, 28, 128, 144}, {"Ascend950DT_9572", Arch::k3510, 28, 128, 96},
    {"Ascend950DT_9573", Arch::k3510, 28, 112, 126}, {"Ascend950DT_9574", Arch::k3510, 28, 112, 84},
    {"Ascend950DT_9575", Arch::k3510, 28, 128, 96},  {"Ascend950DT_9576", Arch::k3510, 28, 128, 64},
    {"Ascend950DT_9577", Arch::k3510, 28, 112, 84},  {"Ascend950DT_9578", Arch::k3510, 28, 112, 56},
    {"Ascend950DT_9581", Arch::k3510, 32, 128, 144}, {"Ascend950DT_9582", Arch::k3510, 32, 128, 96},
    {"Ascend950DT_9583", Arch::k3510, 32, 112, 126}, {"Ascend950DT_9584", Arch::k3510, 32, 112, 84},
    {"Ascend950DT_9585", Arch::k3510, 32, 128, 96},  {"Ascend950DT_9586", Arch::k3510, 32, 128, 64},
    {"Ascend950DT_9587", Arch::k3510, 32, 112, 84},  {"Ascend950DT_9588", Arch::k3510, 32, 112, 56},
    {"Ascend950DT_9591", Arch::k3510, 36, 128, 144}, {"Ascend950DT_9592", Arch::k3510, 36, 128, 96},
    {"Ascend950DT_9595", Arch::k3510, 36, 128, 96},  {"Ascend950DT_9596", Arch::k3510, 36, 128, 64},
    {"Ascend950DT_95A1", Arch::k3510, 36, 128, 144}, {"Ascend950DT_95A2", Arch::k3510, 36, 128, 96},
});

// Null if the name, in any letter case, is unknown.
inline const Soc* FindSoc(std::string_view name) {
  const auto* found = std::ranges::find_if(kSocs, [&](const Soc& soc) {
    return std::ranges::equal(soc.name, name,
                              [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
  });
  return found == kSocs.end() ? nullptr : found;
}

}  // namespace belay
