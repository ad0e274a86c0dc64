// Every number of the timing model. docs/profile.md gives the method of the fit and its errors.
//
// Sources: "manual" is the vendor's tables of instruction rates and hardware limits, "platform" its platform files,
// "fit" and "read" the published runs, by least squares or straight from their pipe times. A "guess" has no source.
#pragma once

#include "isa/soc.h"

namespace belay::timing {

// An instruction holds its pipe `gap` cycles longer than its work, and is done `latency` cycles after that.
struct Overhead {
  double gap;
  double latency;
};

// In cycles, and bytes per cycle, unless the name says otherwise. The defaults are those of A2 and A3.
struct Parameters {
  double megahertz = 1800;  // platform
  bool calibrated = true;

  double launch = 900;    // read
  double dispatch = 150;  // read: for each block

  double issue = 4;                   // read: of an instruction
  double flag_issue = 1.5;            // read: of a flag or a barrier
  double queue_call = 10;             // guess: what TQue adds to a flag
  double scalar_access = 11.3;        // fit: a load or a store, with the arithmetic around it
  double matmul_step = 350;           // read: the Matmul library's own code for each base tile of A and B
  double constant_matmul_step = 165;  // read: the same with a tiling known at compile time

  Overhead vector = {8, 14};  // read, but only the sum
  Overhead cube = {12, 50};   // read
  Overhead move = {12, 24};   // read, but only the sum: between on-chip memories
  double l0a_rate = 256;      // manual
  double l0b_rate = 128;      // manual
  double table_rate = 32;     // manual: to BT and FB
  double float_passes = 2;    // manual: cycles for a fractal of floats
  bool bank_conflicts = true;

  double gm_latency = 132;        // fit; also what a signal between cores takes, which is a guess
  double hbm_latency = 61;        // fit: what a miss adds
  double copy_gap = 21.1;         // fit: the least that a copy holds its pipe
  double row_gap = 3.44;          // fit: the same for each of its rows
  double least_miss_bytes = 284;  // fit: what a shorter row that misses costs its core
  double hit_rate = 110;          // platform: one core reading L2
  double miss_rate = 32;          // platform: one core reading HBM
  double store_rate = 86;         // platform: one core writing L2

  double l2_gb_per_s = 5200;        // manual
  double hbm_gb_per_s = 1404;       // fit
  double write_back_cost = 1.78;    // fit: of a line written to HBM, against one read
  double least_hbm_bytes = 194;     // fit: what a shorter request past L2 costs HBM
  double same_address_cost = 1.69;  // fit: of such a request that another core has just made

  double Microseconds(double cycles) const { return cycles / megahertz; }
  double PerCycle(double gb_per_s) const { return gb_per_s * 1000 / megahertz; }
};

// Manual: the line of L2, the unit to which requests round up, and the depth of a pipe's queue.
constexpr uint32_t kLineBytes = 512;
constexpr uint32_t kSectorBytes = 128;
constexpr uint32_t kQueueDepth = 32;

inline Parameters ParametersOf(const Soc& soc) {
  Parameters chip;
  // The published runs are all on chips with 24 cube cores.
  chip.calibrated = soc.arch == Arch::k2201 && soc.cube_cores == 24;
  // A3's clock is read from its cube times.
  if (soc.name == "Ascend910B1" || soc.name.starts_with("Ascend910_93")) chip.megahertz = 1850;
  if (soc.name.starts_with("Ascend910B4")) chip.megahertz = 1500;
  if (soc.arch == Arch::k3510) {
    chip.megahertz = 1650;
    chip.l0b_rate = 256;
    chip.float_passes = 8;
    chip.bank_conflicts = false;
    chip.hbm_gb_per_s = 1600;
  }
  return chip;
}

}  // namespace belay::timing
