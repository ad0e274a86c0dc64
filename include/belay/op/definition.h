// An operator's definition, and the registration of its host functions.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "belay/op/context.h"
#include "belay/tiling/tiling_data.h"

namespace belay::op {

// The fields have the names that the vendor's tests use.
struct Functions {
  ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_datatype)(gert::InferDataTypeContext*) = nullptr;
  ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
  ge::graphStatus (*tiling_parse)(gert::TilingParseContext*) = nullptr;
  void* (*compile_info_creator)() = nullptr;
  uint64_t inputs_dependency = 0;  // a bit for each input whose values the host reads
};

// Adds the operator's type if it is new.
BELAY_ENTRY Functions& FunctionsOf(const char* type);

}  // namespace belay::op

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <typename T>
  ScalarVar(ScalarType scalar_type, T number) : type(scalar_type), value(number) {}

  ScalarType type;
  long double value;  // holds any 64-bit integer
};

// Sets a field of the definition, for chains of calls.
#define BELAY_SETTER(Name, parameters, ...) \
  auto& Name parameters {                   \
    __VA_ARGS__;                            \
    return *this;                           \
  }
// For what only a graph's compiler or a document reads.
#define BELAY_UNUSED(Name)                     \
  template <typename... Args>                  \
  auto& Name(const Args&... /*for a graph*/) { \
    return *this;                              \
  }

struct BELAY_ENTRY OpParamDef {
  enum class Passing { kTensor, kScalar, kScalarList, kArray };
  enum class Strides { kRefused, kCopied, kIgnored };
  using Types = std::vector<ge::DataType>;
  using Formats = std::vector<ge::Format>;

  explicit OpParamDef(const char* own_name = "") : name(own_name) {}

  BELAY_SETTER(ParamType, (Option value), presence = value)
  BELAY_SETTER(DataType, (const Types& values), types = values, any_type = false)
  BELAY_SETTER(DataTypeList, (const Types& values), types = values, any_type = true)
  BELAY_SETTER(Format, (const Formats& values), formats = values, any_format = false)
  BELAY_SETTER(FormatList, (const Formats& values), formats = values, any_format = true)
  BELAY_SETTER(Follow, (const char* input, FollowType what = FollowType::ALL), followed = input, follows = what)
  BELAY_SETTER(ValueDepend, (Option need, DependScope = {}), passing = need == IGNORE ? passing : Passing::kArray)
  BELAY_SETTER(Scalar, (), passing = Passing::kScalar)
  BELAY_SETTER(ScalarList, (), passing = Passing::kScalarList)
  BELAY_SETTER(To, (ge::DataType type), scalar_type = type)
  BELAY_SETTER(To, (const char* input), scalar_like = input)
  BELAY_SETTER(AutoContiguous, (), strides = Strides::kCopied)
  BELAY_SETTER(IgnoreContiguous, (), strides = Strides::kIgnored)
  BELAY_SETTER(OutputShapeDependOnCompute, (), computes_shape = true)
  BELAY_SETTER(Version, (uint32_t value), version = value)
  OpParamDef& InitValue(uint64_t value);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& InitValue(const std::vector<ScalarVar>& values);
  BELAY_SETTER(UnknownShapeFormat, (const Formats& /*for a graph*/), )
  BELAY_SETTER(DataTypeForBinQuery, (const Types& /*for sharing binaries*/), )
  BELAY_SETTER(FormatForBinQuery, (const Formats& /*for sharing binaries*/), )
  BELAY_UNUSED(Comment)

  std::string name;
  Option presence = REQUIRED;
  // One for each combination, unless any of them goes with any combination.
  Types types;
  Formats formats;
  bool any_type = false;
  bool any_format = false;
  std::string followed;
  FollowType follows = FollowType::ALL;
  Passing passing = Passing::kTensor;
  ge::DataType scalar_type = ge::DT_UNDEFINED;
  std::string scalar_like;
  Strides strides = Strides::kRefused;
  bool computes_shape = false;
  uint32_t version = 0;
  std::vector<ScalarVar> initial;  // one, or one for each type
};

struct BELAY_ENTRY OpAttrDef {
  enum class Kind { kBool, kInt, kFloat, kString, kListBool, kListInt, kListFloat, kListListInt };

  explicit OpAttrDef(const char* own_name = "") : name(own_name) {}

  BELAY_SETTER(AttrType, (Option value), presence = value)
  BELAY_SETTER(Version, (uint32_t value), version = value)
  BELAY_UNUSED(Comment)
  ge::AscendString GetName() const { return name.c_str(); }
  bool IsRequired() const { return presence == REQUIRED; }
  OpAttrDef& Bool(bool value = false);
  OpAttrDef& Int(int64_t value = 0);
  OpAttrDef& Float(float value = 0);
  OpAttrDef& String(const char* value = "");
  OpAttrDef& ListBool(const std::vector<bool>& values = {});
  OpAttrDef& ListInt(const std::vector<int64_t>& values = {});
  OpAttrDef& ListFloat(const std::vector<float>& values = {});
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& values = {});

  std::string name;
  Option presence = REQUIRED;
  Kind kind = Kind::kInt;
  std::string fallback = "0";  // as --attr would spell it
  uint32_t version = 0;
};

