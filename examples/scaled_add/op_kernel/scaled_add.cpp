// The build gives DTYPE_X1, and the tiling key gives kBuffers. The arithmetic is in float whatever the type.
#include "kernel_operator.h"
#include "scaled_add_tiling_data.h"
#include "scaled_add_tiling_key.h"

using namespace AscendC;

template <typename T>
__aicore__ inline void ScaledAdd(const LocalTensor<T>& y, const LocalTensor<T>& x1, const LocalTensor<T>& x2,
                                 const LocalTensor<float>& scratch, const ScaledAddTilingData& tiling, uint32_t count) {
  if constexpr (std::is_same_v<T, float>) {
    Muls(scratch, x2, tiling.alpha, count);
    PipeBarrier<PIPE_V>();
    Add(y, x1, scratch, count);
  } else {
    const LocalTensor<float> sum = scratch[tiling.tile];
    Cast(sum, x1, RoundMode::CAST_NONE, count);
    Cast(scratch, x2, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Axpy(sum, scratch, tiling.alpha, count);
    PipeBarrier<PIPE_V>();
    Cast(y, sum, RoundMode::CAST_RINT, count);
  }
  PipeBarrier<PIPE_V>();
}

template <uint32_t kBuffers>
__global__ __aicore__ void scaled_add(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR /*workspace*/, GM_ADDR tiling_data) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(ScaledAddTilingData);
  GET_TILING_DATA_WITH_STRUCT(ScaledAddTilingData, tiling, tiling_data);
  using T = DTYPE_X1;
  GlobalTensor<T> x1_gm, x2_gm, y_gm;
  x1_gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x1), tiling.length);
  x2_gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x2), tiling.length);
  y_gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), tiling.length);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> x1_queue, x2_queue;
  TQue<TPosition::VECOUT, 1> y_queue;
  TBuf<TPosition::VECCALC> scratch;
  pipe.InitBuffer(x1_queue, kBuffers, tiling.tile * sizeof(T));
  pipe.InitBuffer(x2_queue, kBuffers, tiling.tile * sizeof(T));
  pipe.InitBuffer(y_queue, kBuffers, tiling.tile * sizeof(T));
  pipe.InitBuffer(scratch, 2 * sizeof(float) * tiling.tile);

  for (uint64_t first = GetBlockIdx() * tiling.tile; first < tiling.length; first += GetBlockNum() * tiling.tile) {
    const uint32_t count = tiling.length - first < tiling.tile ? tiling.length - first : tiling.tile;
    const DataCopyExtParams bytes = {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    const DataCopyPadExtParams<T> no_padding = {false, 0, 0, 0};

    LocalTensor<T> x1_tile = x1_queue.AllocTensor<T>();
    LocalTensor<T> x2_tile = x2_queue.AllocTensor<T>();
    DataCopyPad(x1_tile, x1_gm[first], bytes, no_padding);
    DataCopyPad(x2_tile, x2_gm[first], bytes, no_padding);
    x1_queue.EnQue(x1_tile);
    x2_queue.EnQue(x2_tile);

    x1_tile = x1_queue.DeQue<T>();
    x2_tile = x2_queue.DeQue<T>();
    LocalTensor<T> y_tile = y_queue.AllocTensor<T>();
    ScaledAdd(y_tile, x1_tile, x2_tile, scratch.Get<float>(), tiling, count);
    y_queue.EnQue(y_tile);
    x1_queue.FreeTensor(x1_tile);
    x2_queue.FreeTensor(x2_tile);

    y_tile = y_queue.DeQue<T>();
    DataCopyPad(y_gm[first], y_tile, bytes);
    y_queue.FreeTensor(y_tile);
  }
}
