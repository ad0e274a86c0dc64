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

// A call of these ends the program with status 69.
static const uint32_t RT_DEV_BINARY_MAGIC_ELF = 0x43554245U;
typedef struct {
  uint32_t magic, version;
  const void* data;
  uint64_t length;
} rtDevBinary_t;
typedef struct {
  void* args;
  uint32_t argsSize;
} rtArgsEx_t;
typedef struct {
  uint8_t schemMode;
} rtTaskCfgInfo_t;
rtError_t rtRegisterAllKernel(const rtDevBinary_t* binary, void** handle);
rtError_t rtBinaryLoadWithoutTilingKey(const void* data, uint64_t length, void** handle);
rtError_t rtKernelLaunchWithHandleV2(void* handle, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args, void* smDesc,
                                     rtStream_t stream, const rtTaskCfgInfo_t* config);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
