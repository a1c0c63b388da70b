#include "plugins/asr/audio/parts.h"

#include <array>
#include <cstring>
#include <numeric>

namespace zoo::asr {
namespace {

using namespace std::string_view_literals;

/// Fewer bytes are a tag or padding.
constexpr std::int64_t least_part_bytes = 256;
constexpr std::int64_t signature_bytes = 16;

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

/// The other containers whose demuxers end with the first of several files.
struct Signature {
  std::string_view magic;
  bool (*matches)(std::string_view start);
};

constexpr std::array<Signature, 5> signatures{
    {{"fLaC", is_flac},
     {"RIFF", [](std::string_view start) { return start.substr(8, 4) == "AVI "; }},
     {"FORM", [](std::string_view start) { return start.substr(8, 3) == "AIF"; }},
     {"FLV\1", [](std::string_view start) { return start.substr(5, 4) == "\0\0\0\x09"sv; }},
     {"\x30\x26\xB2\x75",
      [](std::string_view start) { return start.substr(4, 4) == "\x8E\x66\xCF\x11"; }}}};  // WMA

ByteRange without_id3(ByteRange file) {
  for (std::string tag; is_id3(tag = file.peek(0, signature_bytes));) {
    const bool has_footer = (tag[5] & 0x10) != 0;
    file = file.slice((has_footer ? 20 : 10) + big_endian(tag.substr(6, 4), 7));
  }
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

Part first_wav(const ByteRange& file) {
  std::int64_t data = 12;
  std::int64_t size = 0;
  std::int64_t bytes_per_second = 0;
  for (bool is_found = false; !is_found; data += is_found ? 8 : 8 + size + (size % 2)) {
    const std::string head = file.peek(data, 20);
    if (!is_printable(head.substr(0, 4))) return cut_at(file, file.size());
    size = little_endian(head.substr(4, 4));
    if (head.starts_with("fmt ")) bytes_per_second = little_endian(head.substr(16, 4));
    is_found = head.starts_with("data");
  }
  if (data + size <= file.size()) {
    const std::int64_t end = end_of_chunks(file, data + size);
    const std::string next = file.peek(end, signature_bytes);
    if (file.size() - end < least_part_bytes || is_wav(next) || is_id3(next) || is_flac(next) ||
        is_ogg(next)) {
      return cut_at(file, end);
    }
  }
  Part part = cut_at(file, find_start(file, data, "RIFF", is_wav));
  const std::int64_t missing = data + size - part.bytes.size();
  part.outgrows_header = missing < 0;
  // A program that writes to a pipe cannot know the size, and puts 2 or 4 GB there.
  constexpr std::int64_t least_placeholder = 0x7FFF0000;
  if (missing > 0 && size < least_placeholder && bytes_per_second > 0) {
    part.missing_seconds = static_cast<double>(missing) / static_cast<double>(bytes_per_second);
  }
  return part;
}

Part first_ogg(const ByteRange& file) {
  // The first pages of a video's streams stand together.
  Part part = cut_at(file, find_start(file, 2 * least_part_bytes, "OggS", is_ogg));
  // No header gives the length, but the last page gives its own.
  constexpr std::int64_t most_page_bytes = 65'307;
  constexpr std::size_t page_header = 27;
  const std::int64_t size = std::min(part.bytes.size(), most_page_bytes + least_part_bytes);
  const std::string tail = part.bytes.peek(part.bytes.size() - size, size + page_header + 255);
  const std::size_t page = tail.rfind("OggS");
  part.is_cut_short = page == std::string::npos;
  if (part.is_cut_short) return part;
  const std::string lengths =
      tail.substr(page + page_header, big_endian(tail.substr(page + page_header - 1, 1)));
  const auto end = std::accumulate(lengths.begin(), lengths.end(),
                                   static_cast<std::int64_t>(page + page_header + lengths.size()),
                                   [](std::int64_t sum, unsigned char length) { return sum + length; });
  part.is_cut_short = end > size || end + least_part_bytes < size;
  return part;
}

Part first_mp4(const ByteRange& file) {
  for (std::int64_t at = 0;;) {
    const std::string box = file.peek(at, 16);
    if (at > 0 && box.substr(4, 4) == "ftyp") return cut_at(file, at);
    const std::int64_t size =
        big_endian(big_endian(box.substr(0, 4)) == 1 ? box.substr(8) : box.substr(0, 4));
    if (size < 8 || size >= file.size() - at) return cut_at(file, file.size());
    at += size;
  }
}

}  // namespace

bool is_wav(std::string_view start) {
  return start.starts_with("RIFF") && start.substr(8, 4) == "WAVE";
}

bool is_flac(std::string_view start) {
  return start.starts_with("fLaC") && (start[4] & 0x7F) == 0 && start.substr(5, 3) == "\0\0\x22"sv;
}

Part first_part(const ByteRange& file) {
  const ByteRange bare = without_id3(file);
  const std::string start = bare.peek(0, signature_bytes);
  if (is_wav(start)) return first_wav(bare);
  if (is_ogg(start)) return first_ogg(bare);
  if (start.substr(4, 4) == "ftyp") return first_mp4(bare);
  for (const auto& [magic, matches] : signatures) {
    if (start.starts_with(magic) && matches(start)) return cut_at(bare, find_start(bare, 1, magic, matches));
  }
  const bool is_mp3_or_aac = big_endian(start.substr(0, 2)) >= 0xFFE0;
  return cut_at(bare, is_mp3_or_aac ? find_start(bare, 1, "ID3", is_id3) : bare.size());
}

}  // namespace zoo::asr
