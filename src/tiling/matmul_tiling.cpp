// Chooses a TCubeTiling.
//
// Every way of sharing M, N and K among the cores is tried, and the one whose largest share is quickest wins. A share
// is then cut into the largest base tiles that fit L0, with as much of K in L1 as there is room for.
#include "belay/tiling/matmul_tiling.h"

#include <fmt/core.h>

#include <bit>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

#include "isa/region.h"

namespace belay {
namespace {

using matmul_tiling::CubeFormat;
using matmul_tiling::DataType;
using matmul_tiling::ScheduleType;
using matmul_tiling::TPosition;
using Dimension = TilingRequest::Dimension;

constexpr int64_t kEdge = kFractalRows;
constexpr int64_t kLargestBase = 4080;
constexpr int64_t kSumBytes = 4;
constexpr int64_t kScaleBytes = 8;

// 0 for a type that the cube neither reads nor writes.
int64_t BitsOf(DataType type) {
  switch (type) {
    case DataType::DT_INT4:
      return 4;
    case DataType::DT_INT8:
    case DataType::DT_UINT8:
      return 8;
    case DataType::DT_FLOAT16:
    case DataType::DT_BF16:
    case DataType::DT_BFLOAT16:
      return 16;
    case DataType::DT_FLOAT:
    case DataType::DT_INT32:
      return 32;
    default:
      return 0;
  }
}

int64_t Either(int64_t given, int64_t otherwise) { return given > 0 ? given : otherwise; }

// The base sizes allowed along one dimension of a share, largest first.
std::vector<int64_t> Bases(const Dimension& asked, int64_t share, int64_t unit, int64_t usual) {
  if (asked.base > 0) return {asked.base};
  const int64_t least = RoundUp(Either(asked.least_base, 1), unit);
  const int64_t most = std::min({RoundUp(share, unit), RoundUp(Either(asked.most_base, kLargestBase), unit),
                                 std::max(least, usual), kLargestBase});
  std::vector<int64_t> bases;
  for (int64_t base = most / unit * unit; base >= least; base -= unit) bases.push_back(base);
  return bases;
}

// Kernels often assume that there are no tails, so a size that leaves one counts for less.
double Worth(int64_t part, int64_t whole) { return static_cast<double>(part) * (whole % part == 0 ? 1 : 0.5); }

class Solver {
 public:
  explicit Solver(const TilingRequest& request)
      : request_(request),
        m_(Either(request.m.size, request.given.M)),
        n_(Either(request.n.size, request.given.N)),
        k_(Either(request.k.size, std::min(request.given.Ka, request.given.Kb))),
        bits_(BitsOf(request.a.dataType)) {}

  // What is wrong with the request itself, or null.
  const char* Objection() const {
    if (m_ < 1 || n_ < 1 || k_ < 1) return "the shape is not set; call SetShape or SetOrgShape";
    if (bits_ == 0 || bits_ != BitsOf(request_.b.dataType) || BitsOf(request_.c.dataType) == 0 ||
        (request_.given.isBias != 0 && BitsOf(request_.bias.dataType) == 0)) {
      return "the cube does not take these data types";
    }
    if (Either(request_.m.base, kEdge) % kEdge != 0 || Either(request_.n.base, kEdge) % kEdge != 0) {
      return "baseM and baseN must be multiples of 16";
    }
    return nullptr;
  }

  std::optional<TCubeTiling> Solve() const {
    struct Split {
      double cost;
      int64_t m, n, k;
    };
    std::vector<Split> splits;
    const bool all_given = request_.m.share > 0 && request_.n.share > 0;
    const auto k_shares = request_.splits_k ? Shares(request_.k, k_, k_unit(), false)
                                            : std::vector<int64_t>{std::min(k_, Either(request_.k.share, k_))};
    for (const int64_t n : Shares(request_.n, n_, n_unit(), request_.b.pos == TPosition::TSCM)) {
      for (const int64_t m : Shares(request_.m, m_, m_unit(), request_.a.pos == TPosition::TSCM)) {
        for (const int64_t k : k_shares) {
          if (all_given || Cores(m, n, k) <= request_.cores) splits.push_back({Cost(m, n, k), m, n, k});
        }
      }
    }
    // Of equals, the one that cuts M comes first, so that shares of C are contiguous. With a fixed tile it is the one
    // that cuts N, since kernels that take C tile by tile tend to walk down one column of tiles.
    if (has_fixed_tile()) std::ranges::reverse(splits);
    std::ranges::stable_sort(splits, {}, &Split::cost);
    for (const Split& split : splits) {
      if (auto tiling = CutShare(split.m, split.n, split.k)) return tiling;
    }
    return std::nullopt;
  }

