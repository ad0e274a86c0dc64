// What shape inference and tiling functions are given: views of one call of an operator.
#pragma once

#include "belay/op/tensor.h"
#include "belay/tiling/platform.h"

namespace gert {

// The tensors of one declared input or output: none if it is optional and absent, any number if it is dynamic.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

}  // namespace gert

namespace belay::op {

// An index counts the tensors that are present, unless it comes with an instance: then it counts declarations.
struct BELAY_ENTRY Side {
  gert::Tensor* At(size_t index);
  gert::Tensor* At(size_t declaration, size_t instance);
  const gert::AnchorInstanceInfo* Declaration(size_t index) const;
  void Declare(size_t instances);

  std::vector<gert::Tensor> tensors;
  std::vector<gert::AnchorInstanceInfo> declarations;
};

struct BELAY_ENTRY Node {
  std::string type;
  std::string name;
  Side inputs;
  Side outputs;
  gert::RuntimeAttrs attributes;
  fe::PlatFormInfos* platform = nullptr;
  void* compile_info = nullptr;
  const char* compiled_json = "{}";
  int32_t deterministic = 0;

  gert::TilingData* tiling = nullptr;
  gert::ContinuousVector* workspaces = nullptr;
  uint64_t key = 0;
  uint32_t blocks = 0;
  bool needs_atomic = false;
  uint32_t schedule_mode = 0;
  uint32_t local_memory = 0;
};

inline const gert::StorageShape* BothShapes(const gert::Tensor* tensor) {
  return tensor != nullptr ? &tensor->GetShape() : nullptr;
}
inline const gert::Shape* OriginShape(const gert::Tensor* tensor) {
  return tensor != nullptr ? &tensor->GetOriginShape() : nullptr;
}
inline ge::DataType TypeOrUndefined(const gert::Tensor* tensor) {
  return tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED;
}

}  // namespace belay::op

namespace gert {

// The four ways to name an input.
#define BELAY_INPUT_GETTERS(Result, What, view)                                                 \
  Result GetInput##What(size_t index) const { return view(node_.inputs.At(index)); }            \
  Result GetRequiredInput##What(size_t index) const { return view(node_.inputs.At(index, 0)); } \
  Result GetOptionalInput##What(size_t index) const { return view(node_.inputs.At(index, 0)); } \
  Result GetDynamicInput##What(size_t index, size_t instance) const { return view(node_.inputs.At(index, instance)); }

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(belay::op::Node& node) : node_(node) {}

  const char* GetNodeType() const { return node_.type.c_str(); }
  const char* GetNodeName() const { return node_.name.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &node_.attributes; }

  BELAY_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node_.outputs.At(index); }
  size_t GetComputeNodeInputNum() const { return node_.inputs.tensors.size(); }
  size_t GetComputeNodeOutputNum() const { return node_.outputs.tensors.size(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return node_.inputs.Declaration(index); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return node_.outputs.Declaration(index); }

  // The node's own view has the same facts under other names.
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
  size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
  size_t GetIrInputsNum() const { return node_.inputs.declarations.size(); }
  size_t GetIrOutputsNum() const { return node_.outputs.declarations.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return GetIrInputInstanceInfo(index); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return GetIrOutputInstanceInfo(index); }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return GetInputDesc(index); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return GetOutputDesc(index); }

 protected:
  belay::op::Node& node_;
};
using ComputeNodeInfo = ExtendedKernelContext;

struct InferShapeContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  BELAY_INPUT_GETTERS(const Shape*, Shape, belay::op::OriginShape)
  BELAY_INPUT_GETTERS(const Tensor*, Tensor, )
  BELAY_ENTRY Shape* GetOutputShape(size_t index);
};

struct InferDataTypeContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  BELAY_INPUT_GETTERS(ge::DataType, DataType, belay::op::TypeOrUndefined)
  ge::DataType GetOutputDataType(size_t index) const { return belay::op::TypeOrUndefined(node_.outputs.At(index)); }
  BELAY_ENTRY ge::graphStatus SetOutputDataType(size_t index, ge::DataType type);
};

template <typename T>
class Range {
 public:
  Range(T* least = nullptr, T* most = nullptr) : least_(least), most_(most) {}

  T* GetMin() const { return least_; }
  T* GetMax() const { return most_; }
  void SetMin(T* least) { least_ = least; }
  void SetMax(T* most) { most_ = most; }

