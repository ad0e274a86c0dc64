// The parts of the host's interface that are too long for its headers: contexts, logs, keys and shared inference.
#include <cstdarg>

#include "belay/op/keys.h"
#include "belay/op/utilities.h"
#include "op/types.h"
#include "runtime/process.h"

namespace belay::op {

gert::Tensor* Side::At(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }

gert::Tensor* Side::At(size_t declaration, size_t instance) {
  const gert::AnchorInstanceInfo* found = Declaration(declaration);
  return found != nullptr && instance < found->GetInstanceNum() ? At(found->GetInstanceStart() + instance) : nullptr;
}

const gert::AnchorInstanceInfo* Side::Declaration(size_t index) const {
  return index < declarations.size() ? &declarations[index] : nullptr;
}

void Side::Declare(size_t instances) {
  const size_t start =
      declarations.empty() ? 0 : declarations.back().GetInstanceStart() + declarations.back().GetInstanceNum();
  declarations.emplace_back(start, instances);
}

bool Logs(LogLevel level) {
  static const char* const chosen = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
  return level == LogLevel::kError ||
         (chosen != nullptr && *chosen != '\0' && *chosen - '0' <= static_cast<int>(level));
}

void Log(LogLevel level, const char* file, int line, const char* format, ...) {
  constexpr std::array kLevels = {"debug", "info", "warning", "error"};
  std::array<char, 1024> text = {};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  fmt::print(stderr, "{}:{}: log ({}): {}\n", file, line, kLevels[static_cast<int>(level)], text.data());
}

uint64_t EncodeKey(const KeyField* fields, size_t count, Numbers values) {
  const auto refuse = [](const std::string& reason) {
    runtime::FailOnHost({{report::Kind::kOperand, report::Severity::kFatal, report::HostSite("GET_TPL_TILING_KEY")},
                         "GET_TPL_TILING_KEY " + reason});
  };
  uint64_t key = 0;
  int shift = 0;
  for (size_t i = 0; i < std::min(count, values.size()); shift += fields[i++].bits) {
    const KeyField& field = fields[i];
    const uint64_t value = values.begin()[i];
    const uint64_t code = field.indexed ? field.values.IndexOf(value) : value;
    if (code == kNoKey) refuse(fmt::format("has {} for {}, whose declaration does not list it", value, field.name));
    if (shift + field.bits > 64) refuse("has fields of more than 64 bits in all");
    if (field.bits < 64 && code >> field.bits != 0)
      refuse(fmt::format("has {} for {}, whose {} bits cannot hold it", value, field.name, field.bits));
    key |= code << shift;
  }
  return key;
}

ge::graphStatus Reduce(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keeps, gert::Shape& result) {
  const auto rank = static_cast<int64_t>(std::max<size_t>(shape.GetDimNum(), 1));
  std::vector<bool> reduced(rank);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) return ge::GRAPH_FAILED;
    reduced[(axis + rank) % rank] = true;
  }
  gert::Shape rest;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (keeps || !reduced[axis]) rest.AppendDim(reduced[axis] ? 1 : shape[axis]);
  }
  result = rest;
  return ge::GRAPH_SUCCESS;
}

bool ReadIntegers(const gert::Tensor* tensor, gert::Shape& values) {
  const auto read = [&](const auto* data) {
    if (tensor->GetShapeSize() > (data != nullptr ? int64_t{gert::Shape::kMaxDimNum} : 0)) return false;
    values.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) values.AppendDim(static_cast<int64_t>(data[i]));
    return true;
  };
  switch (TypeOrUndefined(tensor)) {
    case ge::DT_INT32:
      return read(tensor->GetData<int32_t>());
    case ge::DT_UINT32:
      return read(tensor->GetData<uint32_t>());
    case ge::DT_INT64:
    case ge::DT_UINT64:
      return read(tensor->GetData<int64_t>());
    default:
      return false;
  }
}

}  // namespace belay::op

