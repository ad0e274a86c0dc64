#pragma once

// Tests rely on this header for these.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#include "belay/op/cpu_debug.h"
#include "kernel_operator.h"
#include "securec.h"

#define ICPU_SET_TILING_KEY(key) (belay_tiling_key = (key))
#define ICPU_RUN_KF(kernel, blocks, ...)                \
  do {                                                  \
    const ::belay::op::TestLaunch belay_launch(blocks); \
    kernel(__VA_ARGS__);                                \
  } while (false)
