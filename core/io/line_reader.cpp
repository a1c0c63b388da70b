#include "zoo/line_reader.h"

#include <utf8proc.h>

#include <cstring>
#include <utility>

#include "core/base/format.h"
#include "core/io/byte_source.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t read_bytes = std::size_t{256} << 10U;

/// True if every byte is ASCII and none is zero, which is most lines of most files.
bool is_plain_ascii(std::string_view text) {
  unsigned char high_bits = 0;
  for (const char c : text) high_bits |= static_cast<unsigned char>(c | (c - 1));
  return high_bits < 0x80;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (length < 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace

class LineReader::Impl {
 public:
  Impl(const InputFile& file, bool heeds_flag)
      : _name(file.name),
        _heeds_flag(heeds_flag),
        _source(open_text(file, heeds_flag ? text_encoding() : "UTF-8")) {}

  std::optional<std::string_view> next() {
    const std::optional<std::string_view> line = next_raw();
    if (!line) return std::nullopt;
    ++line_number;
    return is_plain_ascii(*line) ? *line : checked(*line);
  }

  bool is_ready() {
    for (std::size_t searched = 0; !_exhausted && searched <= max_line_bytes; refill()) {
      if (unread().find(_line_end, searched) != std::string_view::npos) break;
      if (!_source.bytes->is_ready()) return false;
      searched = unread().size();
    }
    return true;
  }

  std::int64_t line_number = 0;

 private:
  std::string_view unread() const { return {_buffer.data() + _start, _end - _start}; }

  std::optional<std::string_view> next_raw() {
    std::size_t searched = 0;
    while (true) {
      const std::string_view text = unread();
      const std::size_t end = text.find(_line_end, searched);
      if (end != std::string_view::npos) return take(end, 1);
      if (text.size() > max_line_bytes) {
        throw InputError(cat(_name, ':', line_number + 1, ": the line is longer than ",
                             format_bytes(max_line_bytes), ", the limit. Is this the right file?"));
      }
      searched = text.size();
      const bool has_more = refill();
      // Old Macs end lines with CR alone. Elsewhere a stray CR is text, or parallel files would slip.
      if (line_number == 0 && _line_end == '\n' && ends_lines_with_cr(has_more)) {
        _line_end = '\r';
        searched = 0;
      } else if (!has_more) {
        return unread().empty() ? std::nullopt : std::optional(take(unread().size(), 0));
      }
    }
  }

  bool ends_lines_with_cr(bool has_more) const {
    const std::string_view text = unread();
    return (!has_more || text.size() >= read_bytes) && text.find('\n') == std::string_view::npos &&
           text.find('\r') < text.size() - 1;
  }

  std::string_view take(std::size_t length, std::size_t end_length) {
    std::string_view line = unread().substr(0, length);
    _start += length + end_length;
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (line == "\x1A") line = {};  // DOS's end-of-file mark.
    return line;
  }

  bool refill() {
    if (_exhausted) return false;
    std::memmove(_buffer.data(), _buffer.data() + _start, _end - _start);
    _end -= std::exchange(_start, 0);
    if (_buffer.size() < _end + read_bytes) _buffer.resize(_end + read_bytes);
    const std::size_t count = _source.bytes->read({_buffer.data() + _end, read_bytes});
    _end += count;
    _exhausted = count == 0;
    return !_exhausted;
  }

  std::string_view checked(std::string_view line) const {
    const bool has_zero = line.find('\0') != std::string_view::npos;
    if (has_zero || !is_utf8(line)) {
      const std::string found =
          has_zero ? cat("found a zero byte, so this is not a text file in ", _source.encoding)
                   : cat("this line is not ", _source.encoding, " text");
      throw InputError(cat(_name, ':', line_number, ": ", found, advice(has_zero)));
    }
    // Joining files leaves their byte-order marks at the start of lines.
    if (constexpr std::string_view mark = "\uFEFF"; line.starts_with(mark)) line.remove_prefix(mark.size());
    return line;
  }

  std::string advice(bool has_zero) const {
    if (_source.is_marked) return ", as its byte-order mark says. The file is cut short or damaged.";
    if (!_heeds_flag) return ". Save it as UTF-8: --encoding is for data files only.";
    return cat(
        ". Save the file as UTF-8, or name its encoding, such as --encoding ",
        has_zero ? "utf-16le." : "windows-1252 (Western), windows-1251 (Cyrillic) or gb18030 (Chinese).");
  }

  std::string _name;
  bool _heeds_flag;
  TextSource _source;
  std::string _buffer;
  std::size_t _start = 0;
  std::size_t _end = 0;
  bool _exhausted = false;
  char _line_end = '\n';
};

LineReader::LineReader(const InputFile& file, Encoding encoding)
    : _impl(std::make_unique<Impl>(file, encoding == Encoding::Users && !file.is_upload)) {}

LineReader::~LineReader() = default;

std::optional<std::string_view> LineReader::next() {
  return _impl->next();
}

bool LineReader::is_ready() {
  return _impl->is_ready();
}

std::int64_t LineReader::line_number() const {
  return _impl->line_number;
}

}  // namespace zoo