 private:
  T* least_;
  T* most_;
};

// Only a graph's compiler, which does not know the shapes yet, infers ranges. Nothing here makes such a context.
struct InferShapeRangeContext : ExtendedKernelContext {
  InferShapeRangeContext() = delete;

  const Range<Shape>* GetInputShapeRange(size_t index) const { return inputs_ + index; }
  Range<Shape>* GetOutputShapeRange(size_t index) { return outputs_ + index; }

 private:
  Range<Shape>* inputs_;
  Range<Shape>* outputs_;
};

struct TilingParseContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  fe::PlatFormInfos* GetPlatformInfo() const { return node_.platform; }
  const char* GetCompiledJson() const { return node_.compiled_json; }
  template <typename T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(node_.compile_info);
  }
};

struct TilingContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  BELAY_INPUT_GETTERS(const StorageShape*, Shape, belay::op::BothShapes)
  BELAY_INPUT_GETTERS(const Tensor*, Tensor, )
  const StorageShape* GetOutputShape(size_t index) const { return belay::op::BothShapes(node_.outputs.At(index)); }

  fe::PlatFormInfos* GetPlatformInfo() const { return node_.platform; }
  int32_t GetDeterministic() const { return node_.deterministic; }
  template <typename T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(node_.compile_info);
  }

  TilingData* GetRawTilingData() const { return node_.tiling; }
  template <typename T>
  T* GetTilingData() const {
    if (node_.tiling->GetCapacity() < sizeof(T)) return nullptr;
    node_.tiling->SetDataSize(sizeof(T));
    return static_cast<T*>(node_.tiling->GetData());
  }
  size_t GetWorkspaceNum() const { return node_.workspaces->GetSize(); }
  size_t* GetWorkspaceSizes(size_t count) const {
    const bool fits = node_.workspaces->SetSize(count) == ge::GRAPH_SUCCESS;
    return fits ? static_cast<size_t*>(node_.workspaces->MutableData()) : nullptr;
  }

#define BELAY_RESULT(Name, field)                          \
  auto Get##Name() const { return node_.field; }           \
  ge::graphStatus Set##Name(decltype(node_.field) value) { \
    node_.field = value;                                   \
    return ge::GRAPH_SUCCESS;                              \
  }
  BELAY_RESULT(TilingKey, key)
  BELAY_RESULT(BlockDim, blocks)
  BELAY_RESULT(SimdNumBlocks, blocks)
  BELAY_RESULT(NeedAtomic, needs_atomic)
  // These two ask for cores that start together and for a split of the 950's cache. They change no value.
  BELAY_RESULT(ScheduleMode, schedule_mode)
  BELAY_RESULT(LocalMemorySize, local_memory)
#undef BELAY_RESULT
};

#undef BELAY_INPUT_GETTERS

template <typename Context>
class ContextHolder {
 public:
  explicit ContextHolder(std::shared_ptr<belay::op::Node> node) : node_(std::move(node)), context_(*node_) {}

  Context* GetContext() { return &context_; }

 private:
  std::shared_ptr<belay::op::Node> node_;
  Context context_;
};

// For tests that call a tiling function themselves.
class BELAY_ENTRY OpTilingContextBuilder {
 public:
  OpTilingContextBuilder();

  OpTilingContextBuilder& OpType(const ge::AscendString& type);
  OpTilingContextBuilder& OpName(const ge::AscendString& name);
  OpTilingContextBuilder& IONum(size_t inputs, size_t outputs);
  OpTilingContextBuilder& IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs);
  OpTilingContextBuilder& InputTensors(const std::vector<Tensor*>& tensors);
  OpTilingContextBuilder& OutputTensors(const std::vector<Tensor*>& tensors);
  template <typename T>
  OpTilingContextBuilder& AppendAttr(const T& value) {
    node_->attributes.Append(value);
    return *this;
  }
  OpTilingContextBuilder& CompileInfo(const void* info);
  OpTilingContextBuilder& PlatformInfo(const void* platform);
  OpTilingContextBuilder& Deterministic(int32_t deterministic);
  OpTilingContextBuilder& TilingData(const gert::TilingData* data);
  OpTilingContextBuilder& Workspace(const ContinuousVector* sizes);
  ContextHolder<TilingContext> Build() { return ContextHolder<TilingContext>(node_); }

 private:
  std::shared_ptr<belay::op::Node> node_;
};

}  // namespace gert
