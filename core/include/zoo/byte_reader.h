#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "zoo/inputs.h"

namespace zoo {

/// Reads a file or pipe that is not made of lines, gunzipped.
class ByteReader {
 public:
  enum class Content : std::uint8_t {
    Bytes,
    Text,  ///< Converted to UTF-8 as by LineReader, but not checked, and with its line ends as they are.
  };

  explicit ByteReader(const InputFile& file, Content content = Content::Bytes);
  ByteReader(const ByteReader&) = delete;
  ByteReader& operator=(const ByteReader&) = delete;
  ~ByteReader();

  /// A piece lasts until the next. The last is empty.
  std::string_view next();
  /// All that is left. Over `max_bytes` is an InputError.
  std::string rest(std::size_t max_bytes);

  /// Whether a byte-order mark was taken off the text.
  bool is_marked() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo
