#include "core/oci/partial_blob.h"

#include <fcntl.h>

#include "core/io/digest.h"

namespace zoo::oci {
namespace {

constexpr std::uint64_t stride_bytes = std::uint64_t{8} << 20U;

}  // namespace

PartialBlob::PartialBlob(const fs::path& path)
    : _file(std::make_shared<const File>(File::open(path, O_RDWR | O_CREAT | O_APPEND))),
      _size(_file->size()),
      _digest(std::async(std::launch::async, &PartialBlob::follow, this)) {}

PartialBlob::~PartialBlob() {
  announce(_size, State::Abandoned);
}

void PartialBlob::append(std::string_view bytes) {
  _file->write(bytes);
  if ((_size + bytes.size()) / stride_bytes != _size / stride_bytes) _file->begin_sync();
  announce(_size + bytes.size(), State::Growing);
}

std::string PartialBlob::finish() {
  announce(_size, State::Whole);
  _file->sync();
  return "sha256:" + _digest.get();
}

void PartialBlob::announce(std::uint64_t size, State state) {
  const std::scoped_lock lock(_mutex);
  _size = size;
  _state = state;
  _changed.notify_one();
}

std::string PartialBlob::follow() {
  Hasher hasher;
  for (std::uint64_t hashed = 0;;) {
    std::unique_lock lock(_mutex);
    _changed.wait(lock, [&] { return _size >= hashed + stride_bytes || _state != State::Growing; });
    if (_state == State::Abandoned || _size == hashed) return hasher.result();
    const FilePart next{_file, hashed, std::min(stride_bytes, _size - hashed)};
    lock.unlock();
    next.stream([&](std::string_view bytes) { hasher.add(bytes); });
    hashed += next.bytes;
  }
}

}  // namespace zoo::oci
