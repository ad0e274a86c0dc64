// TPREFETCH_ASYNC, and the part of pto::comm that it needs. Warming L2 changes no value, so it is over at once.
#pragma once

#include "belay/isa/tile_prefetch.h"
#include "belay/pto/event.h"

namespace pto::comm {

enum class DmaEngine : uint8_t { SDMA, URMA, RDMA };

namespace sdma {

constexpr uint32_t UB_ALIGN_SIZE = 256, kAutoChannelGroupIdx = UINT32_MAX;
constexpr uint64_t kDefaultSdmaBlockBytes = 1 << 20;

struct SdmaBaseConfig {
  uint64_t block_bytes, comm_block_offset;
  uint32_t queue_num;
};

}  // namespace sdma

struct AsyncSession {
  bool valid = false;
  const uint8_t* workspace = nullptr;
  belay::TileView scratch = {};
};

struct AsyncEvent {
  uint64_t handle = 0;
  DmaEngine engine = DmaEngine::SDMA;

  constexpr bool valid() const { return handle != 0; }
  bool Test(const AsyncSession& session) const { return !valid() || session.valid; }
  bool Wait(const AsyncSession& session) const { return Test(session); }
};

// The last three choose a flag and the engine's queues, of which belay needs none.
template <DmaEngine kEngine = DmaEngine::SDMA, typename Scratch>
bool BuildAsyncSession(Scratch& scratch, const uint8_t* workspace, AsyncSession& session, uint32_t = 0,
                       const sdma::SdmaBaseConfig& = {}, uint32_t = sdma::kAutoChannelGroupIdx) {
  static_assert(kEngine == DmaEngine::SDMA, "URMA and RDMA join several devices, which is not in belay");
  static_assert(Scratch::Loc == TileType::Vec, "the scratch tile is a Vec tile");
  session = {workspace != nullptr, workspace, scratch.View()};
  return session.valid;
}

}  // namespace pto::comm

namespace pto {

struct PrefetchAsyncContext {
  using ScratchTile = Tile<TileType::Vec, uint8_t, 1, comm::sdma::UB_ALIGN_SIZE>;

  explicit PrefetchAsyncContext(uint8_t* memory = nullptr, comm::AsyncSession* shared = nullptr)
      : workspace(memory), externalSession(shared) {}
  comm::AsyncSession& GetSession() { return externalSession != nullptr ? *externalSession : session; }

  uint8_t* workspace;
  comm::AsyncSession session;
  comm::AsyncSession* externalSession;
  ScratchTile scratchTile;
};

// A context that has no session yet makes one, with its scratch at the start of UB.
template <typename G, typename... E>
BELAY_API comm::AsyncEvent TPREFETCH_ASYNC(G& src, PrefetchAsyncContext& context, E&... events) {
  const belay::Call call = belay::tiles::Begin("TPREFETCH_ASYNC", events...);
  comm::AsyncSession& session = context.GetSession();
  if (!session.valid) {
    TASSIGN(context.scratchTile, 0);
    if (!comm::BuildAsyncSession(context.scratchTile, context.workspace, session)) return {};
  }
  return {belay::PrefetchToL2(call, src.View(), session.workspace, session.scratch)};
}

}  // namespace pto
