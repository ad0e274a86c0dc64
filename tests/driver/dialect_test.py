"""Kernels, launches and passes, through both compilers."""

import unittest

import harness

FORMS = """
#include "kernel_operator.h"
#include "acl/acl.h"
struct Options { int a, b; };
#define LAUNCH(name, ...) name##Kernel<<<1, nullptr, nullptr>>>(__VA_ARGS__)
namespace space {
template <typename T, int N> __global__ __aicore__ void Templated(T value) { printf("templated %d\\n", value * N); }
template <> __global__ __aicore__ void Templated<char, 0>(char) { printf("specialised\\n"); }
}
extern "C" __global__ [aicore] void MacroKernel(const Options options, int = 5) { printf("macro %d\\n", options.b); }
template <typename... T> static __global__ void Packed(T... values) { printf("packed %d\\n", (values + ...)); }
__global__ __cube__ void Declared(void);
__global__ void Declared(void) { printf("declared\\n"); }
__global__ __mix__(1, 1) void Paired() { printf("paired %d\\n", g_coreType); }
__global__ __aicore__ void Typed() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); printf("typed\\n"); }
__aicore__ inline inline void Fill() {
  AscendC::Duplicate(AscendC::LocalTensor<float>(AscendC::TPosition::VECCALC, 0, 8), 1.0F, 8);
}
__global__ __aicore__ void Inferred() { Fill(); printf("inferred\\n"); }
template <int> __sk__ __mix__(1, 1) void Twin(const Options*, sk::SkSystemArgs* system) {
  printf("%d\\n", system->SkGetNumBlocks());
}
SK_BIND(Paired, 4, Twin<0>, Twin<1>);
__global__ __vector__ void Timed() {
  const uint64_t before = AscendC::GetSystemCycle(), now = clock(), after = AscendC::GetSystemCycle();
  printf("timed %d\\n", before <= now && now <= after);
}
int main() {
  ::space::Templated<int, (8 >> 1)>
      <<<1,
         nullptr>>>
      (3);
  if (true) space::Templated<char, 0><<<1>>>('c'); else return 1;
  LAUNCH(Macro, Options{1, 2});
  void (*const table[])(int, int) = {Packed<int, int>};
  table[0]<<<std::integral_constant<int, 1>::value, 0, nullptr>>>(20, 22);
  Declared<<<1, 0, nullptr>>>();
  Paired<<<1, 0, nullptr>>>();
  Typed<<<1, 0, nullptr>>>();
  Inferred<<<2, 0, nullptr>>>();
  Timed<<<1>>>();
  aclrtSynchronizeStream(nullptr);
  printf("%s\\n", R"x(k<<<1>>>() __global__)x");
}
"""
FORMS_OUTPUT = """[AIV Block 0/1] templated 12
[AIV Block 0/1] specialised
[AIV Block 0/1] macro 2
[AIV Block 0/1] packed 42
[AIC Block 0/1] declared
[AIC Block 0/1] paired 1
[AIV Block 0/1] paired 2
[AIC Block 0/1] typed
[AIV Block 0/2] typed
[AIV Block 1/2] typed
[AIV Block 0/2] inferred
[AIV Block 1/2] inferred
[AIV Block 0/1] timed 1
k<<<1>>>() __global__
"""

HELPER = """
__aicore__ int Kind(int add) {
#if defined(__DAV_CUBE__)
  const int kind = 100;
#elif defined(__DAV_VEC__)
  const int kind = 200;
#endif
  return kind + add;
}
static __global__ __vector__ void Same() { printf("helper's\\n"); }
void LaunchSame() { Same<<<1>>>(); }
"""
PASSES = """
#include <cstdio>
#include "acl/acl.h"
__aicore__ int Kind(int add);
void LaunchSame();
const int started = std::puts("started");
template <int kType = g_coreType> __aicore__ inline int Type() { return kType; }
#ifdef __NPU_ARCH__
constexpr int kArch = __NPU_ARCH__;
#endif
static __global__ __mix__(1, 1) void Same() { printf("%d %d %d\\n", Kind(1), Type(), kArch); }
int main() { Same<<<1>>>(); LaunchSame(); return aclrtSynchronizeStream(nullptr); }
"""
PASSES_OUTPUT = "started\n[AIC Block 0/1] 101 1 2201\n[AIV Block 0/1] 201 2 2201\n[AIV Block 0/1] helper's\n"

POINTERS = """#include "acl/acl.h"
template <typename P> __aicore__ inline void Put(P to) { to[0] = 1; }
__global__ __vector__ void Collide(__gm__ int* shared) { Put(shared); }
__global__ __vector__ void Scratch() {
  __ubuf__ int declared[8]; struct Two { int first[8], second[8]; }; __ubuf__ Two two{};
  __ubuf__ int* cast = (__ubuf__ int*)0;
  declared[1] = 5, two.second[0] = 7;
  printf("%d\\n", cast[1] + *reinterpret_cast<__ubuf__ int*>(4) + cast[16]);
  cast[1 << 16] = 1;
}
int main() {
  void* shared;
  aclrtMalloc(&shared, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  Collide<<<2>>>(static_cast<int*>(shared));
  Scratch<<<1>>>();
}
"""


class Dialect(harness.Case):
    def each_build(self, *sources):
        for compiler, level in (("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O2")):
            with self.subTest(compiler + level):
                yield self.belay("run", "--compiler", compiler, level, "--report=report.json", *sources)

    def test_forms_of_kernels_and_launches(self):
        for result in self.each_build(self.write("a.asc", FORMS)):
            self.assertEqual(self.expect(result, 0).stdout, FORMS_OUTPUT)

    def test_a_pass_for_each_kind_of_core(self):
        for result in self.each_build(self.write("a.cce", PASSES), self.write("b.cpp", HELPER)):
            self.assertEqual(self.expect(result, 0).stdout, PASSES_OUTPUT)

    def test_raw_pointers_are_checked(self):
        for result in self.each_build(self.write("a.asc", POINTERS)):
            self.expect(result, 66, "] 17\n")
            places = [(finding["kind"], finding["line"]) for finding in self.findings()]
            self.assertEqual(places, [("core-race", 2), ("out-of-bounds", 9)])


unittest.main()
