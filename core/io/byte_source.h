#pragma once

#include <memory>
#include <span>

#include "zoo/inputs.h"

namespace zoo {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Returns at least a byte, and 0 only at the end. It does not wait for a pipe to fill `buffer`.
  virtual std::size_t read(std::span<char> buffer) = 0;

  /// False if `read` would wait for a pipe.
  virtual bool is_ready() const = 0;
};

/// The bytes of a file, gunzipped.
std::unique_ptr<ByteSource> open_bytes(const InputFile& file);

/// The bytes of a text file: gunzipped, without a byte-order mark, and as UTF-8 if they were UTF-16 or 32.
/// A file that is known not to be text, such as a workbook, is refused by name.
std::unique_ptr<ByteSource> open_text(const InputFile& file);

/// Windows-1252 as UTF-8.
std::string from_windows_1252(std::string_view bytes);

}  // namespace zoo
