"""Kernels that a program compiles while it runs."""

import unittest

import harness

PROGRAM = r"""
#include <cstdio>
#include <string>
#include "acl/acl_rt_compile.h"
#define SHOW(call) std::printf("%d ", call)
const char* kSource = R"(#include "sub/step.h"
extern "C" __global__ __vector__ void Add(__gm__ int* x, short step) { x[0] += step * kStep * FACTOR; }
namespace space { template <int kAt> __global__ __vector__ void Put(__gm__ int* x) { x[kAt] = 7; } }
)";
int main() {
  const char *header = "constexpr int kStep = 10;", *include = "sub/step.h";
  const char *options[] = {"--npu-arch=dav-2201", "-DFACTOR=2"};
  const char *wrong = "--no-such-option", *lowered = nullptr;
  aclrtcProg program;
  size_t size;
  aclrtcCreateProg(&program, kSource, "it's 核", 1, &header, &include);
  aclrtcAddNameExpr(program, "space::Put<1>");
  SHOW(aclrtcCompileProg(program, 1, &wrong));
  SHOW(aclrtcCompileProg(program, 1, options));
  aclrtcGetCompileLogSize(program, &size);
  std::string log(size, '?');
  aclrtcGetCompileLog(program, log.data());
  SHOW(log.find("FACTOR") != log.npos && log.back() == 0);
  SHOW(aclrtcCompileProg(program, 2, options));
  aclrtcGetBinDataSize(program, &size);
  std::string binary(size, '?');
  aclrtcGetBinData(program, binary.data());
  aclrtcGetLoweredName(program, "space::Put<1>", &lowered);

  aclrtBinHandle loaded;
  aclrtFuncHandle add, put;
  aclrtBinaryLoadFromData(binary.data(), size, nullptr, &loaded);
  aclrtBinaryGetFunction(loaded, "Add", &add);
  aclrtBinaryGetFunction(loaded, lowered, &put);
  int values[] = {1, 1};
  short step = 3;
  void *x, *arguments[] = {&x, &step};
  aclrtMalloc(&x, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, 8, values, 8, ACL_MEMCPY_HOST_TO_DEVICE);
  aclrtLaunchKernelWithArgsArray(add, 1, nullptr, nullptr, arguments);
  aclrtLaunchKernelWithArgsArray(put, 2, nullptr, nullptr, arguments);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values, 8, x, 8, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%d %d %s %s ", values[0], values[1], lowered, aclrtGetSocName());

  aclrtBinaryUnLoad(loaded);
  SHOW(aclrtLaunchKernelWithArgsArray(add, 1, nullptr, nullptr, arguments));
  SHOW(aclrtcAddNameExpr(program, "Add"));
  SHOW(aclrtcGetLoweredName(program, "Add", &lowered));
  aclrtcProg copy = program;
  aclrtcDestroyProg(&program);
  SHOW(aclrtcGetBinDataSize(copy, &size));
  include = "../../step.h";
  SHOW(aclrtcCreateProg(&program, kSource, "", 1, &header, &include));
  std::fflush(stdout);
  aclrtBinaryLoadFromData(binary.data(), binary.size() - 1, nullptr, &loaded);
}
"""


class RunTimeCompilation(harness.Case):
    def test_kernels_build_load_run_and_are_checked(self):
        temporary = self.folder / "temporary"
        temporary.mkdir()
        self.expect(self.belay("cc", "-O0", "--soc=Ascend910B4", self.write("a.cpp", PROGRAM), "-lacl_rtc"), 0)
        result = self.execute("./a.out", TMPDIR=str(temporary))
        self.assertEqual(
            result.stdout,
            "176002 176003 1 0 61 7 _ZN5space3PutILi1EEEvPi Ascend910B4 100000 176005 176007 176000 176001 ",
        )
        self.expect(result, 66, "it's 核.asc:3: error:", "[core-race]", "the whole result of aclrtcGetBinData")
        self.assertEqual(list(temporary.iterdir()), [])


unittest.main()
