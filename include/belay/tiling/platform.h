// What host code may ask about the chip.
#pragma once

#include <cstdint>

#include "belay/isa/terms.h"

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3102 = 3102,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xffff,
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

// clang-format off
enum class SocVersion {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310,
  ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403,
  KIRINX90, KIRIN9030, MC32DM11A, ASCEND350,
  ASCEND910_95 = ASCEND950,
  RESERVED_VERSION = 99999,
};
// clang-format on

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

}  // namespace platform_ascendc

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  static constexpr int kMemories = static_cast<int>(platform_ascendc::CoreMemType::RESERVED) + 1;

  // A test of a tiling function starts from the process's chip, and changes what it likes.
  BELAY_ENTRY bool Init();
  template <typename Map>
  void SetPlatformRes(const typename Map::key_type& /*section*/, const Map& values) {
    for (const auto& [key, value] : values) Set(key.c_str(), value.c_str());
  }
  template <typename Name>
  void SetCoreNumByCoreType(const Name& kind) {
    counts_cubes = kind[0] != 'V';  // VectorCore, or AiCore
  }

  uint32_t GetCoreNum() const { return counts_cubes ? cube_cores : vector_cores; }
  void GetLocalMemSize(LocalMemType memory, uint64_t& size) const { size = bytes[static_cast<int>(memory)]; }
  void GetLocalMemBw(LocalMemType memory, uint64_t& rate) const { rate = bytes_per_cycle[static_cast<int>(memory)]; }

  NpuArch arch;
  uint32_t cube_cores;
  uint32_t vector_cores;
  uint64_t bytes[kMemories];
  uint64_t bytes_per_cycle[kMemories];
  bool counts_cubes = false;  // as for an operator whose kernel uses the cube

 private:
  BELAY_ENTRY void Set(const char* key, const char* value);
};

}  // namespace fe

namespace belay {

// The named chip, or without a name the one that the process models. Null if the name is unknown.
BELAY_ENTRY fe::PlatFormInfos* FindPlatform(const char* soc);

}  // namespace belay

namespace platform_ascendc {

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* platform) : chip_(platform) {}

  uint32_t GetCoreNum() const { return chip_->GetCoreNum(); }
  uint32_t GetCoreNumAic() const { return chip_->cube_cores; }
  uint32_t GetCoreNumAiv() const { return chip_->vector_cores; }
  // Counts vector cores that belong to no cube core, which these chips do not have.
  uint32_t GetCoreNumVector() const { return 0; }

  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    const uint32_t ratio = cubes == 0 || cubes > vectors ? 1 : vectors / cubes;
    return (slices + ratio - 1) / ratio;
  }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    return CalcTschNumBlocks(slices, cubes, vectors);
  }

  uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }

  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    bytes = chip_->bytes[static_cast<int>(memory)] - (memory == CoreMemType::UB ? reserved_ub_ : 0);
  }
  void GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const {
    rate = chip_->bytes_per_cycle[static_cast<int>(memory)];
  }
  void ReserveLocalMemory(ReservedSize size) { reserved_ub_ = 8192 << static_cast<int>(size); }

  NpuArch GetCurNpuArch() const { return chip_->arch; }
  SocVersion GetSocVersion() const {
    return chip_->arch == NpuArch::DAV_2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
  }
  uint32_t GetVecRegLen() const { return chip_->arch == NpuArch::DAV_2201 ? 0 : 256; }

 private:
  fe::PlatFormInfos* chip_;
  uint32_t reserved_ub_ = 0;
};

class PlatformAscendCManager {
 public:
  // The first call that succeeds chooses the chip.
  BELAY_ENTRY static PlatformAscendC* GetInstance(const char* soc = nullptr);
};

}  // namespace platform_ascendc