namespace gert {

Shape* InferShapeContext::GetOutputShape(size_t index) {
  Tensor* tensor = node_.outputs.At(index);
  return tensor != nullptr ? &tensor->GetShape().MutableOriginShape() : nullptr;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType type) {
  Tensor* tensor = node_.outputs.At(index);
  if (tensor == nullptr) return ge::GRAPH_FAILED;
  tensor->SetDataType(type);
  return ge::GRAPH_SUCCESS;
}

using Builder = OpTilingContextBuilder;

Builder::OpTilingContextBuilder() : node_(std::make_shared<belay::op::Node>()) {}

Builder& Builder::OpType(const ge::AscendString& type) { return node_->type = type.GetString(), *this; }
Builder& Builder::OpName(const ge::AscendString& name) { return node_->name = name.GetString(), *this; }
Builder& Builder::CompileInfo(const void* info) { return node_->compile_info = const_cast<void*>(info), *this; }
Builder& Builder::Deterministic(int32_t deterministic) { return node_->deterministic = deterministic, *this; }
Builder& Builder::TilingData(const gert::TilingData* data) {
  return node_->tiling = const_cast<gert::TilingData*>(data), *this;
}
Builder& Builder::Workspace(const ContinuousVector* sizes) {
  return node_->workspaces = const_cast<ContinuousVector*>(sizes), *this;
}
Builder& Builder::PlatformInfo(const void* platform) {
  return node_->platform = static_cast<fe::PlatFormInfos*>(const_cast<void*>(platform)), *this;
}

Builder& Builder::IONum(size_t inputs, size_t outputs) {
  return IOInstanceNum(std::vector<uint32_t>(inputs, 1), std::vector<uint32_t>(outputs, 1));
}

Builder& Builder::IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs) {
  node_->inputs.declarations.clear();
  node_->outputs.declarations.clear();
  for (const uint32_t count : inputs) node_->inputs.Declare(count);
  for (const uint32_t count : outputs) node_->outputs.Declare(count);
  return *this;
}

Builder& Builder::InputTensors(const std::vector<Tensor*>& tensors) {
  node_->inputs.tensors.clear();
  for (const Tensor* tensor : tensors) node_->inputs.tensors.push_back(*tensor);
  return *this;
}

Builder& Builder::OutputTensors(const std::vector<Tensor*>& tensors) {
  node_->outputs.tensors.clear();
  for (const Tensor* tensor : tensors) node_->outputs.tensors.push_back(*tensor);
  return *this;
}

}  // namespace gert

namespace Ops::Base {
namespace {

belay::op::Lengths LengthsOf(const gert::Shape& shape) { return {&shape[0], &shape[0] + shape.GetDimNum()}; }

}  // namespace

std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
std::string ToString(const gert::Shape& shape) { return fmt::format("[{}]", fmt::join(LengthsOf(shape), ", ")); }

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape kOne = {1};
  return shape.IsScalar() ? kOne : shape;
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetScalar();
  for (int64_t axis = 0; axis < rank; ++axis) shape.AppendDim(ge::UNKNOWN_DIM);
}

bool IsUnknownShape(const gert::Shape& shape) { return std::ranges::count(LengthsOf(shape), ge::UNKNOWN_DIM) > 0; }

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  belay::op::Lengths lengths;
  for (const gert::Shape* shape : shapes) {
    if (shape == nullptr) return false;
    const size_t rank = shape->GetDimNum();
    if (rank > lengths.size()) lengths.insert(lengths.begin(), rank - lengths.size(), 1);
    for (size_t axis = 0; axis < rank; ++axis) {
      int64_t& length = lengths[lengths.size() - rank + axis];
      if (length == 1) length = (*shape)[axis];
      if ((*shape)[axis] != 1 && (*shape)[axis] != length) return false;
    }
  }
  result->SetScalar();
  for (const int64_t length : lengths) result->AppendDim(length);
  return true;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  std::vector<const gert::Shape*> shapes(inputs);
  for (size_t i = 0; i < inputs; ++i) shapes[i] = context->GetInputShape(i);
  gert::Shape* result = context->GetOutputShape(0);
  return result != nullptr && BroadcastShape(shapes, result) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  const gert::Shape* shape = context->GetInputShape(0);
  gert::Shape* result = context->GetOutputShape(0);
  const bool* keeps = context->GetAttrs()->GetBool(0);
  gert::Shape axes;
  if (shape == nullptr || result == nullptr || keeps == nullptr || !GetConstIntToShape(context, 1, axes))
    return ge::GRAPH_FAILED;
  return belay::op::Reduce(*shape, LengthsOf(axes), *keeps, *result);
}

ge::graphStatus TilingBaseClass::DoTiling() {
  using Self = TilingBaseClass;
  for (const auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo}) {
    if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) return status;
  }
  if (!IsCapable()) return ge::GRAPH_PARAM_INVALID;
  for (const auto step : {&Self::DoOpTiling, &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
    if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) return status;
  }
  context_->SetTilingKey(GetTilingKey());
  DumpTilingInfo();
  return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
