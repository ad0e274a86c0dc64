// The Matmul object. Its setters fill in a job, and src/lower/matmul.cpp does the work.
#pragma once

#include "belay/ascendc/pipe.h"
#include "belay/matmul/config.h"

#define MATMUL_POLICY_DEFAULT_OF(policy)       \
  template <const auto& = MM_CFG, typename...> \
  class MATMUL_POLICY = ::AscendC::Impl::Detail::policy

namespace belay::asc {

constexpr const MatmulConfig& ConfigOf(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ConfigOf(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }
constexpr const TCubeTiling* FixedTilingOf(const MatmulConfig& /*config*/) { return nullptr; }
constexpr const TCubeTiling* FixedTilingOf(const MatmulApiStaticTiling& tiling) { return &tiling; }

template <class B, typename = void>
inline constexpr bool kIsSparse = false;
template <class B>
inline constexpr bool kIsSparse<B, std::void_t<decltype(B::indexPosition)>> = true;

BELAY_API AscendC::LocalTensor<int8_t> AsBytes(const Local& local, AscendC::TPosition position) {
  return {local, position, local.buffer_end - local.address};
}

template <auto kFunction>
inline constexpr bool kIsNull = std::is_same_v<std::integral_constant<decltype(kFunction), kFunction>,
                                               std::integral_constant<decltype(kFunction), nullptr>>;

template <auto kCopy>
constexpr CopyTileIn AdaptCopyIn() {
  if constexpr (kIsNull<kCopy>) {
    return nullptr;
  } else {
    return
        [](const Local& dst, const void* src, int row, int column, int rows, int columns, uint64_t info,
           uint64_t data) { kCopy(AsBytes(dst, AscendC::TPosition::A1), src, row, column, rows, columns, info, data); };
  }
}

template <auto kCopy>
constexpr CopyTileOut AdaptCopyOut() {
  if constexpr (kIsNull<kCopy>) {
    return nullptr;
  } else {
    return [](const void* dst, const Local& src, const TileCopy& copy, uint64_t info, uint64_t data) {
      kCopy(dst, AsBytes(src, AscendC::TPosition::CO1), &copy, info, data);
    };
  }
}

template <class Operand>
constexpr MatmulOperandType Describe(CopyTileIn copy_in = nullptr) {
  static_assert(Operand::format <= CubeFormat::NZ || Operand::format == CubeFormat::ND_ALIGN ||
                    Operand::format == CubeFormat::SCALAR || Operand::format == CubeFormat::VECTOR,
                "on A2 and A3 a MatmulType's format is ND, NZ, ND_ALIGN, SCALAR or VECTOR");
  return {kTagOf<typename Operand::T>, Operand::format == CubeFormat::NZ, Operand::isTrans,
          static_cast<BatchLayout>(Operand::layout), copy_in};
}

constexpr bool MultipliesInto(Type input, Type output) {
  if (input == Type::kInt8 || input == Type::kInt4x2) {
    return output == Type::kInt32 || output == Type::kHalf || output == Type::kInt8 || output == Type::kUint8;
  }
  return input >= Type::kHalf && input <= Type::kFloat &&
         (output <= Type::kUint8 || (output >= Type::kHalf && output <= Type::kFloat));
}

template <bool kOnCube, class A, class B, class C, class Bias, const auto& kSettings, class Callbacks, class Policy>
class MatmulObject {
  using SrcAT = typename A::T;
  using SrcBT = typename B::T;
  using DstT = typename C::T;
  using BiasT = typename Bias::T;
  template <typename T>
  using Global = AscendC::GlobalTensor<T>;
  template <typename T>
  using OnChip = AscendC::LocalTensor<T>;
  using Form = MatmulInput::Form;

  static constexpr MatmulConfig kConfig = ConfigOf(kSettings);
  static_assert(std::is_same_v<SrcAT, SrcBT> && MultipliesInto(kTagOf<SrcAT>, kTagOf<DstT>),
                "Matmul does not take these element types on A2 and A3");
  static_assert(!kConfig.intraBlockPartSum && !kConfig.isCO1Shared, "A2 and A3 lack intraBlockPartSum and isCO1Shared");

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;
  using OnCube = MatmulObject<true, A, B, C, Bias, kSettings, Callbacks, Policy>;
  static constexpr MatmulRole kRole = kOnCube                       ? MatmulRole::kCube
                                      : kConfig.enableMixDualMaster ? MatmulRole::kDualMaster
                                                                    : MatmulRole::kClient;

  BELAY_API MatmulObject() {}

  BELAY_API void Init(const TCubeTiling* tiling, AscendC::TPipe* /*pipe*/ = nullptr) { InitAs({"Init"}, tiling); }
  BELAY_API void InitAs(Call call, const TCubeTiling* tiling) {
    Uses<CoreKind::kCube>();
    if constexpr (!kOnCube) Uses<CoreKind::kVector>();
    if constexpr (!std::is_same_v<typename Policy::BuiltIn, Policy>) Lack(call, "with a policy of the program's own");
    MatmulInit(call, job_, tiling, FixedTilingOf(kSettings));
  }
  BELAY_API void End() { job_.next_step = 0; }

  BELAY_API void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  BELAY_API void SetOrgShape(int m, int n, int ka, int kb, int c_columns = 0) {
    job_.tiling.M = m, job_.tiling.N = n, job_.tiling.Ka = ka, job_.tiling.Kb = kb, job_.c_columns = c_columns;
  }
  BELAY_API void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  BELAY_API void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) job_.tiling.singleCoreM = m;
    if (n != -1) job_.tiling.singleCoreN = n;
    if (k != -1) job_.tiling.singleCoreK = k;
    job_.next_step = 0;
  }

