// What the user is told about one launch.
#pragma once

#include <string>

#include "timing/simulation.h"

namespace belay::timing {

// A launch as it was recorded and simulated. Source lines are looked up only when it is described.
struct Run {
  std::string kernel;
  const Soc* soc;
  machine::Grid grid;
  Parameters chip;
  std::vector<SiteFacts> sites;
  std::set<Buffers> buffers;
  std::set<LoneBuffer> lone_buffers;
  std::array<double, 2> operations;
  double product_cycles;
  Outcome outcome;
};

// Times are microseconds, and means over the cores of a kind.
struct Estimate {
  struct PipeUse {
    CoreKind kind;
    Pipe pipe;
    double busy;
    double busiest;  // on any one core
  };

  // One call's work on one pipe.
  struct Line {
    report::Location place;
    std::string call;
    CoreKind kind;
    Pipe pipe;
    uint64_t count = 0;  // on all cores
    double busy = 0;
    double stalled = 0;
    bool coarse = false;
    report::Location caller = {};  // only if the line has several
  };

  struct Advice {
    std::string kind;
    report::Location place;
    std::string message;
  };

  double total = 0;
  std::string bound;                // "HBM", "L2", "launch", "waits", or a pipe's key
  std::string reason;               // the same in words
  std::vector<std::string> coarse;  // why, if it is
  std::vector<PipeUse> pipes;
  std::vector<Line> lines;  // the costliest first
  std::vector<Advice> advice;
};

// The user's frames of each site, innermost first, with paths from the current directory where they are under it.
class Places {
 public:
  const std::vector<report::Location>& Chain(const report::Site* site);
  report::Location Of(const report::Site* site) { return Chain(site).empty() ? report::Location() : Chain(site)[0]; }

 private:
  std::map<const report::Site*, std::vector<report::Location>> chains_;
};

// Such as "vector.MTE2".
std::string PipeKey(CoreKind kind, Pipe pipe);

// Such as "12.3 us" or "1.20 ms".
std::string FormatTime(double microseconds);

Estimate Describe(const Run& run, Places& places);

std::vector<Estimate::Advice> Advise(const Run& run, Places& places);

}  // namespace belay::timing
