// Turns the vendor's dialect, once preprocessed, into ordinary C++ on the same lines.
#pragma once

#include <optional>

#include "belay/isa/launch.h"
#include "driver/functions.h"

namespace belay::driver {

// What a text asks of the passes that compile it.
struct Needs {
  bool has_device_code = false;
  bool may_run_on_cube = false;
  bool may_run_on_vector = false;
  bool declares_kind = false;       // some kernel does
  bool constant_core_type = false;  // g_coreType stands where only a constant can
  bool watched_pointers = false;
};

struct RewriteOptions {
  Pass pass = Pass::kOnly;
  std::string unit;
  std::string soc;
  bool auto_sync = true;
  bool device_text_differs = false;
  std::optional<CoreKind> only_kind;  // from a -cube or -vec architecture flag
  bool exports = false;
  std::optional<uint64_t> tiling_key;
  bool nests_kernels = false;  // a kernel may call another, as in the vendor's debug mode
};

Needs Survey(const Tokens& tokens, std::optional<uint64_t> tiling_key = std::nullopt);

// Throws Failure for a launch or a kernel that it cannot read.
std::string Rewrite(Tokens tokens, const RewriteOptions& options);

// The steps of Rewrite, in order.
void RewriteKeywords(Tokens& tokens, Pass pass);
void RewriteTiling(Tokens& tokens, std::optional<uint64_t> key);
void RewriteLaunches(Tokens& tokens, bool is_variant = false);
void RewriteFunctions(Tokens& tokens, const RewriteOptions& options);

bool IsConstantCoreType(const Tokens& tokens, int at);

}  // namespace belay::driver