  BELAY_API void SetTensorA(const Global<SrcAT>& a, bool transposed = false) { Set(job_.a, a.end(), transposed); }
  BELAY_API void SetTensorA(const OnChip<SrcAT>& a, bool transposed = false) { Set(job_.a, a.end(), transposed); }
  BELAY_API void SetTensorA(SrcAT a) { job_.a = {Form::kScalar, false, BitsOf(a)}, job_.next_step = 0; }
  BELAY_API void SetTensorB(const Global<SrcBT>& b, bool transposed = false) { Set(job_.b, b.end(), transposed); }
  BELAY_API void SetTensorB(const OnChip<SrcBT>& b, bool transposed = false) { Set(job_.b, b.end(), transposed); }
  BELAY_API void SetTensorB(SrcBT b) { job_.b = {Form::kScalar, false, BitsOf(b)}, job_.next_step = 0; }
  BELAY_API void SetBias(const Global<BiasT>& bias) { Set(job_.bias, bias.end()); }
  BELAY_API void SetBias(const OnChip<BiasT>& bias) { Set(job_.bias, bias.end()); }
  BELAY_API void DisableBias() { job_.bias = {}; }
  BELAY_API void ClearBias() { DisableBias(); }
  BELAY_API void SetQuantScalar(uint64_t word) { job_.scales = {Form::kScalar, false, word}; }
  BELAY_API void SetQuantVector(const Global<uint64_t>& words) { job_.scales = Input(words.end(), false); }
  BELAY_API void SetQuantVector(const OnChip<uint64_t>& words) { job_.scales = Input(words.end(), false); }
  BELAY_API void SetSparseIndex(const Global<uint8_t>& index) { Set(job_.index, index.end()); }

  BELAY_API void SetHF32(bool enabled = false, int32_t ties_away = 0) {
    job_.hf32 = !enabled ? Rounding::kNone : ties_away != 0 ? Rounding::kAway : Rounding::kEven;
  }
  BELAY_API void SetUserDefInfo(uint64_t info) { job_.callback_info = info; }
  BELAY_API void SetSelfDefineData(uint64_t data) { job_.callback_data = data; }
  BELAY_API void SetBatchNum(int32_t a_matrices, int32_t b_matrices) { batch_a_ = a_matrices, batch_b_ = b_matrices; }
  BELAY_API void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  BELAY_API uint8_t GetSubBlockIdx() const { return sub_block_ >= 0 ? sub_block_ : AscendC::GetSubBlockIdx(); }
  template <class T>
  BELAY_API void SetWorkspace(const Global<T>& workspace) {
    job_.workspace = workspace.GetPhyAddr();
  }
  template <class T>
  BELAY_API void SetWorkspace(const T* workspace, int /*count*/) {
    job_.workspace = workspace;
  }
  // Only chips whose cube shares UB with the vector unit use this.
  BELAY_API void SetLocalWorkspace(const OnChip<uint8_t>& /*scratch*/) {}

  template <bool kWaits = true>
  BELAY_API bool Iterate(bool accumulate = false) {
    return MatmulIterate({"Iterate"}, job_, accumulate, kWaits, nullptr);
  }
  template <bool kWaits = true, typename T>
  BELAY_API bool Iterate(bool accumulate, const OnChip<T>& sums) {
    return MatmulIterate({"Iterate"}, job_, accumulate, kWaits, &sums.local());
  }

