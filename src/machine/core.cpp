// A core's life, its findings and its call sites. Memory accesses are in core_access.cpp.
#include "machine/core.h"

#include <fmt/format.h>

#include "machine/scheduler.h"

// The built-in variables block_idx and block_num.
BELAY_ENTRY __thread int64_t belay_block_index;
BELAY_ENTRY __thread int64_t belay_block_count;

static belay::ScalarWindows no_windows;
__thread belay::ScalarWindows* belay::belay_open_windows = &no_windows;

namespace belay::machine {

using report::Kind;
using report::Severity;

namespace {

struct KnownSite {
  uint64_t hash;
  const report::Site* site;
};

constexpr int kSiteBits = 13;
[[gnu::tls_model("initial-exec")]] thread_local KnownSite* known_sites = nullptr;

std::span<KnownSite> SitesLike(uint64_t hash) {
  constexpr int kWays = 8;
  return {&known_sites[hash >> (64 - kSiteBits) & -kWays], kWays};
}

}  // namespace

Core::Core(Launch& launch, uint32_t id)
    : launch_(launch),
      id_(id),
      identity_(launch.plan.grid.Identify(id)),
      memory_(*launch.plan.soc, identity_.kind),
      pipes_(*this, id, launch.observer != nullptr) {
  if (launch.observer != nullptr) observer_ = launch.observer->Watch(*this);
}

Core::~Core() = default;

void Core::SetCurrent(Core* core) {
  current_ = core;
  belay_open_windows = core != nullptr ? &core->windows_ : &no_windows;
  if (core == nullptr) return;
  belay_block_index = core->identity_.block;
  belay_block_count = core->identity_.blocks;
}

[[gnu::noinline]] void Core::Run() {
  kernel_frame_ = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  launch_.plan.bodies[Index(identity_.kind)](launch_.plan.arguments.get());
  frame_ = nullptr;
  pipes_.Finish();
}

void Core::Retire() {
  CloseLoops();
  if (observer_) observer_->Finish();
  if (deputy_) deputy_->Retire();
}

Core& Core::Deputy() {
  if (!deputy_) deputy_ = std::make_unique<Core>(launch_, launch_.plan.grid.size() + id_);
  return *deputy_;
}

bool Core::RefuseForeignWork(CoreKind kind) {
  if (launch_.plan.grid.PerBlock(kind) == 0 && !launch_.plan.plain_call) {
    Error(Kind::kOperand, "needs a {} core, and this kernel is launched on {} cores only; it is skipped", Name(kind),
          Name(identity_.kind));
  }
  return false;
}

// Kernels keep frame pointers, so their call chain is a short walk.
template <typename Visit>
inline void Core::WalkFrames(Visit visit) const {
  for (const uintptr_t* frame = frame_; frame != nullptr;) {
    const auto* caller = reinterpret_cast<const uintptr_t*>(frame[0]);
    visit(frame[1]);
    // Stop at the outermost frame, which returns into Run, or at one that is no frame at all.
    if (caller <= frame || caller >= kernel_frame_ || caller[0] == reinterpret_cast<uintptr_t>(kernel_frame_)) return;
    frame = caller;
  }
}

// The chain's hash finds the site without a lock.
const report::Site* Core::CaptureSite() const {
  auto hash = reinterpret_cast<uint64_t>(call_.name);
  WalkFrames([&](uintptr_t pc) { hash = (std::rotl(hash, 29) ^ pc) * 0x9e3779b97f4a7c15; });
  if (known_sites != nullptr) [[likely]] {
    for (const KnownSite& known : SitesLike(hash)) {
      if (known.hash == hash) return known.site;
    }
  }
  return LearnSite(hash);
}

[[gnu::noinline]] const report::Site* Core::LearnSite(uint64_t hash) const {
  if (known_sites == nullptr) known_sites = new KnownSite[size_t{1} << kSiteBits]();
  std::vector<uintptr_t> frames;
  WalkFrames([&](uintptr_t pc) {
    if (frames.size() < report::kMaxFrames) frames.push_back(pc);
  });
  const std::span set = SitesLike(hash);
  std::shift_right(set.begin(), set.end(), 1);
  return (set[0] = {hash, report::InternSite(call_, frames)}).site;
}

void Core::Report(report::Finding finding) {
  recordings_.Spoil();
  if (aside_ != nullptr) finding.notes.push_back({aside_, "the mask was last set here"});
  launch_.Report(std::move(finding), id_);
}

void Core::Complain(Kind kind, Severity severity, fmt::string_view text, fmt::format_args args) {
  recordings_.Spoil();
  if (severity != Severity::kFatal && !(checked() && IsNew({kind, severity, site()}))) return;
  Report({{kind, severity, site()}, fmt::format("{} {}", call_.name, fmt::vformat(text, args))});
}

void Core::Stop() {
  launch_.faulted = true;
  Abandon();
}

void Core::FailOffCore(Call call) {
  fail_on_host({{Kind::kOperand, Severity::kFatal, report::HostSite(call.name)},
                fmt::format("{} is called on the host; it works only inside a __global__ kernel", call.name)});
  __builtin_unreachable();
}

}  // namespace belay::machine
