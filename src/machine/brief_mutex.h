#pragma once

#include <mutex>

namespace belay::machine {

// For locks that are held too briefly to be worth sleeping on.
class BriefMutex {
 public:
  void lock() {
    constexpr int kTries = 200;
    for (int tries = 0; tries < kTries; ++tries) {
      if (mutex_.try_lock()) return;
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace belay::machine
