#include "kernel_operator.h"

using namespace AscendC;

constexpr __gm__ float kTable[] = {31, 32};

extern "C" __global__ __aicore__ void probe(GM_ADDR parts, GM_ADDR bias, GM_ADDR /*picks*/, GM_ADDR seen,
                                            GM_ADDR workspace, GM_ADDR tiling_data) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_2);
  GET_TILING_DATA(tiling, tiling_data);
  GET_TILING_DATA_MEMBER(ProbeTiling, attributes, attributes, tiling_data);
  if (ASCEND_IS_AIC || GetBlockIdx() > 0) return;
  const auto tensor = [](auto* memory) {
    GlobalTensor<std::remove_pointer_t<decltype(memory)>> elements;
    elements.SetGlobalBuffer(memory);
    return elements;
  };
  SetSysWorkspace(workspace);
  // With the key 3, this is past what the host asked for.
  tensor(GetUserWorkspace(workspace)).SetValue(TILING_KEY_IS(3) ? 64 : 31, 1);
  if (TILING_KEY_LIST(1, 2) || TILING_KEY_IS(3)) {
    const ListTensorDesc list(parts);
    const float values[] = {
      static_cast<float>(list.GetSize()),
      static_cast<float>(tensor(list.GetDataPtr<DTYPE_PARTS>(list.GetSize() - 1)).GetValue(tiling.picks[2])),
      bias == nullptr ? -1 : tensor(reinterpret_cast<float*>(bias)).GetValue(0),
      attributes.flag ? attributes.scale : -tiling.attributes.scale,
      static_cast<float>(10 * tiling.letters + tiling.steps),
      static_cast<float>(GetSubBlockNum()),
#if ORIG_DTYPE_PARTS == DT_INT16 && FORMAT_PARTS == FORMAT_ND
      16,
#else
      tensor(const_cast<float*>(kTable)).GetValue(1),
#endif
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; ++i)
      tensor(reinterpret_cast<float*>(seen)).SetValue(i, values[i]);
  }
}