  template <bool kWaits = true>
  BELAY_API void GetTensorC(const Global<DstT>& c, uint8_t atomic = 0, bool sequential = false) {
    const MatmulOutput output = {c.end(), atomic, sequential, kWaits};
    MatmulTake({"GetTensorC"}, job_, &output, 1);
  }
  template <bool kWaits = true, bool kPads = false>
  BELAY_API void GetTensorC(const OnChip<DstT>& c, uint8_t atomic = 0, bool sequential = false, uint32_t height = 0,
                            uint32_t width = 0, uint32_t src_gap = 0, uint32_t dst_gap = 0) {
    if (kPads || (height | width | src_gap | dst_gap) != 0) Lack({"GetTensorC"}, "with doPad and its sizes");
    const MatmulOutput output = {c.end(), atomic, sequential, kWaits};
    MatmulTake({"GetTensorC"}, job_, &output, 1);
  }
  template <bool kWaits = true>
  BELAY_API void GetTensorC(const Global<DstT>& c, const OnChip<DstT>& copy, uint8_t atomic = 0,
                            bool sequential = false) {
    const MatmulOutput outputs[] = {{c.end(), atomic, sequential, kWaits}, {copy.end(), 0, sequential, kWaits}};
    MatmulTake({"GetTensorC"}, job_, outputs, 2);
  }
  template <bool kWaits = true>
  BELAY_API Global<DstT> GetTensorC(uint8_t atomic = 0, bool /*sequential*/ = false) {
    if (atomic != 0) Lack({"GetTensorC"}, "to the workspace with enAtomic");
    return At(MatmulTakeInWorkspace({"GetTensorC"}, job_));
  }
  BELAY_API void AsyncGetTensorC(const OnChip<DstT>& c) { GetTensorC<false>(c); }
  BELAY_API void WaitGetTensorC() { MatmulWait({"WaitGetTensorC"}, job_); }

  template <bool kWaits = true>
  BELAY_API void IterateAll(const Global<DstT>& c, uint8_t atomic = 0, bool sequential = false,
                            bool /*will_wait*/ = false, bool pretends = false) {
    MatmulIterateAll({"IterateAll"}, job_, {c.end(), atomic, sequential, kWaits}, !pretends);
  }
  template <bool kWaits = true>
  BELAY_API void IterateAll(const OnChip<DstT>& c, uint8_t atomic = 0) {
    MatmulIterateAll({"IterateAll"}, job_, {c.end(), atomic, false, kWaits}, true);
  }
  BELAY_API void WaitIterateAll() { MatmulWait({"WaitIterateAll"}, job_); }

  // A cube core's own form has the batch sizes from SetBatchNum, and other arguments in these places.
  template <bool kWaits = true, bool kWillWait = false, template <typename> class Tensor>
  BELAY_API void IterateBatch(const Tensor<DstT>& c, uint32_t first, uint32_t second, bool sequential,
                              uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t c_stride = 0,
                              bool accumulate = false, uint8_t atomic = 0) {
    if (c_stride != 0) Refuse({"IterateBatch"}, "has a matrixStrideC, which is reserved");
    const auto matrices = [&](int32_t set, int32_t in_tiling) -> uint32_t {
      return set > 0 ? set : A::layout == LayoutMode::NORMAL ? in_tiling : job_.tiling.BatchNum;
    };
    const MatmulBatch batch = {1,
                               kOnCube ? matrices(batch_a_, job_.tiling.ALayoutInfoB) : first,
                               kOnCube ? matrices(batch_b_, job_.tiling.BLayoutInfoB) : second,
                               a_stride,
                               b_stride,
                               kOnCube ? first != 0 : accumulate};
    MatmulIterateBatch({"IterateBatch"}, job_,
                       {c.end(), kOnCube ? static_cast<uint8_t>(second) : atomic, sequential, kWaits}, batch);
  }
  template <bool kWaits = true, bool kWillWait = false>
  BELAY_API void IterateNBatch(uint32_t loops, uint32_t a_matrices, uint32_t b_matrices, bool sequential,
                               uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t c_stride = 0) {
    static_assert(kConfig.isNBatch, "IterateNBatch needs isNBatch in the MatmulConfig");
    if (c_stride != 0) Refuse({"IterateNBatch"}, "has a matrixStrideC, which is reserved");
    MatmulIterateBatch({"IterateNBatch"}, job_, {{nullptr, nullptr, kTagOf<DstT>}, 0, sequential, kWaits},
                       {loops, a_matrices, b_matrices, a_stride, b_stride, false});
  }
  BELAY_API void WaitIterateBatch() { MatmulWait({"WaitIterateBatch"}, job_); }
  template <bool kWaits = true>
  BELAY_API Global<DstT> GetBatchTensorC(uint32_t a, uint32_t b, bool /*reserved*/ = false) {
    return At(MatmulTakeBatch({"GetBatchTensorC"}, job_, a > b ? a : b, nullptr));
  }
  template <bool kWaits = true>
  BELAY_API void GetBatchTensorC(const OnChip<DstT>& c, uint32_t a, uint32_t b, bool /*reserved*/ = false) {
    MatmulTakeBatch({"GetBatchTensorC"}, job_, a > b ? a : b, &c.local());
  }
  template <bool kWaits = true, typename... Args>
  BELAY_API auto GetBatchC(const Args&... args) {
    return GetBatchTensorC<kWaits>(args...);
  }

