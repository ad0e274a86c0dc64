#!/bin/bash
# A project in the vendor's style builds with nothing but belay on PATH, and rebuilds when a header changes.
set -euo pipefail
export PATH="$(dirname "$1"):$PATH"
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
set(CMAKE_ASC_ARCHITECTURES dav-2201 CACHE STRING "")
find_package(ASC REQUIRED)
project(sample LANGUAGES ASC CXX)

add_library(kernels SHARED kernel.asc)
target_compile_definitions(kernels PRIVATE FACTOR=10)
target_compile_options(kernels PRIVATE -O0 $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${CMAKE_ASC_ARCHITECTURES}>)

add_executable(demo main.cpp)
target_link_libraries(demo PRIVATE kernels ascendcl tiling_api register platform m dl)
END
echo 'constexpr int kValue = 4;' > value.h
cat > kernel.asc <<'END'
#include "kernel_operator.h"
#include "value.h"
__global__ __vector__ void Store(__gm__ int* out) { *out = kValue * FACTOR; }
void Launch(int* out) { Store<<<1, nullptr, nullptr>>>(out); }
END
cat > main.cpp <<'END'
#include <cstdio>
#include "acl/acl.h"
#include "tiling/platform/platform_ascendc.h"
void Launch(int* out);
int main() {
  void* device = nullptr;
  int value = 0;
  aclrtMalloc(&device, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST);
  Launch(static_cast<int*>(device));
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(&value, sizeof value, device, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%d %u\n", value, platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic());
}
END

expect() {
  cmake --build build
  [ "$(build/demo)" = "$1" ] || { echo "expected '$1', got '$(build/demo)'"; exit 1; }
}
cmake -B build
expect "40 24"
echo 'constexpr int kValue = 7;' > value.h
expect "70 24"
