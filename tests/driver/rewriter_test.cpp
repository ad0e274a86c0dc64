#include "driver/rewriter.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace belay::driver {
namespace {

std::string Rewritten(const std::string& text, Pass pass = Pass::kOnly) {
  return Rewrite(Tokens(text), {pass, "unit", "soc", true, pass == Pass::kHost});
}

std::string Soup(std::mt19937& random, const std::vector<std::string>& words) {
  std::string text;
  for (size_t count = random() % 60; count > 0; --count)
    text += words[random() % words.size()] + (random() % 8 == 0 ? "\n" : " ");
  return text;
}

const std::vector<std::string> kPlainWords = {"a",
                                              "b",
                                              "int",
                                              "void",
                                              "template",
                                              "operator<<<int>",
                                              "(",
                                              ")",
                                              "[",
                                              "]",
                                              "{",
                                              "}",
                                              ";",
                                              ",",
                                              "::",
                                              "*",
                                              "&",
                                              "=",
                                              "x<<y",
                                              ">>>",
                                              "x<y",
                                              "->",
                                              "...",
                                              "1'000",
                                              "0x1p-3",
                                              "'\"'",
                                              "'\\''",
                                              "\"k<<<1>>>()\"",
                                              "\"\\\"__global__\"",
                                              "R\"q(<<<\n)\" __gm__)q\"",
                                              "printf",
                                              "a[aicore];",
                                              "\n#pragma <<<\n",
                                              "\n# 7 \"f.h\" 1\n",
                                              "\xd6\xd0"};

TEST(Rewriter, LeavesPlainSourceAlone) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string text = Soup(random, kPlainWords);
    ASSERT_EQ(Rewritten(text), text);
    ASSERT_FALSE(Survey(Tokens(text)).has_device_code);
  }
}

// Whatever it is given, it either refuses or keeps every line where it was.
TEST(Rewriter, SurvivesFuzzing) {
  std::vector<std::string> words = {"__global__",
                                    "__aicore__",
                                    "[aicore]",
                                    "__mix__(",
                                    "__vector__",
                                    "__gm__",
                                    "__ubuf__",
                                    "__cbuf__",
                                    "__cc__",
                                    "asc_dump(",
                                    "asc_dump<",
                                    "clock()",
                                    "reinterpret_cast<",
                                    "<<<",
                                    ">>>(",
                                    "k<<<1>>>(",
                                    "g_coreType",
                                    "KERNEL_TASK_TYPE_DEFAULT(",
                                    "asm(\"MOV %0, PC\"",
                                    "operator",
                                    "return",
                                    "<",
                                    ">",
                                    "inline",
                                    "namespace",
                                    "__kfc_workspace__",
                                    "__global__ void k(",
                                    "){",
                                    "__aicore__ void f(",
                                    "\"",
                                    "'",
                                    "\\",
                                    "R\"("};
  std::ranges::copy_if(kPlainWords, std::back_inserter(words), [](const std::string& word) { return word[0] != 'R'; });
  std::mt19937 random(2);
  int accepted = 0;
  for (int round = 0; round < 30000; ++round) {
    std::string text = Soup(random, words);
    if (round % 4 == 0 && !text.empty()) text[random() % text.size()] = static_cast<char>(random());
    try {
      Survey(Tokens(text));
      const std::string result = Rewritten(text, static_cast<Pass>(round % 5));
      if (text.find("R\"") == std::string::npos) {
        ASSERT_EQ(std::ranges::count(result, '\n'), std::ranges::count(text, '\n')) << text;
      }
      ++accepted;
    } catch (const Failure& failure) {
      ASSERT_THAT(failure.what(), testing::HasSubstr(": error: "));
    }
  }
  EXPECT_GT(accepted, 3000);
}

TEST(Rewriter, SeesEveryWayToFollowADevicePointer) {
  for (const char* body : {"*p = 1;", "p[2] = 1;", "x = *(p + 1);", "p->field;", "auto q = p + 1; *q++ = 0;", "Use(p);",
                           "x = (int)*p;", "((__gm__ int*)x)[0];", "reinterpret_cast<__gm__ T*>(x)->a;", "*Get();",
                           "t.GetPhyAddr()[1];", "memcpy(&x, p, 4);", "Alias r = x; r[0];", "return *p;", "f(a * *p);",
                           "__ubuf__ int *u = 0, *v = 0; *v;", "tile.data()[0];", "holder.inside[0];"}) {
    const std::string text = fmt::format(
        "using Alias = __gm__ int*; struct Holder {{ __gm__ int* inside; }};"
        "template <class P> __aicore__ void Use(P other) {{ other[0]; }}"
        "__aicore__ inline auto Get() {{ return (__gm__ int*)0; }}"
        "__global__ void k(__gm__ int* p, long x) {{ {} }}",
        body);
    EXPECT_TRUE(Survey(Tokens(text)).watched_pointers) << body;
  }
}

TEST(Rewriter, DoesNotWatchKernelsThatOnlyPassPointersOn) {
  const std::string text =
      "__global__ void k(__gm__ uint8_t* p, int n) { Tensor<half> t; t.SetGlobalBuffer((__gm__ half*)p + n * 2);"
      "Copy(u[n], t[n * 2]); pipe->Init(); Global g(p + n); } int main() { char* p; p[0] = *p; }";
  EXPECT_FALSE(Survey(Tokens(text)).watched_pointers);
}

}  // namespace
}  // namespace belay::driver
