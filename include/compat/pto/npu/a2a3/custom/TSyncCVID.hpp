#pragma once

#include "belay/pto/pto.h"

namespace pto {

enum CVCommFftsEvent : uint16_t { CV_COMM_CTRL = 12, CV_COMM_RSVD_13, CV_COMM_RSVD_14, CV_COMM_RSVD_15 };
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC = 0, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC = 1, CV_CORE_SYNC = 2 };
constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;

constexpr uint16_t _getFFTSMsg(CVSyncMode mode, uint16_t id, uint16_t count = 1) { return getFFTSMsg(mode, id, count); }

// The cube core tells its vector cores which physical core it is, through the block's slot of `mailboxes`.
template <int kSlotBytes = kCvCommSlotBytes, int kCores = kCvMaxCores>
BELAY_API int TSYNC_CVID(int block, uint8_t* mailboxes) {
  auto* mailbox = reinterpret_cast<uint32_t*>(mailboxes + size_t{kSlotBytes} * block);
  if (belay::Self(belay::tiles::Named("TSYNC_CVID")).kind == belay::CoreKind::kCube) {
    *mailbox = get_coreid() % kCores;
    dcci(mailbox, cache_line_t::SINGLE_CACHE_LINE);
    dsb(DSB_DDR);
    ffts_cross_core_sync(PIPE_MTE2, getFFTSMsg(CV_CORE_SYNC, CV_COMM_CTRL));
  } else {
    wait_flag_dev(CV_COMM_CTRL);
    dcci(mailbox, cache_line_t::SINGLE_CACHE_LINE);
  }
  return static_cast<int>(*mailbox);
}

}  // namespace pto
