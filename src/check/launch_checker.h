// Races between the cores of one launch. Each core keeps a private log of GM, and the logs are compared when the
// launch is over, so the verdict does not depend on the order in which the cores ran.
#pragma once

#include <map>
#include <mutex>

#include "check/partition.h"
#include "check/signal_board.h"
#include "machine/launch.h"

namespace belay::check {

class LaunchChecker : public machine::LaunchObserver {
 public:
  explicit LaunchChecker(machine::Launch& launch) : launch_(launch) { launch.observer = this; }

  std::unique_ptr<machine::Observer> Watch(machine::Core& core) override;

  SignalBoard& signals() { return signals_; }
  void Collect(uint32_t core, std::vector<Access> accesses, std::vector<order::View> views);

  // After the last core: returns all the launch's findings, and leaves its accesses for TakeAccesses.
  std::vector<report::Finding> Conclude();
  std::vector<Access> TakeAccesses();

 private:
  struct History {
    std::vector<Access> accesses;
    std::vector<order::View> views;
  };

  // How much of `other`'s pipe the owner of `access` knew to be finished, in the given view.
  Tick Known(const Access& access, int32_t view, const Access& other) const;

  void CompareGroup(Group group);
  void Compare(const Access& a, const Access& b);
  void ReportRace(const Access& a, const Access& b, Range shared);
  void ReportStale(const Access& earlier, const Access& later, Range shared, bool same_bytes);
  void Report(report::Finding::Key key, const Access& at, const std::function<report::Finding()>& describe);

  machine::Launch& launch_;
  SignalBoard signals_;
  std::mutex mutex_;
  std::map<uint32_t, History> histories_;
  std::set<std::pair<report::Finding::Key, uint32_t>> reported_;
};

}  // namespace belay::check
