#include "belay/op/context_builder.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <span>

namespace context_ascendc {

using Builder = ContextBuilder;

bool OpTilingRegistry::LoadTilingLibrary(const char* path) const {
  // Without a slash, dlopen would search for it.
  const std::string file = path == nullptr ? "./" : std::strchr(path, '/') != nullptr ? path : std::string("./") + path;
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) return true;
  fmt::print(stderr, "belay: LoadTilingLibrary: {}\n", dlerror());
  return false;
}

TilingFunc OpTilingRegistry::GetTilingFunc(const char* type) const {
  const belay::op::Functions* functions = type != nullptr ? gert::OpImplSpaceRegistryV2().GetOpImpl(type) : nullptr;
  return functions != nullptr ? functions->tiling : nullptr;
}

Builder& Builder::Refuse(const std::string& reason) {
  fmt::print(stderr, "belay: ContextBuilder::{}\n", reason);
  refused_ = true;
  return *this;
}

std::vector<ge::AscendString> Builder::Texts(const std::vector<std::string>& strings) {
  std::vector<ge::AscendString> texts(strings.size());
  std::ranges::transform(strings, texts.begin(), &std::string::c_str);
  return texts;
}

Builder& Builder::Inputs(std::vector<void*> inputs) {
  inputs.resize(2);
  node_.compiled_json = static_cast<const char*>(inputs[0]);
  return PlatformInfo(inputs[1]);
}

Builder& Builder::Outputs(std::vector<void*> outputs) { return CompileInfo(outputs.empty() ? nullptr : outputs[0]); }

Builder& Builder::SetOpNameType(const std::string& name, const std::string& type) {
  return node_.name = name, node_.type = type, *this;
}

Builder& Builder::NodeIoNum(size_t inputs, size_t outputs) {
  input_instances_.resize(inputs, 1);
  return output_count_ = outputs, *this;
}

Builder& Builder::IrInstanceNum(std::vector<uint32_t> instances) {
  return input_instances_ = std::move(instances), *this;
}

Builder& Builder::AddPlatformInfo(const char* soc) {
  fe::PlatFormInfos* platform = belay::FindPlatform(soc);
  return platform != nullptr ? PlatformInfo(platform)
                             : Refuse(fmt::format("AddPlatformInfo does not know the SoC '{}'", soc));
}

Builder& Builder::AddInput(int32_t index, const gert::Tensor& tensor, std::vector<char> bytes) {
  const auto kept = std::make_shared<std::vector<char>>(std::move(bytes));
  values_.push_back(kept);
  inputs_.insert_or_assign(
      index, gert::Tensor(tensor.GetShape(), tensor.GetFormat(), gert::kOnHost, tensor.GetDataType(), kept->data()));
  return *this;
}

Builder& Builder::AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                             const gert::StorageShape& shape, void* values) {
  const gert::Tensor tensor(shape, {origin, storage, {}}, gert::kOnHost, type, nullptr);
  if (values == nullptr) return AddInput(index, tensor, {});
  if (static_cast<int64_t>(tensor.GetSize()) < 0) return Refuse("AddInputTd has values for a tensor of no known size");
  std::vector<char> bytes(tensor.GetSize());
  if (type != ge::DT_FLOAT16 && type != ge::DT_BF16) {
    std::copy_n(static_cast<const char*>(values), bytes.size(), bytes.begin());
  } else {
    std::ranges::transform(
        std::span(static_cast<const float*>(values), bytes.size() / 2), reinterpret_cast<uint16_t*>(bytes.data()),
        [&](float value) { return type == ge::DT_BF16 ? belay::Bfloat16(value).bits() : belay::Half(value).bits(); });
  }
  return AddInput(index, tensor, std::move(bytes));
}

Builder& Builder::AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                             const gert::StorageShape& shape, const std::string& path) {
  const gert::Tensor tensor(shape, {origin, storage, {}}, gert::kOnHost, type, nullptr);
  std::error_code unreadable;
  if (std::filesystem::file_size(path, unreadable) < tensor.GetSize() || unreadable)
    return Refuse(fmt::format("AddInputTd cannot read {} bytes from {}", tensor.GetSize(), path));
  std::vector<char> bytes(tensor.GetSize());
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    return Refuse("AddInputTd cannot read " + path);
  return AddInput(index, tensor, std::move(bytes));
}

Builder& Builder::AddOutputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                              const gert::StorageShape& shape) {
  outputs_.insert_or_assign(index, gert::Tensor(shape, {origin, storage, {}}, gert::kOnHost, type, nullptr));
  return *this;
}

std::shared_ptr<KernelRunContextHolder> Builder::BuildKernelRunContext() const {
  return refused_ ? nullptr : std::make_shared<KernelRunContextHolder>(node_, values_);
}

std::shared_ptr<KernelRunContextHolder> Builder::BuildTilingContext() {
  const auto fill = [&](belay::op::Side& side, const std::vector<uint32_t>& instances, const Tensors& tensors,
                        const char* role) {
    side = {};
    for (const uint32_t count : instances) side.Declare(count);
    for (const auto& [index, tensor] : tensors) side.tensors.push_back(tensor);
    const auto count = std::accumulate(instances.begin(), instances.end(), int64_t{0});
    if (std::ssize(tensors) != count ||
        (count > 0 && (tensors.begin()->first != 0 || tensors.rbegin()->first != count - 1)))
      Refuse(fmt::format("BuildTilingContext needs {} {}s, numbered from 0", count, role));
  };
  fill(node_.inputs, input_instances_, inputs_, "input");
  fill(node_.outputs, std::vector<uint32_t>(output_count_, 1), outputs_, "output");
  return BuildKernelRunContext();
}

}  // namespace context_ascendc
