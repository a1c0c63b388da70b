#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "zoo/inputs.h"

namespace zoo {

/// Reads a text file or pipe as people really save it, and yields UTF-8 lines: gzip, CRLF or CR line ends and
/// a missing last one all give the same lines. The text is in the encoding that its byte-order mark says, or
/// else in that of `--encoding`; a line that is not is an InputError.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

  /// Whether `--encoding` applies. It does not to a request, nor to a format that is Unicode by definition.
  enum class Encoding : std::uint8_t { Users, Unicode };

  explicit LineReader(const InputFile& file, Encoding encoding = Encoding::Users);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// The next line, without its end. It stays valid until the next call.
  std::optional<std::string_view> next();

  /// False if `next` would wait for a pipe. It ends the last line's validity.
  bool is_ready();

  /// The number of the last line returned, from 1.
  std::int64_t line_number() const;

 private:
  class Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo
