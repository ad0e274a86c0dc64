// For programs that load a library of tiling functions, and call one with a context of their own making.
#pragma once

#include "belay/op/host.h"

namespace gert {

// A parse function's is the only context that is built from bare pointers.
using KernelContext = TilingParseContext;

}  // namespace gert

namespace context_ascendc {

using TilingFunc = decltype(belay::op::Functions::tiling);

struct BELAY_ENTRY OpTilingRegistry {
  bool LoadTilingLibrary(const char* path) const;
  // Null if the type has none.
  TilingFunc GetTilingFunc(const char* type) const;
};

class KernelRunContextHolder {
 public:
  KernelRunContextHolder(belay::op::Node node, std::vector<std::shared_ptr<void>> values)
      : node_(std::move(node)), values_(std::move(values)) {}
  KernelRunContextHolder(const KernelRunContextHolder&) = delete;

  // Every context is a view of the node, and has nothing of its own.
  template <typename Context>
  Context* GetContext() const {
    return reinterpret_cast<Context*>(&view_);
  }
  gert::ComputeNodeInfo* MutableComputeNodeInfo() { return &view_; }

 private:
  belay::op::Node node_;
  std::vector<std::shared_ptr<void>> values_;
  mutable gert::ExtendedKernelContext view_{node_};
};

// After a wrong step, which it logs, it builds a null pointer.
class BELAY_ENTRY ContextBuilder {
 public:
  // A parse function's: the JSON text and the platform, and then the information that it fills in.
  ContextBuilder& Inputs(std::vector<void*> inputs);
  ContextBuilder& Outputs(std::vector<void*> outputs);
  std::shared_ptr<KernelRunContextHolder> BuildKernelRunContext() const;

  ContextBuilder& SetOpNameType(const std::string& name, const std::string& type);
  ContextBuilder& NodeIoNum(size_t inputs, size_t outputs);
  ContextBuilder& IrInstanceNum(std::vector<uint32_t> instances);
  // Values for half and bfloat16 come as floats.
  ContextBuilder& AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                             const gert::StorageShape& shape, void* values = nullptr);
  ContextBuilder& AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                             const gert::StorageShape& shape, const std::string& path);
  ContextBuilder& AddOutputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                              const gert::StorageShape& shape);

  template <typename T>
  ContextBuilder& AddAttr(const std::string& name, const T& value) {
    if (!attribute_names_.insert(name).second) return Refuse("AddAttr has a second attribute named " + name);
    if constexpr (std::is_convertible_v<T, std::string>) {
      node_.attributes.Append(ge::AscendString(std::string(value).c_str()));
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      node_.attributes.Append(Texts(value));
    } else {
      node_.attributes.Append(std::conditional_t < std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
                              T > (value));
    }
    return *this;
  }
  template <typename T>
  ContextBuilder& AddAttr(const std::string& name, std::initializer_list<T> values) {
    using Number = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, T>;
    using Element = std::conditional_t<std::is_convertible_v<T, std::string>, std::string, Number>;
    return AddAttr(name, std::vector<Element>(values.begin(), values.end()));
  }
  ContextBuilder& AddAttr(const std::string& name, std::initializer_list<std::initializer_list<int64_t>> rows) {
    return AddAttr(name, std::vector<std::vector<int64_t>>(rows.begin(), rows.end()));
  }

  ContextBuilder& CompileInfo(void* info) { return node_.compile_info = info, *this; }
  ContextBuilder& PlatformInfo(void* platform) {
    return node_.platform = static_cast<fe::PlatFormInfos*>(platform), *this;
  }
  // Without a name, the chip that the process models.
  ContextBuilder& AddPlatformInfo(const char* soc);
  ContextBuilder& TilingData(void* data) { return node_.tiling = static_cast<gert::TilingData*>(data), *this; }
  ContextBuilder& Workspace(gert::ContinuousVector* sizes) { return node_.workspaces = sizes, *this; }
  std::shared_ptr<KernelRunContextHolder> BuildTilingContext();

 private:
  using Tensors = std::map<int32_t, gert::Tensor>;

  static std::vector<ge::AscendString> Texts(const std::vector<std::string>& strings);
  ContextBuilder& Refuse(const std::string& reason);
  ContextBuilder& AddInput(int32_t index, const gert::Tensor& tensor, std::vector<char> bytes);

  belay::op::Node node_;
  std::vector<uint32_t> input_instances_;
  size_t output_count_ = 0;
  Tensors inputs_, outputs_;
  std::vector<std::shared_ptr<void>> values_;
  std::set<std::string> attribute_names_;
  bool refused_ = false;
};

}  // namespace context_ascendc
