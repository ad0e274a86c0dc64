#include "op/npy.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "machine/global_memory.h"
#include "op/call.h"

namespace belay::op {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// The header is a Python dictionary. Returns a value from its first character up to one of `ends`.
std::string_view ValueOf(std::string_view header, std::string_view key, std::string_view ends) {
  const size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  const size_t end = start == std::string_view::npos ? start : header.find_first_of(ends, start + 1);
  if (end == std::string_view::npos) throw Refusal("its header has no {}", key);
  return header.substr(start, end - start);
}

std::string ReadHeader(std::istream& file) {
  constexpr uint32_t kLongest = 1 << 20;
  std::string start(kMagic.size() + 2, '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("PK")) throw Refusal("it is an archive, as numpy.savez writes; use numpy.save");
  if (!start.starts_with(kMagic)) throw Refusal("it is not a .npy file");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) throw Refusal("it has version {} of the format, and belay reads 1 to 3", version);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  std::string header(std::min(length, kLongest), '\0');
  if (!file.read(header.data(), std::ssize(header)) || length > kLongest) throw Refusal("its header is damaged");
  return header;
}

Tensor Read(const std::filesystem::path& path, const std::string& name) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Refusal("{}", std::strerror(errno));
  const std::string header = ReadHeader(file);
  std::string_view description = ValueOf(header, "descr", "'\"").substr(1);
  const bool swapped = description.starts_with('>');
  description.remove_prefix(std::min(description.find_first_not_of("<>|="), description.size()));
  const auto types = ElementTypes();
  const auto type = std::ranges::find_if(types, [&](const ElementType& each) {
    return !each.npy.empty() && (description == each.npy || description == each.name);
  });
  if (type == types.end()) throw Refusal("its elements are not numbers of a type that operators take");

  // Python 2 marked its long integers.
  std::string lengths(ValueOf(header, "shape", ")").substr(1));
  std::erase(lengths, 'L');
  Tensor tensor = {type->code, {}, ParseIntegers(lengths)};
  const uint64_t bytes = tensor.bytes();
  const Refusal cut("it ends before the {} bytes that its shape needs", bytes);
  std::error_code is_pipe;
  if (std::filesystem::file_size(path, is_pipe) < bytes) throw Refusal(cut);

  auto* data = static_cast<char*>(tensor.data = Allocate(bytes, name));
  if (!file.read(data, static_cast<std::streamsize>(bytes))) throw Refusal(cut);
  const size_t element = type->bits / 8;
  const size_t number = type->name.starts_with("complex") ? element / 2 : element;
  for (char* at = data; swapped && at < data + bytes; at += number) std::reverse(at, at + number);
  if (ValueOf(header, "fortran_order", ",}").starts_with("True")) {
    const std::vector<char> columns(data, data + bytes);
    Lengths strides = ContiguousStrides({tensor.shape->rbegin(), tensor.shape->rend()});
    std::ranges::reverse(strides);
    CopyStrided(data, ContiguousStrides(*tensor.shape), columns.data(), strides, *tensor.shape, element);
  }
  const auto address = reinterpret_cast<uint64_t>(data);
  machine::GlobalMemory::Instance().NoteHostWrite({address, address + bytes});
  return tensor;
}

}  // namespace

Tensor ReadNpy(const std::filesystem::path& path, const std::string& name) try {
  return Read(path, name);
} catch (const Refusal& refusal) {
  throw Refusal("cannot read {}: {}", path.string(), refusal.what());
}

void WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kBeforeHeader = kMagic.size() + 4;
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", FindType(tensor.type)->npy,
                  fmt::join(*tensor.shape, ", "), tensor.shape->size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kBeforeHeader + header.size()) % kAlignment, ' ') += '\n';
  const std::string draft = fmt::format("{}.{}", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << kMagic << '\1' << '\0' << static_cast<char>(header.size()) << static_cast<char>(header.size() >> 8) << header;
  file.write(static_cast<const char*>(tensor.data), static_cast<std::streamsize>(tensor.bytes()));
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const Refusal refusal("cannot write {}: {}", path.string(), std::strerror(errno));
  std::remove(draft.c_str());
  throw Refusal(refusal);
}

}  // namespace belay::op
