// Shorthands for the kernels in the checker's tests.
#pragma once

#include "kernel_operator.h"
#include "support/device.h"

using namespace AscendC;
using test::Gm;

template <typename T>
GlobalTensor<T> Tensor(const Gm<T>& array) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(array.data());
  return tensor;
}

template <typename T = float>
LocalTensor<T> Ub(uint32_t address, uint32_t count = 64) {
  return LocalTensor<T>(TPosition::VECCALC, address, count);
}

template <HardEvent kEvent>
void Order() {
  SetFlag<kEvent>(EVENT_ID0);
  WaitFlag<kEvent>(EVENT_ID0);
}

template <typename T>
void Clean(const GlobalTensor<T>& line) {
  DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(line);
}

inline std::vector<float> Ones(size_t count) { return std::vector<float>(count, 1); }
