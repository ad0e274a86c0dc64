#include "belay/tiling/platform.h"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "belay/tiling/tiling_data.h"
#include "machine/core.h"
#include "runtime/options.h"

namespace belay {
namespace {

using platform_ascendc::CoreMemType;

fe::PlatFormInfos Describe(const Soc& soc) {
  const bool is_a2 = soc.arch == Arch::k2201;
  // On A2 the vendor's library keeps the end of UB and L1 for itself.
  const uint32_t kept = is_a2 ? 256 : 0;
  fe::PlatFormInfos chip = {
      static_cast<NpuArch>(soc.arch), soc.cores(CoreKind::kCube), soc.cores(CoreKind::kVector), {}, {}};
  chip.bytes[Index(CoreMemType::L0_A)] = soc.capacity(Space::kL0a);
  chip.bytes[Index(CoreMemType::L0_B)] = soc.capacity(Space::kL0b);
  chip.bytes[Index(CoreMemType::L0_C)] = soc.capacity(Space::kL0c);
  chip.bytes[Index(CoreMemType::L1)] = soc.capacity(Space::kL1) - kept;
  chip.bytes[Index(CoreMemType::L2)] = uint64_t{soc.l2_mib} << 20;
  chip.bytes[Index(CoreMemType::UB)] = soc.capacity(Space::kUb) - kept;
  chip.bytes[Index(CoreMemType::HBM)] = uint64_t{soc.hbm_gib} << 30;
  chip.bytes[Index(CoreMemType::FB)] = is_a2 ? 2048 : 4096;
  chip.bytes[Index(CoreMemType::BT)] = soc.capacity(Space::kBias);
  chip.bytes_per_cycle[Index(CoreMemType::L2)] = 110;
  chip.bytes_per_cycle[Index(CoreMemType::HBM)] = 32;
  return chip;
}

}  // namespace

fe::PlatFormInfos* FindPlatform(const char* soc) {
  static std::mutex mutex;
  static std::map<const Soc*, fe::PlatFormInfos> chips;
  const Soc* found = soc == nullptr ? &runtime::ProcessSoc() : FindSoc(soc);
  if (found == nullptr) return nullptr;
  const std::scoped_lock lock(mutex);
  return &chips.try_emplace(found, Describe(*found)).first->second;
}

thread_local void* unsaved_tiling_data = nullptr;

void SaveTilingData(void* buffer, size_t capacity, const void* data, size_t bytes) {
  if (capacity < bytes) {
    machine::fail_on_host(
        {{report::Kind::kOutOfBounds, report::Severity::kFatal, report::HostSite("SaveToBuffer")},
         fmt::format("SaveToBuffer has {} bytes of tiling data for a buffer of {}", bytes, capacity)});
  }
  std::memcpy(buffer, data, bytes);
  if (buffer == unsaved_tiling_data) unsaved_tiling_data = nullptr;
}

}  // namespace belay

bool fe::PlatFormInfos::Init() {
  *this = *belay::FindPlatform(nullptr);
  return true;
}

// The keys of the vendor's platform files. No call here reads the others.
void fe::PlatFormInfos::Set(const char* key, const char* value) {
  static const std::map<std::string_view, belay::CoreMemType> kSizes = {
      {"l0_a_size", belay::CoreMemType::L0_A}, {"l0_b_size", belay::CoreMemType::L0_B},
      {"l0_c_size", belay::CoreMemType::L0_C}, {"l1_size", belay::CoreMemType::L1},
      {"l2_size", belay::CoreMemType::L2},     {"ub_size", belay::CoreMemType::UB},
      {"bt_size", belay::CoreMemType::BT}};
  const std::string_view name = key;
  const uint64_t number = std::strtoull(value, nullptr, 10);
  if (kSizes.contains(name)) bytes[belay::Index(kSizes.at(name))] = number;
  if (name == "ai_core_cnt" || name == "cube_core_cnt") cube_cores = number;
  if (name == "ai_core_cnt" || name == "vector_core_cnt") vector_cores = number;
  if (name == "NpuArch" && number != 0) arch = static_cast<NpuArch>(number);
}

platform_ascendc::PlatformAscendC* platform_ascendc::PlatformAscendCManager::GetInstance(const char* soc) {
  static std::mutex mutex;
  static std::optional<PlatformAscendC> instance;
  const std::scoped_lock lock(mutex);
  if (instance) return &*instance;
  if (fe::PlatFormInfos* chip = belay::FindPlatform(soc)) return &instance.emplace(chip);
  fmt::print(stderr, "belay: PlatformAscendCManager::GetInstance does not know the SoC '{}'\n", soc);
  return nullptr;
}
