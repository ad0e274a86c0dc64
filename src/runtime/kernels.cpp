// Turns a call of a kernel into a launch.
#include <fmt/format.h>

#include <cstring>
#include <shared_mutex>

#include "belay/isa/launch.h"
#include "machine/core.h"
#include "runtime/caller.h"
#include "runtime/process.h"
#include "runtime/streams.h"

namespace belay {
namespace {

using report::Kind;
using runtime::Streams;

struct Configuration {
  int64_t blocks;
  void* stream;
  std::optional<CoreKind> only_kind;
};

// A stack, because a launch's arguments may launch other kernels.
thread_local std::vector<Configuration> pending;
std::atomic<CoreKind> plain_call_kind = CoreKind::kVector;

// What the device passes have registered, by kind of core.
class Variants {
 public:
  using Pair = std::array<const void*, 2>;

  static Variants& Instance() {
    static auto& variants = *new Variants;
    return variants;
  }

  void Add(const char* unit, const char* key, Pass pass, const void* variant) {
    const std::lock_guard lock(mutex_);
    Pair& pair = by_unit_[unit][key];
    if (pass != Pass::kVector) pair[Index(CoreKind::kCube)] = variant;
    if (pass != Pass::kCube) pair[Index(CoreKind::kVector)] = variant;
  }

  Pair Find(std::string_view unit, std::string_view key) {
    const std::shared_lock lock(mutex_);
    const auto of_unit = by_unit_.find(unit);
    if (of_unit == by_unit_.end()) return {};
    const auto found = of_unit->second.find(key);
    return found != of_unit->second.end() ? found->second : Pair{};
  }

 private:
  std::shared_mutex mutex_;
  std::map<std::string, std::map<std::string, Pair, std::less<>>, std::less<>> by_unit_;
};

// A Caller outlives a launch that never starts.
void Reject(report::Finding finding) {
  if (!runtime::Caller::Current()) runtime::FailOnHost(std::move(finding));
  runtime::Publish({std::move(finding)});
}

template <typename... Args>
[[noreturn]] void Refuse(const KernelSpec& spec, Kind kind, fmt::format_string<Args...> text, Args&&... args) {
  throw report::Finding{{kind, report::Severity::kFatal, report::HostSite(spec.name)},
                        fmt::format("{} {}", spec.name, fmt::format(text, std::forward<Args>(args)...))};
}

// A kernel that uses both units gets a cube core and two vector cores in each block.
machine::Grid GridFor(const KernelSpec& spec, const KernelBody& kind, int64_t blocks) {
  constexpr int64_t kMostBlocks = 65535;
  if (blocks < 1 || blocks > kMostBlocks) {
    Refuse(spec, Kind::kOperand, "is launched with {} blocks; a launch has 1 to {}", blocks, kMostBlocks);
  }
  const auto count = static_cast<uint32_t>(blocks);
  if (kind.cubes >= 0) return {count, static_cast<uint8_t>(kind.cubes), static_cast<uint8_t>(kind.vectors)};
  if ((kind.uses & kUsesCube) == 0) return {count, 0, 1};
  return {count, 1, (kind.uses & kUsesVector) != 0 ? 2U : 0U};
}

machine::Grid GridForPlainCall(const KernelBody& kind) {
  const bool cube = kind.vectors == 0 || (kind.cubes != 0 && plain_call_kind == CoreKind::kCube);
  return {1, cube ? 1U : 0U, cube ? 0U : 1U};
}

std::shared_ptr<const void> CopyArguments(const void* arguments, size_t bytes) {
  struct alignas(kCacheLineBytes) Line {
    std::byte bytes[kCacheLineBytes];
  };
  // The gap keeps a kernel's reading of them from looking like a read past a lent array.
  constexpr size_t kGap = machine::kLoanSlackBytes / sizeof(Line);
  const std::shared_ptr<Line[]> lines(new Line[kGap + CeilDiv(bytes, sizeof(Line))]);
  return {lines, std::memcpy(lines.get() + kGap, arguments, bytes)};
}

}  // namespace

size_t Configure(int64_t blocks, void* stream) {
  pending.push_back({blocks, stream});
  return pending.size();
}

void ConfigureOnly(CoreKind kind) { pending.back().only_kind = kind; }

void EndLaunch(size_t ticket) {
  if (pending.size() < ticket) return;
  pending.pop_back();
  if (std::uncaught_exceptions() > 0) return;
  Reject({{Kind::kOperand, report::Severity::kFatal, report::HostSite("<<<>>>")},
          "<<<>>> is applied to a function that is not __global__"});
}

void ChooseCoreKind(CoreKind kind) { plain_call_kind = kind; }

void RegisterVariant(const char* unit, const char* key, Pass pass, const void* variant) {
  Variants::Instance().Add(unit, key, pass, variant);
}

const void* FindVariant(const char* unit, const char* key) {
  const machine::Core* core = machine::Core::Current();
  return core != nullptr ? Variants::Instance().Find(unit, key)[Index(core->identity().kind)] : nullptr;
}

void StartKernel(const KernelSpec& spec, const char* unit, const char* key, const KernelBody* only_body,
                 const void* arguments, size_t bytes) try {
  if (IsOnCore())
    machine::Core::Enter({spec.name}).Fail(Kind::kOperand, "is a kernel, and only the host can start one");
  std::optional<Configuration> configuration;
  if (!pending.empty()) {
    configuration = pending.back();
    pending.pop_back();
  }
  const Variants::Pair variants =
      only_body != nullptr ? Variants::Pair{only_body, only_body} : Variants::Instance().Find(unit, key);
  machine::LaunchPlan plan = {FindSoc(spec.soc), {}, {}, CopyArguments(arguments, bytes), spec.auto_sync,
                              !configuration};
  plan.kernel = spec.name;
  KernelBody merged = {0, -1, -1, nullptr};
  for (size_t kind = 0; kind < variants.size(); ++kind) {
    if (variants[kind] == nullptr) continue;
    const auto& body = *static_cast<const KernelBody*>(variants[kind]);
    plan.bodies[kind] = body.run;
    merged.uses |= body.uses;
    if (body.cubes >= 0) std::tie(merged.cubes, merged.vectors) = std::tie(body.cubes, body.vectors);
  }
  if (configuration && configuration->only_kind) {
    merged.cubes = configuration->only_kind == CoreKind::kCube ? 1 : 0;
    merged.vectors = static_cast<int8_t>(1 - merged.cubes);
  }
  plan.grid = plan.plain_call ? GridForPlainCall(merged) : GridFor(spec, merged, configuration->blocks);
  for (const CoreKind kind : {CoreKind::kCube, CoreKind::kVector}) {
    if (plan.grid.PerBlock(kind) > 0 && plan.bodies[Index(kind)] == nullptr) {
      Refuse(spec, Kind::kOperand, "runs on {} cores, but was not compiled for them; check the #if lines around it",
             Name(kind));
    }
  }
  plan.host_memory = plan.plain_call || runtime::IsGuest();
  // A guest's host has no way to wait for a stream that it did not create.
  if (!configuration || (runtime::IsGuest() && configuration->stream == nullptr)) {
    return Streams::Instance().RunNow(std::move(plan));
  }
  const std::optional<runtime::StreamId> stream = Streams::Instance().Find(configuration->stream);
  if (!stream) Refuse(spec, Kind::kOperand, "is launched on a stream that was never created or is already destroyed");
  Streams::Instance().Add(*stream, std::move(plan));
} catch (const report::Finding& refusal) {
  Reject(refusal);
}

}  // namespace belay
