// One call's work for a Matmul object: a load, a move to L0 and a multiplication for each step of each base tile, then
// a write-out.
//
// On a cube core the object does the work itself. On a vector core it drives that core's deputy, and what the two
// cores know of each other passes with each request and each reply.
#pragma once

#include "belay/isa/matmul.h"
#include "lower/write_out.h"

namespace belay::lower {

inline Core& CubeFor(Core& caller) { return caller.identity().kind == CoreKind::kCube ? caller : caller.Deputy(); }

// The L1 that one step's operands pass through.
uint64_t StagingBytes(const MatmulJob& job);

class MatmulRequest {
 public:
  struct Tile {
    uint32_t row, column, rows, columns;
  };

  // Which matrices of a batch to work on, and how far apart those of A and B are if not as their layouts say.
  struct Member {
    uint64_t a = 0, b = 0, c = 0;
    uint64_t a_stride = 0, b_stride = 0;
  };

  // With `asked_before`, the chip's cube core would already be at work on it.
  MatmulRequest(Core& caller, MatmulJob& job, bool asked_before = false);

  int64_t tiles() const { return int64_t{down_} * across_; }
  uint32_t depth_steps() const { return CeilDiv(shape_.singleCoreK, shape_.baseK); }
  Tile TileAt(int64_t index) const;
  // Whether the tile lies outside the triangle that the object computes.
  bool Skips(int64_t index) const;

  void Select(const Member& member);
  // Makes `index` the held tile, and sums the steps from `first` up to `last` along k.
  void Multiply(int64_t index, uint32_t first, uint32_t last, bool accumulate, const Local* sums = nullptr);
  void Multiply(int64_t index, bool accumulate) { Multiply(index, 0, depth_steps(), accumulate); }

  // Writes the held tile to its place in C, or with `packed_at` as a matrix of its own that many elements in.
  void WriteOut(const MatmulOutput& output, std::optional<uint64_t> packed_at);
  // The elements that a tile takes as a matrix of its own.
  uint64_t PackedSize(int64_t index) const;

  void Reply(Pipe last);

 private:
  struct Shape {
    int64_t rows, columns;
  };

  // Where one matrix of a batch starts and how far apart its rows are, in elements.
  struct Placing {
    uint64_t offset, pitch;
  };

  // A matrix as it is stored: where two values share an element, they are neighbours in a line.
  struct Stored {
    Matrix lines;
    bool transposed;
    uint32_t values_per_column;

    Matrix Window(uint32_t row, uint32_t column) const;
    Shape Lines(uint32_t rows, uint32_t columns) const;
  };

  Placing Place(BatchLayout layout, const int32_t* axes, uint64_t index, Shape stored) const;
  Stored Open(int slot, const char* name, MatmulInput& input, const MatmulOperandType& type, Shape whole, Shape own,
              Placing placing, uint32_t values_per_column);
  Stored OpenFactor(bool right);
  void OpenInputs();

  Stored Stage(const Stored& whole, const Tile& window);
  Stored StageFactor(bool right, const Tile& window);
  void Feed(const Matrix& dst, const Stored& src, uint32_t rows, uint32_t depth);
  void TraceTile(machine::Tracer& tracer, int64_t index, uint32_t first, uint32_t last, bool own_sums);
  Matrix Sums(const Tile& tile) const;
  WriteOutOptions Finishing(const Tile& tile);
  Matrix Target(const End& to, const Tile& tile, std::optional<uint64_t> packed_at) const;
  void WriteThroughCallback(const MatmulOutput& output, const Matrix& target, const Tile& tile);

  // Runs user code on the cube core.
  template <typename Callback>
  void CallBack(Callback callback);

  Core& caller_;
  Core& cube_;
  const Core::SiteOverride at_;
  MatmulJob& job_;
  const MatmulTraits& traits_;
  const TCubeTiling& shape_;
  uint32_t down_ = 0, across_ = 0;
  Member member_;
  std::optional<Stored> a_, b_, bias_, index_;
  uint64_t next_in_l1_ = 0;
};

}  // namespace belay::lower