 private:
  bool has_fixed_tile() const { return request_.m.base > 0 && request_.n.base > 0; }
  int64_t strip() const { return 8 * int64_t{kBlockBytes} / bits_; }
  int64_t m_unit() const { return request_.a.isTrans ? std::max(kEdge, strip()) : kEdge; }
  int64_t n_unit() const {
    const bool merges_channels = request_.c.type == CubeFormat::NZ && BitsOf(request_.c.dataType) == 8;
    return std::max({kEdge, request_.b.isTrans ? 0 : strip(), merges_channels ? 2 * kEdge : 0});
  }
  int64_t k_unit() const { return std::max(kEdge, strip()) * (request_.sparse ? 2 : 1); }

  int64_t Cores(int64_t m, int64_t n, int64_t k) const {
    return CeilDiv(m_, m) * CeilDiv(n_, n) * (request_.splits_k ? CeilDiv(k_, k) : 1);
  }

  // The sizes that one core's share of a dimension may have. An operand that is already in L1 stays whole.
  std::vector<int64_t> Shares(const Dimension& asked, int64_t size, int64_t unit, bool whole) const {
    if (asked.share > 0) return {std::min<int64_t>(asked.share, size)};
    unit = std::lcm(std::lcm(unit, Either(asked.share_unit, 1)), Either(asked.base, 1));
    std::vector<int64_t> shares;
    for (int64_t parts = 1; parts <= (whole ? 1 : request_.cores); ++parts) {
      const int64_t wanted = std::max(CeilDiv(size, parts), Either(asked.least_share, 1));
      const int64_t share = std::min(RoundUp(wanted, unit), size);
      if (share <= Either(asked.most_share, size) && (shares.empty() || shares.back() != share)) {
        shares.push_back(share);
      }
    }
    return shares;
  }

  // Cycles of multiplying and of loading, with a surcharge on uneven shares. Fixed base tiles each load their own
  // operands, however they are shared out.
  double Cost(int64_t m, int64_t n, int64_t k) const {
    const auto real = [](int64_t value) { return static_cast<double>(value); };
    const double loads = has_fixed_tile() ? 0 : real((m + n) * bits_) / 2048;
    const double cycles = real(k) * (real(m) * real(n) / real(kEdge * kEdge * strip()) + loads);
    return cycles * (m_ % m == 0 && n_ % n == 0 ? 1 : 1.3) * (k_ % k == 0 ? 1 : 2);
  }

  std::optional<TCubeTiling> CutShare(int64_t m, int64_t n, int64_t k) const {
    if (request_.m.base > RoundUp(m, m_unit()) || request_.n.base > RoundUp(n, n_unit())) return std::nullopt;
    std::optional<TCubeTiling> best;
    double best_worth = 0;
    for (const int64_t base_m : Bases(request_.m, m, m_unit(), n > 128 ? 128 : 256)) {
      for (const int64_t base_n : Bases(request_.n, n, n_unit(), 256)) {
        const double worth = Worth(std::min(base_m, m), m) * Worth(std::min(base_n, n), n);
        if (worth <= best_worth) continue;
        if (const auto tiling = CutDepth({m, n, k}, base_m, base_n))
          std::tie(best, best_worth) = std::pair(tiling, worth);
      }
    }
    return best;
  }

  struct Shape {
    int64_t m, n, k;
  };

  // Prefers a baseK that leaves room in L0 for double buffering.
  std::optional<TCubeTiling> CutDepth(Shape share, int64_t base_m, int64_t base_n) const {
    std::optional<TCubeTiling> best;
    double best_worth = 0;
    for (const int64_t base_k : Bases(request_.k, share.k, k_unit(), 8 * 1024 / bits_)) {
      const auto tiling = Fit(share, {base_m, base_n, base_k});
      if (!tiling) continue;
      const double worth = Worth(std::min(base_k, share.k), share.k) * (tiling->dbL0A + tiling->dbL0B == 4 ? 64 : 1);
      if (worth > best_worth) std::tie(best, best_worth) = std::pair(tiling, worth);
    }
    return best;
  }

