// Where an API call was made. Sites hold return addresses; lines are looked up only when reporting.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "belay/isa/terms.h"

namespace belay::report {

struct Site {
  Call call;
  std::vector<uintptr_t> frames;  // innermost first
};

struct Location {
  std::string file;
  int line = 0;
  std::string function;
};

constexpr size_t kMaxFrames = 32;

// Equal sites share one address, valid for the life of the process.
const Site* InternSite(Call call, std::span<const uintptr_t> frames);

// Unwinds the calling thread. Allocates nothing, so a signal handler may call it.
size_t Unwind(std::span<uintptr_t> frames);

const Site* HostSite(const char* call);

// Locate needs this done before the file of the module at the address is removed.
void ReadLineTables(const void* address);

// The user's own frames, innermost first: belay's and the system's are left out.
std::vector<Location> Locate(const Site* site);

}  // namespace belay::report
