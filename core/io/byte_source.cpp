#include "core/io/byte_source.h"

#include <iconv.h>
#include <poll.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/base/session.h"
#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;

class FileSource : public ByteSource {
 public:
  explicit FileSource(const InputFile& file) : _file(File::open_for_reading(file.path, file.name)) {}
  std::size_t read(std::span<char> buffer) override {
    Session::current().throw_if_cancelled();
    return _file.read(buffer);
  }

  bool is_ready() const override {
    // Long enough for a busy writer to refill the pipe, and too short for a person to notice.
    constexpr int patience_ms = 5;
    pollfd wanted{.fd = _file.descriptor(), .events = POLLIN};
    return poll(&wanted, 1, patience_ms) != 0;
  }

 private:
  File _file;
};

/// Shows the first bytes of a source without using them up, since a pipe cannot be rewound.
class PeekedSource : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> inner) : _inner(std::move(inner)) {
    std::array<char, 256> buffer{};
    // A line end stops the wait: someone typing a short first line expects an answer.
    while (_head.size() < 8 && !_head.ends_with('\n')) {
      const std::size_t count = _inner->read(buffer);
      if (count == 0) break;
      _head.append(buffer.data(), count);
    }
  }

  std::string_view head() const { return _head; }
  void skip(std::size_t count) { _head.erase(0, count); }
  bool is_ready() const override { return !_head.empty() || _inner->is_ready(); }

  std::size_t read(std::span<char> buffer) override {
    if (_head.empty()) return _inner->read(buffer);
    const std::size_t count = _head.copy(buffer.data(), buffer.size());
    skip(count);
    return count;
  }

 private:
  std::unique_ptr<ByteSource> _inner;
  std::string _head;
};

class GzipSource : public ByteSource {
 public:
  GzipSource(std::unique_ptr<ByteSource> inner, std::string name)
      : _inner(std::move(inner)), _name(std::move(name)) {
    if (inflateInit2(&_stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&_stream); }

  bool is_ready() const override { return _stream.avail_in > 0 || _inner->is_ready(); }

  std::size_t read(std::span<char> buffer) override {
    _stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    _stream.avail_out = buffer.size();
    while (_stream.avail_out == buffer.size()) {
      if (_stream.avail_in == 0) {
        _stream.next_in = reinterpret_cast<const Bytef*>(_packed.data());
        _stream.avail_in = _inner->read(_packed);
      }
      if (_between_members) {
        if (_stream.avail_in == 0) break;
        inflateReset(&_stream);
      }
      const int status = inflate(&_stream, Z_NO_FLUSH);
      _between_members = status == Z_STREAM_END;
      if (status != Z_OK && status != Z_STREAM_END) {
        throw InputError(cat(_name, ": the gzip data is ", status == Z_BUF_ERROR ? "cut short" : "damaged",
                             ". Copy or download the file again."));
      }
    }
    return buffer.size() - _stream.avail_out;
  }

 private:
  std::unique_ptr<ByteSource> _inner;
  std::string _name;
  std::array<char, chunk_bytes> _packed{};
  z_stream _stream{};
  bool _between_members = false;
};

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

/// Null if iconv has no such encoding.
Converter converter_from(const std::string& encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle, iconv_close};
}

/// Converts to UTF-8. A byte that is not text becomes one that is not UTF-8, and ends the stream, so that
/// the reader of lines can say where it is.
class ConvertedSource : public ByteSource {
 public:
  ConvertedSource(std::unique_ptr<ByteSource> inner, const std::string& encoding)
      : _inner(std::move(inner)), _converter(converter_from(encoding)) {
    if (!_converter) throw std::runtime_error(cat("this system's iconv cannot read ", encoding));
  }

  bool is_ready() const override { return _has_ended || !_text.empty() || _inner->is_ready(); }

  std::size_t read(std::span<char> buffer) override {
    while (_text.empty() && !_has_ended) convert_chunk();
    const std::size_t count = _text.copy(buffer.data(), buffer.size());
    _text.erase(0, count);
    return count;
  }