  std::optional<TCubeTiling> Fit(Shape share, Shape base) const {
    const TilingRequest::Memories& room = request_.memories;
    const TCubeTiling& given = request_.given;
    const int64_t a_bytes = base.m * base.k * bits_ / 8;
    const int64_t b_bytes = base.n * base.k * bits_ / 8;
    const int64_t sum_bytes = base.m * base.n * kSumBytes;
    const int64_t bias_bytes = given.isBias != 0 ? base.n * kSumBytes : 0;
    const int64_t ub_bytes = request_.c.pos == TPosition::VECIN ? base.m * base.n * BitsOf(request_.c.dataType) / 8 : 0;
    // A kernel that takes C in UB usually has a second buffer for what it makes of it.
    if (a_bytes > room.l0a || b_bytes > room.l0b || sum_bytes > room.l0c || bias_bytes > room.bias ||
        ub_bytes * (has_fixed_tile() ? 1 : 2) > room.ub) {
      return std::nullopt;
    }

    const int64_t k_steps = CeilDiv(share.k, base.k);
    const int64_t extras = bias_bytes + (request_.scales_by_channel ? base.n * kScaleBytes : 0);
    const bool pairs = request_.schedule == ScheduleType::OUTER_PRODUCT;
    const bool holds_a = request_.schedule == ScheduleType::N_BUFFER_33;
    const int64_t step_m = holds_a ? CeilDiv(share.m, base.m) : pairs && given.iterateOrder == 1 ? 2 : 1;
    const int64_t step_n = pairs && given.iterateOrder == 0 ? 2 : 1;
    const int64_t step_bytes = step_m * a_bytes + step_n * b_bytes;
    const int64_t slots = (room.l1 - extras) / step_bytes;
    const int64_t copies = slots >= k_steps || slots == 1 ? 1 : 2;
    // Loads of a power of two keep the rows of A and B on whole lines of L2.
    const int64_t step_k = slots >= k_steps ? k_steps : std::bit_floor<uint64_t>(slots / copies);
    if (slots < 1 || (step_m * step_n > 1 && step_k < k_steps)) return std::nullopt;
    if (holds_a && (step_m > 3 || k_steps > 3 || step_k < k_steps)) return std::nullopt;

    // The vendor's tilings load one operand in longer stretches than the other: mostly the one whose rows run along k
    // or, of two such, the larger. Only the profile depends on it.
    const bool a_along_k = !request_.a.isTrans;
    const bool a_leads = a_along_k != request_.b.isTrans ? a_along_k : a_bytes > b_bytes;
    const int64_t shorter = copies == 1 ? step_k : CeilDiv(step_k, 2);
    const auto [step_a, step_b] = a_leads ? std::pair(step_k, shorter) : std::pair(shorter, step_k);

    TCubeTiling tiling = given;
    const auto set = [](int32_t& field, int64_t value) { field = static_cast<int32_t>(value); };
    set(tiling.usedCoreNum, std::min<int64_t>(Cores(share.m, share.n, share.k), request_.cores));
    set(tiling.M, Either(given.M, m_));
    set(tiling.N, Either(given.N, n_));
    set(tiling.Ka, Either(given.Ka, k_));
    set(tiling.Kb, Either(given.Kb, k_));
    set(tiling.singleCoreM, share.m);
    set(tiling.singleCoreN, share.n);
    set(tiling.singleCoreK, share.k);
    set(tiling.baseM, base.m);
    set(tiling.baseN, base.n);
    set(tiling.baseK, base.k);
    set(tiling.stepM, step_m);
    set(tiling.stepN, step_n);
    set(tiling.stepKa, step_a);
    set(tiling.stepKb, step_b);
    set(tiling.depthA1, step_m * step_a * copies);
    set(tiling.depthB1, step_n * step_b * copies);
    set(tiling.dbL0A, 2 * a_bytes <= room.l0a ? 2 : 1);
    set(tiling.dbL0B, 2 * b_bytes <= room.l0b ? 2 : 1);
    set(tiling.dbL0C, 1);
    set(tiling.shareL1Size, tiling.depthA1 * a_bytes + tiling.depthB1 * b_bytes + extras);
    set(tiling.shareL0CSize, sum_bytes);
    tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
    return tiling;
  }

  const TilingRequest& request_;
  const int64_t m_, n_, k_, bits_;
};

}  // namespace

bool SolveTiling(const TilingRequest& request, TCubeTiling& tiling) {
  const Solver solver(request);
  const char* objection = solver.Objection();
  if (const auto solved = objection == nullptr ? solver.Solve() : std::nullopt) {
    tiling = *solved;
    return true;
  }
  fmt::print(stderr, "belay: GetTiling finds no tiling: {}\n",
             objection != nullptr ? objection : "no shares and base tiles fit both the settings and the memories");
  return false;
}

}  // namespace belay
