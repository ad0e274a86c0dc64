// A core's life and its findings. Memory accesses are in core_access.cpp.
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

Core::Core(Launch& launch, uint32_t id, Recordings inherited)
    : launch_(launch),
      id_(id),
      identity_(launch.plan.grid.Identify(id)),
      memory_(*launch.plan.soc, identity_.kind),
      recordings_(std::move(inherited)),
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
  kernel_frame_ = ThisFrame();
  if (const auto prepare = prepare_core.load(std::memory_order_relaxed)) prepare(*this);
  launch_.plan.bodies[Index(identity_.kind)](launch_.plan.arguments.get());
  frame_ = nullptr;
  pipes_.Finish();
}

Recordings Core::Retire() {
  CloseLoops();
  if (observer_) observer_->Finish();
  if (deputy_) deputy_->Retire();
  recordings_.Bequeath();
  return std::move(recordings_);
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

const report::Site* Core::CaptureSite() const {
  const report::Site* site = known_sites_.Find(call_.name, {frame_, kernel_frame_});
  return site != nullptr ? site : known_sites_.Learn(call_, {frame_, kernel_frame_});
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
