// What a core did, in a form that can be played again against a clock. Long tapes go to a temporary file.
#pragma once

#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "isa/instruction.h"

namespace belay::timing {

// An index into the launch's call sites.
using SiteId = uint16_t;

enum class Action : uint8_t {
  kWork,      // `amount` cycles
  kTransfer,  // at least `amount` cycles; Rows follow
  kScalar,    // `amount` times the Chore in `detail`
  kSet,       // `amount` numbers the flag, in this and the next two
  kWait,
  kTrail,
  kBarrier,
  kSignal,  // a Round follows, in this and the next two
  kReceive,
  kRequest,  // a deputy receives; the cube core may serve its other client first
};

enum class Chore : uint8_t { kAccess, kCacheMiss, kMatmulStep, kConstantMatmulStep };

// Bits of `detail`.
constexpr uint8_t kFenced = 1;     // the compiler has put a barrier before it
constexpr uint8_t kContinues = 2;  // more rows of the same copy
constexpr uint8_t kStore = 4;
constexpr uint8_t kBypass = 8;      // of L2
constexpr uint8_t kThroughGm = 16;  // a signal that is written to GM and read from there
constexpr uint8_t kFromQueue = 32;

struct Event {
  static constexpr uint32_t kLargestAmount = (1 << 24) - 1;

  Action action;
  Pipe pipe;
  uint64_t detail : 8;
  uint64_t site : 16;
  uint64_t amount : 24;
};

// The GM side of a copy.
struct Rows {
  uint64_t address;
  uint64_t pitch;
  uint64_t bytes : 40;
  uint64_t count : 24;
};

// Holds the chunks of all of a launch's tapes. Any thread may add to it.
class TapeStore {
 public:
  struct Chunk {
    std::vector<std::byte> held;
    uint64_t offset = 0;  // in the file, if nothing is held
    size_t bytes = 0;
  };

  explicit TapeStore(uint64_t most_held = 64 << 20) : most_held_(most_held) {}
  TapeStore(const TapeStore&) = delete;
  ~TapeStore();

  Chunk Put(std::span<const std::byte> bytes);
  // Throws std::runtime_error if the file has failed, now or earlier.
  std::span<const std::byte> Get(const Chunk& chunk, std::vector<std::byte>& buffer);

  uint64_t bytes() const { return bytes_; }
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  const uint64_t most_held_;
  std::atomic<uint64_t> bytes_ = 0;
  uint64_t bytes_read_ = 0;
  std::once_flag opened_;
  int file_ = -1;
  std::atomic<int> error_ = 0;
};

struct Tape {
  std::vector<TapeStore::Chunk> chunks;
  uint32_t flags = 0;
};

class TapeWriter {
 public:
  TapeWriter(TapeStore& store, Tape& tape) : store_(store), tape_(tape) {}

  template <typename... Payload>
  void Add(const Event& event, const Payload&... payload) {
    if (used_ + sizeof event + sizeof(Rows) > open_.size()) [[unlikely]] {
      MakeRoom();
    }
    Append(event);
    (Append(payload), ...);
  }

  uint64_t position() const { return stored_ + used_; }
  // Drops the events from there on, unless some are already stored.
  void Rewind(uint64_t position) { used_ = position >= stored_ ? position - stored_ : used_; }
  void Flush();
  uint32_t AddFlag() { return tape_.flags++; }

 private:
  template <typename T>
  void Append(const T& value) {
    std::memcpy(&open_[std::exchange(used_, used_ + sizeof value)], &value, sizeof value);
  }
  void MakeRoom();

  TapeStore& store_;
  Tape& tape_;
  std::vector<std::byte> open_;
  size_t used_ = 0;
  uint64_t stored_ = 0;
};

class TapeReader {
 public:
  TapeReader(TapeStore& store, const Tape& tape) : store_(&store), chunks_(tape.chunks) {}

  bool AtEnd() {
    if (rest_.empty() && !chunks_.empty()) [[unlikely]] {
      rest_ = store_->Get(chunks_.front(), buffer_);
      chunks_ = chunks_.subspan(1);
    }
    return rest_.empty();
  }

  // These need AtEnd to have said no.
  template <typename T>
  T Peek(size_t offset = 0) const {
    T value;
    std::memcpy(&value, &rest_[offset], sizeof value);
    return value;
  }
  template <typename T>
  T Take() {
    const T value = Peek<T>();
    rest_ = rest_.subspan(sizeof value);
    return value;
  }

 private:
  TapeStore* store_;
  std::span<const TapeStore::Chunk> chunks_;
  std::span<const std::byte> rest_;
  std::vector<std::byte> buffer_;
};

}  // namespace belay::timing
