// The driver includes this in every source. It is apart from launch.h because g++ forgets priorities in a precompiled
// header.
#pragma once

namespace belay {

// Constructs an Entry before main. Priority 101 keeps it apart from the program's own initialisers, which device passes
// must not run again.
template <typename Entry>
struct AtStart {
#ifdef __clang__
  __attribute__((constructor(101), used)) static void Construct() { Entry(); }
  static void Require() { static_cast<void>(&Construct); }
#else
  struct Holder : Entry {};
  static inline Holder entry __attribute__((init_priority(101), used));
  static void Require() { static_cast<void>(&entry); }
#endif
};

}  // namespace belay
