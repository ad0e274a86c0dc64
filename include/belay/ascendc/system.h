// Special registers.
#pragma once

#include "belay/isa/system.h"

namespace AscendC {

enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };

// No other call of A2 and A3 reads this register; copies follow SetAtomicAdd.
template <AtomicDtype kType, AtomicOp>
BELAY_API void SetStoreAtomicConfig() {
  belay::SystemRegistersOf({"SetStoreAtomicConfig"}).store_atomic = static_cast<uint64_t>(kType);
}
BELAY_API void GetStoreAtomicConfig(uint16_t& type, uint16_t& op) {
  const uint64_t word = belay::SystemRegistersOf({"GetStoreAtomicConfig"}).store_atomic;
  type = word & 7, op = word >> 3;
}

BELAY_API int64_t GetProgramCounter() { return belay::ProgramCounter({"GetProgramCounter"}); }
BELAY_API void GetArchVersion(uint32_t& version) { version = belay::ArchVersion({"GetArchVersion"}); }

struct CheckLocalMemoryIAParam {
  uint8_t enableBit = 0;
  uint32_t startAddr = 0;
  uint32_t endAddr = 0;
  bool isScalarRead = false, isScalarWrite = false;
  bool isVectorRead = false, isVectorWrite = false;
  bool isMteRead = false, isMteWrite = false;
  bool isEnable = false;
  uint32_t reserved = 0;

  BELAY_API CheckLocalMemoryIAParam() {}
  BELAY_API CheckLocalMemoryIAParam(uint8_t number, uint32_t after, uint32_t last, bool scalar_read, bool scalar_write,
                                    bool vector_read, bool vector_write, bool copy_read, bool copy_write, bool enabled)
      : enableBit(number),
        startAddr(after),
        endAddr(last),
        isScalarRead(scalar_read),
        isScalarWrite(scalar_write),
        isVectorRead(vector_read),
        isVectorWrite(vector_write),
        isMteRead(copy_read),
        isMteWrite(copy_write),
        isEnable(enabled) {}
};

BELAY_API void CheckLocalMemoryIA(const CheckLocalMemoryIAParam& p) {
  belay::SetWatchpoint(
      {"CheckLocalMemoryIA"}, p.enableBit,
      {p.startAddr,
       p.endAddr,
       {{p.isScalarRead, p.isScalarWrite}, {p.isVectorRead, p.isVectorWrite}, {p.isMteRead, p.isMteWrite}}},
      p.isEnable);
}

}  // namespace AscendC
