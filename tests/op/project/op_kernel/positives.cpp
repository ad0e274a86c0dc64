#include "kernel_operator.h"

using namespace AscendC;

struct Length {
  int64_t elements[1];
};

// Moves the positive elements of x to y, leaving zeros, and adds their number to the total.
extern "C" __global__ __aicore__ void positives(GM_ADDR x, GM_ADDR /*x again*/, GM_ADDR y, GM_ADDR total, GM_ADDR shape,
                                                GM_ADDR /*workspace*/, GM_ADDR tiling_data) {
  REGISTER_TILING_DEFAULT(char);
  REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR < 5", Length);
  GET_TILING_DATA(tiling, tiling_data);
  GET_TILING_DATA_PTR_WITH_STRUCT(Length, in_place, tiling_data);
  COPY_TILING_WITH_STRUCT(Length, *in_place, whole);
  COPY_TILING_WITH_ARRAY(int64_t, 1, in_place->elements, array);
  assert(whole->elements[0] == tiling.elements[0] && (*array)[0] == tiling.elements[0]);
  auto* from = reinterpret_cast<__gm__ int32_t*>(x);
  int32_t count = 0;
  for (int64_t i = 0; i < tiling.elements[0]; ++i) {
    if (from[i] <= 0) continue;
    reinterpret_cast<__gm__ int32_t*>(y)[count++] = from[i];
    from[i] = 0;
  }
  *reinterpret_cast<__gm__ int32_t*>(total) += count;
  reinterpret_cast<__gm__ uint64_t*>(shape)[0] = 1;
  reinterpret_cast<__gm__ uint64_t*>(shape)[1] = count;
}
