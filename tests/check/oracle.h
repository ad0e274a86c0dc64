// A slow and plain judge of races: a graph of events, its transitive closure, and a set of bytes for every access.
// It is written from the rules of the chip's manual, and shares no code with the checker.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <deque>
#include <map>
#include <set>
#include <vector>

namespace oracle {

enum Pipe { kScalar, kVector, kLoad, kStore, kPipes };

struct Access {
  bool global;
  bool writes;
  bool atomic;
  std::set<uint64_t> bytes;
};

struct Step {
  enum Kind { kWork, kSet, kWait, kBarrier, kBarrierAll, kSignal, kReceive } kind;
  Pipe pipe = kScalar;
  int flag = 0;  // a set and its wait have the same; the nth signals of all cores release the nth receive of each
  int site = 0;
  std::vector<Access> accesses = {};
};

struct Race {
  bool across_cores;
  int low_site;
  int high_site;

  auto operator<=>(const Race&) const = default;
};

class Judge {
 public:
  explicit Judge(const std::vector<std::vector<Step>>& cores) {
    for (size_t core = 0; core < cores.size(); ++core) AddCore(core, cores[core]);
    for (size_t via = 0; via < reaches_.size(); ++via) {
      for (auto& from : reaches_) {
        if (from[via]) from |= reaches_[via];
      }
    }
  }

  std::set<Race> Races() const {
    std::set<Race> races;
    for (const Work& a : works_) {
      for (const Work& b : works_) {
        if (&a >= &b || reaches_[a.finish][b.start] || reaches_[b.finish][a.start] || !Clash(a, b)) continue;
        races.insert({a.core != b.core, std::min(a.step->site, b.step->site), std::max(a.step->site, b.step->site)});
      }
    }
    return races;
  }

 private:
  struct Work {
    const Step* step;
    size_t core;
    int start;
    int finish;
  };

  static bool Clash(const Work& a, const Work& b) {
    if (a.core == b.core && a.step->pipe == kScalar && b.step->pipe == kScalar) return false;
    for (const Access& x : a.step->accesses) {
      for (const Access& y : b.step->accesses) {
        const bool same_memory = x.global == y.global && (x.global || a.core == b.core);
        if (!same_memory || (!x.writes && !y.writes) || (x.atomic && y.atomic)) continue;
        if (std::ranges::any_of(x.bytes, [&](uint64_t byte) { return y.bytes.contains(byte); })) return true;
      }
    }
    return false;
  }

  int After(const std::vector<int>& earlier) {
    const int event = static_cast<int>(reaches_.size());
    reaches_.emplace_back();
    for (const int each : earlier) reaches_[each].set(event);
    return event;
  }

  int Named(int kind, size_t core, int flag, int round) {
    const auto [entry, fresh] = named_.try_emplace({kind, static_cast<int>(core), flag, round});
    return fresh ? entry->second = After({}) : entry->second;
  }

  void AddCore(size_t core, const std::vector<Step>& steps) {
    // The scalar pipe's front is the point of issue.
    std::array<int, kPipes> front;
    front.fill(After({}));
    std::array<std::vector<int>, kPipes> finishes;
    std::map<std::pair<Step::Kind, int>, int> rounds;
    for (const Step& step : steps) {
      const int round = rounds[{step.kind, step.flag}]++;
      const int here = front[step.pipe] = After({front[step.pipe], front[kScalar]});
      const auto completes = [&](Pipe pipe, int event) {
        reaches_[front[pipe]].set(event);
        for (const int finish : finishes[pipe]) reaches_[finish].set(event);
      };
      if (step.kind == Step::kWork) {
        const int finish = After({here});
        works_.push_back({&step, core, here, finish});
        finishes[step.pipe].push_back(finish);
        // A scalar load is over before anything later is issued.
        if (step.pipe == kScalar && !step.accesses[0].writes) front[kScalar] = finish;
      } else if (step.kind == Step::kSet) {
        completes(step.pipe, Named(Step::kSet, core, step.flag, round));
      } else if (step.kind == Step::kWait) {
        front[step.pipe] = After({here, Named(Step::kSet, core, step.flag, round)});
      } else if (step.kind == Step::kSignal) {
        for (const Pipe pipe : {step.pipe, kScalar}) completes(pipe, Named(Step::kSignal, 0, step.flag, round));
      } else if (step.kind == Step::kReceive) {
        front[kScalar] = After({here, Named(Step::kSignal, 0, step.flag, round)});
      } else {
        const int drained = After({});
        for (int pipe = 0; pipe < kPipes; ++pipe) {
          if (step.kind == Step::kBarrierAll || pipe == step.pipe) completes(static_cast<Pipe>(pipe), drained);
        }
        front[step.pipe] = drained;
      }
    }
  }

  std::deque<std::bitset<2048>> reaches_;
  std::map<std::array<int, 4>, int> named_;
  std::vector<Work> works_;
};

}  // namespace oracle
