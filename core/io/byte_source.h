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

struct TextSource {
  std::unique_ptr<ByteSource> bytes;  ///< UTF-8, as far as the file is in its encoding.
  std::string encoding;
  bool is_marked = false;  ///< A byte-order mark gave the encoding.
};

/// A text file, gunzipped and without a byte-order mark. One that is known not to be text, such as a
/// workbook, is refused by name.
TextSource open_text(const InputFile& file, const std::string& unmarked_encoding);
/// In `--encoding`, unless it came in a request.
TextSource open_users_text(const InputFile& file);

/// `--encoding`. An unknown name is an InputError.
void set_text_encoding(const std::string& name);
const std::string& text_encoding();

}  // namespace zoo
