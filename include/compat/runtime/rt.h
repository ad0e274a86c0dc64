// The few calls of the lower runtime that kernel launchers make.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef int32_t rtError_t;
typedef void* rtStream_t;

static const int32_t RT_ERROR_NONE = 0;

rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len);
rtError_t rtGetAiCoreCount(uint32_t* aiCoreCnt);
rtError_t rtDeviceSynchronize(void);
rtError_t rtStreamSynchronize(rtStream_t stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
