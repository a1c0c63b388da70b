#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace zoo::asr {

/// Some of a file's bytes, with a cursor. It is all that a decoder gets, so that none can open anything else.
class ByteRange {
 public:
  /// Fills the span from that offset on. False if it cannot.
  using ReadAt = std::function<bool(std::int64_t offset, std::span<char> bytes)>;

  ByteRange(ReadAt read_at, std::int64_t size) : _read_at(std::move(read_at)), _size(size) {}
  /// It refers to them.
  explicit ByteRange(std::string_view held = {})
      : ByteRange(
            [held](std::int64_t offset, std::span<char> bytes) {
              return held.copy(bytes.data(), bytes.size(), offset) == bytes.size();
            },
            std::ssize(held)) {}

  std::int64_t size() const { return _size; }
  std::int64_t position() const { return _position; }

  ByteRange slice(std::int64_t begin, std::int64_t end = INT64_MAX) const {
    ByteRange part(_read_at, std::max<std::int64_t>(std::min(end, _size) - begin, 0));
    part._begin = _begin + begin;
    return part;
  }

  /// As read(2).
  std::int64_t read(void* bytes, std::int64_t wanted) {
    const std::int64_t count = std::max<std::int64_t>(std::min(wanted, _size - _position), 0);
    if (count > 0 && !_read_at(_begin + _position, std::span(static_cast<char*>(bytes), count))) return -1;
    _position += count;
    return count;
  }

  /// As lseek(2).
  std::int64_t seek(std::int64_t offset, int whence) {
    std::int64_t base = whence == SEEK_END ? _size : 0;
    if (whence == SEEK_CUR) base = _position;
    return offset < -base || offset > INT64_MAX - base ? -1 : _position = base + offset;
  }

  /// With zeros for what lies past the end.
  std::string peek(std::int64_t offset, std::int64_t count) const {
    std::string bytes(count, '\0');
    slice(offset).read(bytes.data(), count);
    return bytes;
  }

 private:
  ReadAt _read_at;
  std::int64_t _size;
  std::int64_t _begin = 0;
  std::int64_t _position = 0;
};

/// A file that can be read only once, with a look ahead.
class Pipe {
 public:
  Pipe(std::shared_ptr<const int> descriptor, std::string name)
      : _descriptor(std::move(descriptor)), _name(std::move(name)) {}

  /// The next bytes, which stay unread. They are fewer only at the end, and valid until the next call.
  ByteRange ahead(std::int64_t count);
  void pass(std::int64_t count);

  /// Copies all the rest, to the cache if it is large.
  ByteRange spool();

 private:
  std::shared_ptr<const int> _descriptor;
  std::string _name;
  std::string _buffer;
  std::int64_t _start = 0;  // Of what is unread in it.
  bool _has_ended = false;
};

/// Failure is an InputError, in reading a pipe too.
std::variant<ByteRange, Pipe> open_bytes(const std::filesystem::path& file, const std::string& name);

}  // namespace zoo::asr
