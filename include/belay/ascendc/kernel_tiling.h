// The tiling structures of the high-level vector calls, and the enumerations that host and kernel share.
#pragma once

#include <cstdint>

// X(name, fields), where U is a uint32_t field and F one of another type.
// clang-format off
#define BELAY_VECTOR_TILINGS(X, U, F) \
  X(LogSoftMaxTiling, U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) \
    U(splitSize) U(reduceM) U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)) \
  X(SoftMaxTiling, U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) \
    U(reduceM) U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)) \
  X(BatchNormTiling, U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) \
    U(inputTailPos) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) F(float, firstDimValueBack) \
    U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)) \
  X(DeepNormTiling, U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) \
    U(numberOfTmpBuf) U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) \
    U(bshCurLength) U(bsCurLength) F(float, lastDimValueBack)) \
  X(GroupNormTiling, U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) \
    U(numberOfTmpBuf) U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) \
    U(bshCurLength) U(bsCurLength) F(float, factor) F(bool, smallShape)) \
  X(LayerNormGradBetaTiling, U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) \
    U(bsLength) U(oneCalSize) U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) \
    U(bshCurLength) U(bsCurLength) U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) \
    U(resForGammaTmpTensorPos) U(reserved)) \
  X(LayerNormGradTiling, U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) \
    U(nohCalSize) U(loopNum) U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) \
    U(pdVarTensorSize) U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) \
    U(x2TensorSize) U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) U(tmpTensor1Pos) \
    U(tmpTensor1Size) U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) U(lastDimValueBackMulTwo)) \
  X(LayerNormTiling, U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) \
    U(numberOfTmpBuf) U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) \
    U(bshCurLength) U(bsCurLength) F(float, lastDimValueBack)) \
  X(LayerNormSeparateTiling, U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) F(float, k2Rec) \
    F(float, k2RRec) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) \
    U(arCurLength) U(aCurLength) F(float, rValueBack)) \
  X(RmsNormTiling, U(bLength) U(sLength) U(hLength) U(originalHLength) F(float, reciprocalOfHLength) \
    U(mainBshLength) U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) \
    U(tailBsLength)) \
  X(UnPadTiling, U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) \
    U(widthTiling) U(widthFractal) U(widthFractalTail)) \
  X(PadTiling, U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) \
    U(heightFractal) U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) \
    U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) \
    U(widthFractalTailAlingned) U(brcbTiling) U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) \
    U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail) U(brcbFractalTailRepeatTimes) \
    U(brcbFractalTailRepeatTimesTail) U(reserved)) \
  X(TopkTiling, F(int32_t, tmpLocalSize) F(int32_t, allDataSize) F(int32_t, innerDataSize) U(sortRepeat) \
    F(int32_t, mrgSortRepeat) F(int32_t, kAlignFourBytes) F(int32_t, kAlignTwoBytes) F(int32_t, maskOffset) \
    F(int32_t, maskVreducev2FourBytes) F(int32_t, maskVreducev2TwoBytes) F(int32_t, mrgSortSrc1offset) \
    F(int32_t, mrgSortSrc2offset) F(int32_t, mrgSortSrc3offset) F(int32_t, mrgSortTwoQueueSrc1Offset) \
    F(int32_t, mrgFourQueueTailPara1) F(int32_t, mrgFourQueueTailPara2) F(int32_t, srcIndexOffset) \
    U(copyUbToUbBlockCount) F(int32_t, topkMrgSrc1MaskSizeOffset) F(int32_t, topkNSmallSrcIndexOffset) \
    U(vreduceValMask0) U(vreduceValMask1) U(vreduceIdxMask0) U(vreduceIdxMask1) F(uint16_t, vreducehalfValMask0) \
    F(uint16_t, vreducehalfValMask1) F(uint16_t, vreducehalfValMask2) F(uint16_t, vreducehalfValMask3) \
    F(uint16_t, vreducehalfValMask4) F(uint16_t, vreducehalfValMask5) F(uint16_t, vreducehalfValMask6) \
    F(uint16_t, vreducehalfValMask7)) \
  X(ConfusionTransposeTiling, U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) \
    U(param8) U(param9) U(param10) U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17))
// clang-format on

#define BELAY_FIELD(type, name) type name = 0;
#define BELAY_WORD(name) uint32_t name = 0;
#define BELAY_STRUCT(name, ...) \
  namespace AscendC::tiling {   \
  struct alignas(8) name {      \
    __VA_ARGS__                 \
  };                            \
  }                             \
  using AscendC::tiling::name;
BELAY_VECTOR_TILINGS(BELAY_STRUCT, BELAY_WORD, BELAY_FIELD)
#undef BELAY_STRUCT
#undef BELAY_WORD
#undef BELAY_FIELD

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
struct TransDataConfig {
  DataFormat srcFormat;
  DataFormat dstFormat;
};

enum class ReducePattern : uint32_t { AR, RA, R };  // R is one row
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

}  // namespace AscendC

namespace belay::asc {

// Marks a ConfusionTransposeTiling whose first four parameters are the shape.
inline constexpr uint32_t kOwnTransposeTiling = 0x62656c61;

// belay takes all rows in one step.
template <typename Tiling>
constexpr Tiling WholeRows(uint32_t rows, uint32_t columns, uint32_t statistic_size) {
  const uint32_t block = 32 / statistic_size;
  return {rows,           columns, rows * columns, rows,         block, rows * block, rows, columns,
          rows * columns, rows,    block,          rows * block, 1};
}

}  // namespace belay::asc
