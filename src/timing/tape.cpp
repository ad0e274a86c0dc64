#include "timing/tape.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace belay::timing {
namespace {

// /tmp may itself be memory.
std::string Folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

}  // namespace

TapeStore::~TapeStore() {
  if (file_ >= 0) close(file_);
}

TapeStore::Chunk TapeStore::Put(std::span<const std::byte> bytes) {
  const uint64_t offset = bytes_.fetch_add(bytes.size());
  if (offset + bytes.size() <= most_held_) return {{bytes.begin(), bytes.end()}};
  std::call_once(opened_, [&] {
    std::string path = Folder() + "/belay-XXXXXX";
    file_ = mkostemp(path.data(), O_CLOEXEC);
    error_ = file_ < 0 ? errno : 0;
    unlink(path.c_str());
  });
  if (error_ == 0) {
    const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (std::cmp_less(written, bytes.size())) error_ = written < 0 ? errno : ENOSPC;
  }
  return {{}, offset, bytes.size()};
}

std::span<const std::byte> TapeStore::Get(const Chunk& chunk, std::vector<std::byte>& buffer) {
  bytes_read_ += chunk.held.size() + chunk.bytes;
  if (error_ == 0 && chunk.bytes == 0) return chunk.held;
  buffer.resize(chunk.bytes);
  if (error_ == 0 && std::cmp_equal(pread(file_, buffer.data(), chunk.bytes, chunk.offset), chunk.bytes)) return buffer;
  throw std::runtime_error(fmt::format("its record cannot be kept in {} ({}); set TMPDIR", Folder(),
                                       std::strerror(error_ != 0 ? error_.load() : EIO)));
}

void TapeWriter::Flush() {
  if (used_ > 0) tape_.chunks.push_back(store_.Put(std::span(open_).first(used_)));
  stored_ += std::exchange(used_, 0);
}

void TapeWriter::MakeRoom() {
  constexpr size_t kFirstBytes = 1 << 10;
  constexpr size_t kChunkBytes = 64 << 10;
  open_.size() < kChunkBytes ? open_.resize(std::max(kFirstBytes, 4 * open_.size())) : Flush();
}

}  // namespace belay::timing