 private:
  static constexpr MatmulTraits kTraits = {Describe<A>(AdaptCopyIn<Callbacks::CopyA1Ptr>()),
                                           Describe<B>(AdaptCopyIn<Callbacks::CopyB1Ptr>()),
                                           Describe<Bias>(),
                                           Describe<C>(),
                                           kRole,
                                           Policy::kTriangle,
                                           AdaptCopyOut<Callbacks::DataCopyOutPtr>(),
                                           C::format == CubeFormat::ND_ALIGN,
                                           C::pos == AscendC::TPosition::CO1,
                                           kConfig.isEnableChannelSplit,
                                           A::ibShare&& B::ibShare,
                                           kIsSparse<B>,
                                           kConfig.isPartialOutput,
                                           kConfig.isBiasBatch,
                                           kConfig.enableRelu,
                                           kConfig.intrinsicsCheck,
                                           kConfig.doMultiDataLoad || kConfig.doSpecialMDL,
                                           kConfig.enUnitFlag,
                                           !std::is_convertible_v<decltype(kSettings), MatmulConfig>};

  BELAY_API static MatmulInput Input(const belay::End& from, bool transposed) {
    if (from.local != nullptr) return {Form::kLocal, transposed, 0, *from.local};
    return {Form::kGlobal, transposed, reinterpret_cast<uint64_t>(from.global)};
  }
  BELAY_API void Set(MatmulInput& input, const belay::End& from, bool transposed = false) {
    input = Input(from, transposed);
    job_.next_step = 0;
  }
  BELAY_API static Global<DstT> At(const void* address) {
    Global<DstT> tensor;
    tensor.SetGlobalBuffer(static_cast<DstT*>(const_cast<void*>(address)));
    return tensor;
  }

  MatmulJob job_ = {&kTraits};
  int32_t batch_a_ = 0, batch_b_ = 0;
  int32_t sub_block_ = -1;
};

// The arguments are objects, each followed by its tiling; a lone object may come without one.
BELAY_API void InitMatmuls() {}
template <class Object, typename... Rest>
BELAY_API void InitMatmuls(Object& object, const void* tiling = nullptr, Rest&&... rest) {
  object.InitAs({"REGIST_MATMUL_OBJ"}, static_cast<const TCubeTiling*>(tiling));
  InitMatmuls(rest...);
}

template <class Object, typename... Rest>
BELAY_API bool RegisterMatmuls(AscendC::TPipe* /*pipe*/, const void* /*workspace*/, Object& first, Rest&&... rest) {
  static_assert(sizeof...(rest) < 8, "a kernel has at most four Matmul objects");
  if (!MatmulRegister({"REGIST_MATMUL_OBJ"}, Object::kRole)) return false;
  InitMatmuls(first, rest...);
  return true;
}

}  // namespace belay::asc

namespace AscendC {

#define BELAY_MATMUL_CLASS(name, on_cube)                                                   \
  template <class A, class B, class C, class Bias = C, const auto& MM_CFG = CFG_NORM,       \
            class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)> \
  class name : public belay::asc::MatmulObject<on_cube, A, B, C, Bias, MM_CFG, Callbacks,   \
                                               MATMUL_POLICY<MM_CFG, void, A, B, C, Bias>> {};
BELAY_MATMUL_CLASS(MatmulImpl, true)
BELAY_MATMUL_CLASS(MatmulClient, false)
#undef BELAY_MATMUL_CLASS

}  // namespace AscendC

// A cube core that only serves its vector cores returns from the enclosing function.
#define REGIST_MATMUL_OBJ(...) \
  if (!::belay::asc::RegisterMatmuls(__VA_ARGS__)) return
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
