#include "plugins/asr/audio/parts.h"

#include <array>
#include <cstring>
#include <numeric>
#include <optional>

namespace zoo::asr {
namespace {

using namespace std::string_view_literals;

/// Fewer bytes are a tag or padding.
constexpr std::int64_t least_part_bytes = 256;
constexpr std::int64_t signature_bytes = 16;
/// Those of an Ogg page, and some of a tag.
constexpr std::int64_t ogg_tail_bytes = 65'307 + least_part_bytes;
/// No other file starts in these, where the first pages of an Ogg video's streams stand together.
constexpr std::int64_t own_head_bytes = 2 * least_part_bytes;
/// A shorter pipe is read as a file is.
constexpr std::int64_t least_streamed_bytes = 1 << 20;

std::int64_t big_endian(std::string_view bytes, int bits_each = 8) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = (value << bits_each) + static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

std::int64_t little_endian(std::string_view bytes) {
  return big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

bool is_printable(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_id3(std::string_view start) {
  const auto is_seven_bits = [](unsigned char c) { return c < 0x80; };
  return start.starts_with("ID3") && start[3] >= 2 && start[3] <= 4 && start[4] == 0 &&
         (start[5] & 0x0F) == 0 && std::ranges::all_of(start.substr(6, 7), is_seven_bits);
}

/// The first page of a stream, at the time zero.
bool is_ogg(std::string_view start) {
  return start.starts_with("OggS\0\2\0\0\0\0\0\0\0\0"sv);
}

bool is_mp4(std::string_view start) {
  return start.substr(4, 4) == "ftyp";
}

bool is_mp3_or_aac(std::string_view start) {
  return big_endian(start.substr(0, 2)) >= 0xFFE0;
}

bool is_flv(std::string_view start) {
  return start.starts_with("FLV\1") && start.substr(5, 4) == "\0\0\0\x09"sv;
}

/// The other containers whose demuxers end with the first of several files.
struct Signature {
  std::string_view magic;
  bool (*matches)(std::string_view start);
};

constexpr std::array<Signature, 5> signatures{
    {{"fLaC", is_flac},
     {"RIFF", [](std::string_view start) { return start.substr(8, 4) == "AVI "; }},
     {"FORM", [](std::string_view start) { return start.substr(8, 3) == "AIF"; }},
     {"FLV\1", is_flv},
     {"\x30\x26\xB2\x75",
      [](std::string_view start) { return start.substr(4, 4) == "\x8E\x66\xCF\x11"; }}}};  // WMA

/// 0 if there is no such tag.
std::int64_t id3_bytes(const ByteRange& file) {
  const std::string tag = file.peek(0, signature_bytes);
  const bool has_footer = (tag[5] & 0x10) != 0;
  return is_id3(tag) ? (has_footer ? 20 : 10) + big_endian(tag.substr(6, 4), 7) : 0;
}

ByteRange without_id3(ByteRange file) {
  while (const std::int64_t tag = id3_bytes(file)) file = file.slice(tag);
  return file;
}

/// Where the next file starts that begins with `magic` and `matches`, or else the end.
std::int64_t find_start(const ByteRange& file, std::int64_t from, std::string_view magic,
                        bool (*matches)(std::string_view)) {
  constexpr std::int64_t step = 64 << 10;
  for (; from < file.size(); from += step) {
    const std::string block = file.peek(from, std::min(step, file.size() - from) + signature_bytes);
    const std::size_t end = block.size() - signature_bytes + magic.size();
    for (std::size_t at = 0;; ++at) {
      const void* hit = memmem(&block[at], end - at, magic.data(), magic.size());
      if (hit == nullptr) break;
      at = static_cast<const char*>(hit) - block.data();
      if (matches(std::string_view(block).substr(at))) return from + static_cast<std::int64_t>(at);
    }
  }
  return file.size();
}

Part cut_at(const ByteRange& file, std::int64_t end) {
  const ByteRange rest = without_id3(file.slice(end));
  return {file.slice(0, end), rest.size() < least_part_bytes ? file.slice(0, 0) : rest};
}

/// The end of the well-formed chunks from `at` on. Not all writers pad them to an even size.
std::int64_t end_of_chunks(const ByteRange& file, std::int64_t at) {
  while (at < file.size()) {
    const std::int64_t start = at + (at % 2 == 1 && file.peek(at, 1)[0] == 0 ? 1 : 0);
    const std::string head = file.peek(start, 12);
    const std::int64_t end = start + 8 + little_endian(head.substr(4, 4));
    if (is_wav(head) || !is_printable(head.substr(0, 4)) || end > file.size()) return start;
    at = end;
  }
  return at;
}

/// Where a WAV file's header says that its samples are.
struct WavSound {
  std::int64_t begin = 12;
  std::int64_t size = 0;
  std::int64_t bytes_per_second = 0;

  std::int64_t end() const { return begin + size; }

  double missing_seconds(std::int64_t file_size) const {
    // A program that writes to a pipe cannot know the size, and puts 2 or 4 GB there.
    constexpr std::int64_t least_placeholder = 0x7FFF0000;
    if (file_size >= end() || size >= least_placeholder || bytes_per_second == 0) return 0;
    return static_cast<double>(end() - file_size) / static_cast<double>(bytes_per_second);
  }
};

std::optional<WavSound> find_sound(const ByteRange& file) {
  for (WavSound sound;; sound.begin += sound.size + (sound.size % 2)) {
    const std::string head = file.peek(sound.begin, 20);
    if (!is_printable(head.substr(0, 4))) return std::nullopt;
    sound.begin += 8;
    sound.size = little_endian(head.substr(4, 4));
    if (head.starts_with("fmt ")) sound.bytes_per_second = little_endian(head.substr(16, 4));
    if (head.starts_with("data")) return sound;
  }
}

bool starts_another_file(std::string_view start) {
  return is_wav(start) || is_id3(start) || is_flac(start) || is_ogg(start);
}

Part first_wav(const ByteRange& file) {
  const std::optional<WavSound> sound = find_sound(file);
  if (!sound) return cut_at(file, file.size());
  if (sound->end() <= file.size()) {
    const std::int64_t end = end_of_chunks(file, sound->end());
    if (file.size() - end < least_part_bytes || starts_another_file(file.peek(end, signature_bytes))) {
      return cut_at(file, end);
    }
  }
  Part part = cut_at(file, find_start(file, sound->begin, "RIFF", is_wav));
  part.outgrows_header = part.bytes.size() > sound->end();
  part.missing_seconds = sound->missing_seconds(part.bytes.size());
  return part;
}

/// No header gives the length, but the last page gives its own.
bool is_ogg_cut_short(const ByteRange& ogg) {
  constexpr std::size_t page_header = 27;
  const std::int64_t size = std::min(ogg.size(), ogg_tail_bytes);
  const std::string tail = ogg.peek(ogg.size() - size, size + page_header + 255);
  const std::size_t page = tail.rfind("OggS");
  if (page == std::string::npos) return true;
  const std::string lengths =
      tail.substr(page + page_header, big_endian(tail.substr(page + page_header - 1, 1)));
  const auto end = std::accumulate(lengths.begin(), lengths.end(),
                                   static_cast<std::int64_t>(page + page_header + lengths.size()),
                                   [](std::int64_t sum, unsigned char length) { return sum + length; });
  return end > size || end + least_part_bytes < size;
}

Part first_ogg(const ByteRange& file) {
  Part part = cut_at(file, find_start(file, own_head_bytes, "OggS", is_ogg));
  part.is_cut_short = is_ogg_cut_short(part.bytes);
  return part;
}

/// Where the first of an MP4 file's later boxes that has this type starts, or else the end.
std::int64_t find_box(const ByteRange& file, std::string_view type) {
  for (std::int64_t at = 0;;) {
    const std::string box = file.peek(at, 16);
    if (at > 0 && box.substr(4, 4) == type) return at;
    const std::int64_t size =
        big_endian(big_endian(box.substr(0, 4)) == 1 ? box.substr(8) : box.substr(0, 4));
    if (size < 8 || size >= file.size() - at) return file.size();
    at += size;
  }
}

bool has_index_first(const ByteRange& mp4) {
  return find_box(mp4, "moov") < find_box(mp4, "mdat");
}

/// It ends where `first_part` would end it, as far as a look ahead can tell.
class PipedPart : public Stream {
 public:
  PipedPart(Pipe pipe, Signature next, std::optional<WavSound> wav)
      : _pipe(std::move(pipe)), _next(next), _wav(wav) {}

  std::int64_t read(std::span<char> into) override {
    ByteRange ahead = _pipe.ahead(std::ssize(into) + signature_bytes);
    std::int64_t count = std::min(std::ssize(into), ahead.size());
    if (_wav && _size < _wav->end()) count = std::min(count, _wav->end() - _size);
    if (_wav && _size == _wav->end() && ends_sound(ahead)) return 0;
    if (_next.matches != nullptr) {
      const std::int64_t from = std::max<std::int64_t>(own_head_bytes - _size, 0);
      count = std::min(count, find_start(ahead, from, _next.magic, _next.matches));
    }
    ahead.read(into.data(), count);
    _pipe.pass(count);
    _size += count;
    if (_next.matches == is_ogg) {
      if (std::ssize(_tail) > 2 * ogg_tail_bytes) _tail.erase(0, _tail.size() - ogg_tail_bytes);
      _tail.append(into.data(), count);
    }
    return count;
  }

  std::int64_t drain() override {
    for (std::array<char, 16 << 10> passed{}; read(passed) > 0;) {
    }
    return _size;
  }

  Part finish() override {
    drain();
    if (_wav && is_padded(_pipe.ahead(1))) _pipe.pass(1);
    const ByteRange rest = _pipe.spool();
    Part part = cut_at(rest, _wav ? end_of_chunks(rest, 0) : 0);
    part.is_cut_short = _next.matches == is_ogg && is_ogg_cut_short(ByteRange(_tail));
    part.missing_seconds = _wav ? _wav->missing_seconds(_size) : 0;
    return part;
  }

 private:
  bool is_padded(const ByteRange& rest) const { return _size % 2 == 1 && rest.peek(0, 1)[0] == 0; }

  /// Or else the header has too small a size. A chunk after the sound is under 16 MB.
  bool ends_sound(const ByteRange& rest) const {
    const std::string next = rest.peek(is_padded(rest) ? 1 : 0, signature_bytes);
    return starts_another_file(next) || (is_printable(next.substr(0, 4)) && next[7] == 0);
  }

  Pipe _pipe;
  Signature _next;  // Of a file that may be joined to it; none if the demuxer reads on by itself.
  std::optional<WavSound> _wav;
  std::int64_t _size = 0;  // So far.
  std::string _tail;
};

}  // namespace

bool is_wav(std::string_view start) {
  return start.starts_with("RIFF") && start.substr(8, 4) == "WAVE";
}

bool is_flac(std::string_view start) {
  return start.starts_with("fLaC") && (start[4] & 0x7F) == 0 && start.substr(5, 3) == "\0\0\x22"sv;
}

bool is_transport_stream(std::string_view start) {
  constexpr std::size_t packet = 188;
  return std::ranges::all_of(std::array{0U, 1U, 2U, 3U},
                             [&](std::size_t i) { return start[i * packet] == 0x47; });
}

Part first_part(const ByteRange& file) {
  const ByteRange bare = without_id3(file);
  const std::string start = bare.peek(0, signature_bytes);
  if (is_wav(start)) return first_wav(bare);
  if (is_ogg(start)) return first_ogg(bare);
  if (is_mp4(start)) return cut_at(bare, find_box(bare, "ftyp"));
  for (const auto& [magic, matches] : signatures) {
    if (start.starts_with(magic) && matches(start)) return cut_at(bare, find_start(bare, 1, magic, matches));
  }
  return cut_at(bare, is_mp3_or_aac(start) ? find_start(bare, 1, "ID3", is_id3) : bare.size());
}

std::shared_ptr<Stream> stream_first_part(Pipe& pipe) {
  if (pipe.ahead(least_streamed_bytes).size() < least_streamed_bytes) return nullptr;
  while (const std::int64_t tag = id3_bytes(pipe.ahead(signature_bytes))) pipe.pass(tag);
  const ByteRange head = pipe.ahead(least_streamed_bytes);
  const std::string start = head.peek(0, signature_bytes);
  const std::optional<WavSound> wav = is_wav(start) ? find_sound(head) : std::nullopt;
  const auto until = [&](Signature next) { return std::make_shared<PipedPart>(std::move(pipe), next, wav); };
  if (wav) return until({"RIFF", is_wav});
  if (is_flac(start)) return until({"fLaC", is_flac});
  if (is_ogg(start)) return until({"OggS", is_ogg});
  if (is_flv(start)) return until({"FLV\1", is_flv});
  if (is_mp3_or_aac(start)) return until({"ID3", is_id3});
  if (is_mp4(start) && has_index_first(head)) return until({"\0\0\0"sv, is_mp4});
  const bool is_matroska = start.starts_with("\x1A\x45\xDF\xA3");
  return is_matroska || is_transport_stream(head.peek(0, transport_mark_bytes)) ? until({}) : nullptr;
}

}  // namespace zoo::asr