// What differs on one family of chips.
struct BELAY_ENTRY OpAICoreConfig {
  explicit OpAICoreConfig(const char* soc = "");
  OpAICoreConfig(const OpAICoreConfig& other);
  OpAICoreConfig& operator=(const OpAICoreConfig& other);
  ~OpAICoreConfig();

  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  BELAY_UNUSED(DynamicCompileStaticFlag)
  BELAY_UNUSED(DynamicFormatFlag)
  BELAY_UNUSED(DynamicRankSupportFlag)
  BELAY_UNUSED(DynamicShapeSupportFlag)
  BELAY_UNUSED(NeedCheckSupportFlag)
  BELAY_UNUSED(PrecisionReduceFlag)

  std::list<OpParamDef> inputs;
  std::list<OpParamDef> outputs;
  std::map<std::string, std::string> extras;
};

struct BELAY_ENTRY OpAICoreDef {
  BELAY_SETTER(SetTiling, (decltype(belay::op::Functions::tiling) function), functions->tiling = function)
  BELAY_SETTER(LaunchWithZeroEleOutputTensors, (bool value), launches_when_empty = value)
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = OpAICoreConfig());
  BELAY_UNUSED(SetCheckSupport)
  BELAY_UNUSED(SetOpSelectFormat)
  BELAY_UNUSED(SetOpSupportInfo)
  BELAY_UNUSED(SetOpSpecInfo)
  BELAY_UNUSED(SetParamGeneralize)

  belay::op::Functions* functions;
  std::map<std::string, OpAICoreConfig> configs;
  bool launches_when_empty = false;
};

class BELAY_ENTRY OpDef {
 public:
  explicit OpDef(const char* type);
  OpDef(const OpDef&) = delete;
  virtual ~OpDef();

  OpParamDef& Input(const char* name) { return belay_common.Input(name); }
  OpParamDef& Output(const char* name) { return belay_common.Output(name); }
  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return belay_core; }
  BELAY_SETTER(SetInferShape, (decltype(belay::op::Functions::infer_shape) function),
               belay_core.functions->infer_shape = function)
  BELAY_SETTER(SetInferDataType, (decltype(belay::op::Functions::infer_datatype) function),
               belay_core.functions->infer_datatype = function)
  BELAY_SETTER(FormatMatchMode, (FormatCheckOption mode), belay_strict_formats = mode == FormatCheckOption::STRICT)
  BELAY_UNUSED(SetInferShapeRange)
  BELAY_UNUSED(EnableFallBack)
  BELAY_UNUSED(Comment)

  // A derived class sees these names.
  OpAICoreConfig belay_common;
  std::list<OpAttrDef> belay_attributes;
  OpAICoreDef belay_core;
  bool belay_strict_formats = false;
};

}  // namespace ops

namespace belay::op {

BELAY_ENTRY bool Define(const char* type, ops::OpDef* (*make)(const char* type));
BELAY_ENTRY bool DefineConfig(const char* type, const char* soc, ops::OpAICoreConfig (*make)());

}  // namespace belay::op

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class BELAY_ENTRY OpImplRegisterV2 {
 public:
  using Functions = belay::op::Functions;
  using InferShapeKernelFunc = decltype(Functions::infer_shape);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = decltype(Functions::infer_datatype);
  using TilingKernelFunc = decltype(Functions::tiling);

  explicit OpImplRegisterV2(const char* type) : functions_(&belay::op::FunctionsOf(type)) {}

  BELAY_SETTER(InferShape, (decltype(Functions::infer_shape) function), functions_->infer_shape = function)
  BELAY_SETTER(InferDataType, (decltype(Functions::infer_datatype) function), functions_->infer_datatype = function)
  BELAY_SETTER(Tiling, (decltype(Functions::tiling) function, size_t /*most bytes*/ = 0), functions_->tiling = function)
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(decltype(Functions::tiling_parse) function) {
    functions_->tiling_parse = function;
    functions_->compile_info_creator = []() -> void* { return new CompileInfo(); };
    return *this;
  }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> /*where it may run*/ = {}) {
    return InputsDataDependency(inputs);
  }
  BELAY_SETTER(OutputShapeDependOnCompute, (std::initializer_list<int32_t> /*as in the definition*/), )
  BELAY_UNUSED(InferShapeRange)

 private:
  Functions* functions_;
};

// Every operator that is linked in is in the one registry.
struct BELAY_ENTRY OpImplSpaceRegistryV2 {
  // Null if the type is unknown.
  const belay::op::Functions* GetOpImpl(const char* type) const;
};

struct DefaultOpImplSpaceRegistryV2 {
  static DefaultOpImplSpaceRegistryV2 GetInstance() { return {}; }
  std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const { return std::make_shared<OpImplSpaceRegistryV2>(); }
};

}  // namespace gert

#undef BELAY_SETTER
#undef BELAY_UNUSED

#define OP_ADD(type, ...)                                          \
  [[maybe_unused]] static const bool BELAY_UNIQUE(belay_defined) = \
      ::belay::op::Define(#type, [](const char* name) -> ::ops::OpDef* { return new type(name); })
#define REGISTER_OP_AICORE_CONFIG(type, soc, make) \
  [[maybe_unused]] static const bool BELAY_UNIQUE(belay_defined) = ::belay::op::DefineConfig(#type, #soc, make)
#define IMPL_OP(type)                                                                     \
  [[maybe_unused]] static const ::gert::OpImplRegisterV2 BELAY_UNIQUE(belay_registered) = \
      ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
// Tiling that may run on the device's own CPU gives the same result on the host.
#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)
