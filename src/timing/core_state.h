// A core as the simulation sees it: a tape, a scalar unit that issues it, and a queue for each pipe.
#pragma once

#include <optional>

#include "machine/cross_core.h"
#include "timing/parameters.h"
#include "timing/timeline.h"

namespace belay::timing {

// What a set tells its wait.
struct Token {
  double done = 0;
  double last_start = 0;
  Lane from = kNoLane;  // none until the set has run
};

struct Entry;

struct Flag {
  Token token;
  Entry* set = nullptr;  // while it is queued and no wait for it is
};

// A place in a pipe's queue.
struct Entry {
  // Where a set leaves its token.
  struct Listener {
    Flag* flag;
    Entry* wait;
    int waiting_pipe;
  };

  Event event = {};
  double time = 0;  // of its issue, and then of its leaving the queue
  union {
    Rows rows;
    machine::Round round;
    Token token;
    Listener set;
  };

  Entry() : rows() {}
};

struct Source {
  TapeReader tape;
  std::vector<Flag> flags;
};

struct Unit {
  std::array<Entry, kQueueDepth> queue;
  uint32_t head = 0;
  uint32_t tail = 0;
  double free = 0;  // to start the next instruction
  double done = 0;
  double last_start = 0;
  double trails = 0;    // the next instruction cannot end sooner
  bool parked = false;  // until its turn at GM, or another core's signal
  std::optional<double> copy_start;
  uint64_t row_offset = 0;  // of a copy's next slice

  bool empty() const { return head == tail; }
  Entry& front() { return queue[head % kQueueDepth]; }
  double end() const { return std::max(free, done); }
};

struct CoreState {
  uint32_t number = 0;
  std::vector<Source> sources;  // a cube core has one more for each client
  size_t current = 0;
  std::array<Unit, kPipes> units;
  double clock = 0;    // of issue
  uint32_t ready = 0;  // a bit for each pipe that may be able to go on
  bool running = false;
};

}  // namespace belay::timing