 private:
  void convert_chunk() {
    const std::size_t count = _inner->read(_chunk);
    _raw.append(_chunk.data(), count);
    _text.resize((4 * _raw.size()) + 16);
    char* in = _raw.data();
    char* out = _text.data();
    std::size_t in_left = _raw.size();
    std::size_t out_left = _text.size();
    // At the end, no input flushes a letter that waits for its accent.
    const bool is_invalid =
        iconv(_converter.get(), count == 0 ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX &&
        errno == EILSEQ;
    _text.resize(_text.size() - out_left);
    _raw.erase(0, _raw.size() - in_left);
    _has_ended = is_invalid || count == 0;
    if (_has_ended && !_raw.empty()) _text += '\xFF';
  }

  std::unique_ptr<ByteSource> _inner;
  Converter _converter;
  std::array<char, chunk_bytes> _chunk{};
  std::string _raw;
  std::string _text;
  bool _has_ended = false;
};

struct Signature {
  std::string_view bytes;
  const char* meaning;
};

constexpr std::array binary_formats{
    Signature{"PK\x03\x04",
              "a zip archive or an Excel workbook. A table may be .xlsx, but only as a file on disk"},
    Signature{
        "\xD0\xCF\x11\xE0",
        "an old Excel workbook (.xls), or one with a password. Save it as CSV, or a table as plain .xlsx"},
    Signature{"ARROW1\0\0"sv, "an Arrow file. A table may be one, but only as a file on disk"},
    Signature{"\xFF\xFF\xFF\xFF", "an Arrow stream. A table may be one, but only as a file on disk"},
    Signature{"FEA1\0\0\0\0"sv, "a Feather file of version 1. Write it again with a newer pandas or pyarrow"},
    Signature{"PAR1\x15", "a Parquet file. A table may be one, but only as a file on disk"},
    Signature{"BZh91AY", "compressed with bzip2. Unpack it, or pipe it in through bzcat"},
    Signature{"\xFD\x37zXZ", "compressed with xz. Unpack it, or pipe it in through xzcat"},
    Signature{"\x28\xB5\x2F\xFD", "compressed with zstd. Unpack it, or pipe it in through zstdcat"},
};

constexpr std::array byte_order_marks{
    Signature{"\xFF\xFE\0\0"sv, "UTF-32LE"}, Signature{"\0\0\xFE\xFF"sv, "UTF-32BE"},
    Signature{"\xFF\xFE", "UTF-16LE"},       Signature{"\xFE\xFF", "UTF-16BE"},
    Signature{"\xEF\xBB\xBF", "UTF-8"},
};

}  // namespace

std::unique_ptr<ByteSource> open_bytes(const InputFile& file) {
  if (file.rows) {
    throw InputError(file.name + " came as rows, and this model reads it only as a file's text.");
  }
  auto source = std::make_unique<PeekedSource>(std::make_unique<FileSource>(file));
  if (!source->head().starts_with("\x1F\x8B")) return source;
  if (file.is_upload) {
    throw InputError(file.name + " is compressed, and would escape --max-body. Send it plain.");
  }
  return std::make_unique<GzipSource>(std::move(source), file.name);
}

TextSource open_text(const InputFile& file, const std::string& unmarked_encoding) {
  auto source = std::make_unique<PeekedSource>(open_bytes(file));
  for (const auto& [magic, meaning] : binary_formats) {
    if (source->head().starts_with(magic)) {
      throw InputError(cat(file.name, " is not text but ", meaning, '.'));
    }
  }
  TextSource text{.encoding = unmarked_encoding};
  const auto* const mark = std::ranges::find_if(
      byte_order_marks, [&](const Signature& one) { return source->head().starts_with(one.bytes); });
  if (mark != byte_order_marks.end()) {
    source->skip(mark->bytes.size());
    text = {.encoding = mark->meaning, .is_marked = true};
  }
  text.bytes = std::move(source);
  if (text.encoding != "UTF-8") {
    text.bytes = std::make_unique<ConvertedSource>(std::move(text.bytes), text.encoding);
  }
  return text;
}

TextSource open_users_text(const InputFile& file) {
  return open_text(file, file.is_upload ? "UTF-8" : text_encoding());
}

void set_text_encoding(const std::string& name) {
  // After a slash iconv takes options, such as to drop what it cannot read.
  if (name.empty() || name.find('/') != std::string::npos || !converter_from(name)) {
    throw InputError(cat(quote(name),
                         " is not an encoding. Usual ones are windows-1252, windows-1250, "
                         "windows-1251, gb18030, shift_jis and utf-16le; 'iconv -l' lists all."));
  }
  Session::current().encoding = fold(name) == "utf-8" || fold(name) == "utf8" ? "UTF-8" : name;
}

const std::string& text_encoding() {
  return Session::current().encoding;
}

}  // namespace zoo
