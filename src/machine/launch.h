// One run of a kernel on a grid of cores.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "isa/soc.h"
#include "machine/cross_core.h"
#include "machine/loans.h"
#include "machine/observer.h"
#include "machine/parcels.h"
#include "report/finding.h"

namespace belay::machine {

class LaunchTracer;

struct LaunchPlan {
  using Body = void (*)(const void* arguments);

  const Soc* soc;
  Grid grid;
  std::array<Body, 2> bodies;  // by CoreKind
  std::shared_ptr<const void> arguments = nullptr;
  bool auto_sync = true;
  bool plain_call = false;  // one core, on whatever memory the caller has
  uint64_t work_number = 0;
  const char* kernel = "";
  bool host_memory = false;  // any of the host's addresses may serve as GM
  std::span<const Loan> loans = {};
  const void* caller = nullptr;  // names the launch for Cancel
};

class Launch {
 public:
  explicit Launch(LaunchPlan launch_plan) : plan(std::move(launch_plan)), cross_core(plan.grid) {}

  std::string CoreName(uint32_t id) const;
  void Report(report::Finding finding, uint32_t core) { findings.Add(std::move(finding), core, CoreName(core)); }

  // What cores print comes out in their order when the launch ends, unless there is a lot of it.
  void Print(uint32_t core, std::string_view text);

  // Runs after the last core.
  void Finish();

  const LaunchPlan plan;
  CrossCore cross_core;
  Parcels parcels;
  report::FindingSet findings;
  LaunchObserver* observer = nullptr;  // null when checks are off
  LaunchTracer* tracer = nullptr;      // null unless it is profiled
  std::atomic<bool> faulted = false;   // some core was stopped
  std::atomic<bool> cancelled = false;

 private:
  void FlushOutput();

  std::mutex output_mutex_;
  std::map<uint32_t, std::string> output_;
  size_t output_bytes_ = 0;
};

}  // namespace belay::machine
