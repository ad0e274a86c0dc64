// The helpers that the vendor's operators share on the host, and what their log macros call.
#pragma once

#include <sstream>

#include "belay/op/context.h"
#include "belay/op/rounding.h"

namespace belay::op {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

// Errors are shown, and more if ASCEND_GLOBAL_LOG_LEVEL is below 3.
BELAY_ENTRY bool Logs(LogLevel level);
BELAY_ENTRY void Log(LogLevel level, const char* file, int line, const char* format, ...);

template <typename First, typename... Rest>
std::string JoinForLog(const First& first, const Rest&... rest) {
  std::ostringstream text;
  text << first;
  ((text << "; " << rest), ...);
  return text.str();
}

// Built from a uint16_t, it takes that as its bits.
template <typename Number>
struct HostFloat16 {
  HostFloat16(uint16_t bits = 0) : val(bits) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  HostFloat16(T value) : val(Number(value).bits()) {}

  operator float() const { return Number::FromBits(val); }
  float toFloat() const { return *this; }

  uint16_t val;
};

}  // namespace belay::op

namespace Ops::Base {

using fp16_t = belay::op::HostFloat16<belay::Half>;
using bfloat16 = belay::Bfloat16;

BELAY_ENTRY std::string ToString(ge::DataType type);
BELAY_ENTRY std::string ToString(ge::Format format);
BELAY_ENTRY std::string ToString(const gert::Shape& shape);

BELAY_ENTRY const gert::Shape& EnsureNotScalar(const gert::Shape& shape);
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
BELAY_ENTRY void SetUnknownShape(int64_t rank, gert::Shape& shape);
BELAY_ENTRY bool IsUnknownShape(const gert::Shape& shape);

BELAY_ENTRY bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
inline bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
  return BroadcastShape({left, right}, result);
}
BELAY_ENTRY ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}
BELAY_ENTRY ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
// The axes are input 1, and attribute 0 says whether they stay.
BELAY_ENTRY ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Ops::Base

namespace belay::op {

BELAY_ENTRY ge::graphStatus Reduce(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keeps,
                                   gert::Shape& result);
// Nothing unless the tensor has data of an integer type.
BELAY_ENTRY bool ReadIntegers(const gert::Tensor* tensor, gert::Shape& values);

}  // namespace belay::op

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
  return belay::op::Reduce(*shape, {axes, axes + count}, true, *result);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
  return belay::op::Reduce(*shape, {axes, axes + count}, false, *result);
}

template <typename T>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
  return belay::op::ReadIntegers(tensor, shape);
}
template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
  return belay::op::ReadIntegers(context->GetInputTensor(input), shape);
}
template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value) {
  gert::Shape values;
  if (!GetConstIntToShape(context, input, values) || values.IsScalar()) return false;
  value = static_cast<T>(values[0]);
  return true;
}

template <typename Context>
uint32_t GetAivCoreNum(const Context* context) {
  return context->GetPlatformInfo()->vector_cores;
}
template <typename Context>
uint32_t GetAicCoreNum(const Context* context) {
  return context->GetPlatformInfo()->cube_cores;
}
template <typename Context>
uint32_t GetUbSize(const Context* context) {
  return context->GetPlatformInfo()->bytes[static_cast<int>(fe::LocalMemType::UB)];
}
template <typename Context>
bool IsRegbaseSocVersion(const Context* context) {
  return context->GetPlatformInfo()->arch == NpuArch::DAV_3510;
}

struct AiCoreParams {
  uint64_t ubSize = 0, numBlocks = 0, aicNum = 0, l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
  uint32_t aivNum, aicNum;
  uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
  int64_t coreNum;
  int32_t socVersion;
  uint32_t rsvd;
};

// One of several ways to tile an operator. GRAPH_PARAM_INVALID means that the next should be tried.
class BELAY_ENTRY TilingBaseClass {
 public:
  explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
  virtual ~TilingBaseClass() = default;

  ge::graphStatus DoTiling();
  virtual void Reset(gert::TilingContext* context) { context_ = context; }

 protected:
  // In the order of their calls.
  virtual ge::graphStatus GetShapeAttrsInfo() = 0;
  virtual ge::graphStatus GetPlatformInfo() = 0;
  virtual bool IsCapable() = 0;
  virtual ge::graphStatus DoOpTiling() = 0;
  virtual ge::graphStatus DoLibApiTiling() = 0;
  virtual ge::graphStatus GetWorkspaceSize() = 0;
  virtual ge::graphStatus PostTiling() = 0;
  virtual uint64_t GetTilingKey() const = 0;
  virtual void DumpTilingInfo() {}

  gert::TilingContext* context_;
  std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
  uint32_t blockDim_ = 0;
  uint64_t workspaceSize_ = 0;
  uint64_t tilingKey_ = 0;
  AiCoreParams aicoreParams_;
};

}  // namespace Ops::Base
