#include "kernel_operator.h"
#include "tally_key.h"

// Tally's kernel. It writes down its template arguments, its kind and the second element of each input.
template <int kType, int kFormat, bool kOdd, int kKind>
__global__ __aicore__ void entry(GM_ADDR x, GM_ADDR extra, GM_ADDR y, GM_ADDR /*workspace*/, GM_ADDR tiling_data) {
  REGISTER_TILING_DEFAULT(TallyTiling);
  GET_TILING_DATA_WITH_STRUCT(TallyTiling, tiling, tiling_data);
  if (ASCEND_IS_AIC || AscendC::GetBlockIdx() > 0) return;
  const auto tensor = [](GM_ADDR memory) {
    AscendC::GlobalTensor<int32_t> elements;
    elements.SetGlobalBuffer(reinterpret_cast<int32_t*>(memory));
    return elements;
  };
  tensor(y).SetValue(0, kType * 10000 + kFormat * 100 + kOdd * 10 + AscendC::GetSubBlockNum());
  tensor(y).SetValue(1, tiling.attributes);
  tensor(y).SetValue(2, tensor(x).GetValue(1) + (extra != nullptr ? tensor(extra).GetValue(1) : 0));
}
