#include "core/text/tokenizer/aligned_text.h"

#include <utf8proc.h>

#include <array>

namespace zoo::tokenizer {

AlignedText::AlignedText(std::size_t size) {
  _bytes.reserve(size);
  _origins.reserve(size);
}

AlignedText AlignedText::of_raw(std::string_view raw) {
  AlignedText text(raw.size());
  for (std::uint32_t at = 0; at < raw.size(); ++at) {
    const std::size_t end = at + valid_prefix(raw.substr(at));
    text._bytes += raw.substr(at, end - at);
    while (at < end) {
      const Origin origin{at, at + static_cast<std::uint32_t>(character_at(raw, at).size)};
      for (; at < origin.end; ++at) text._origins.push_back(origin);
    }
    if (at < raw.size()) text.append(U'\uFFFD', {at, at + 1});
  }
  return text;
}

AlignedText AlignedText::part(Range range) const {
  AlignedText result;
  result.append(*this, range);
  return result;
}

void AlignedText::append(char32_t code, Origin origin) {
  if (code < 0x80) {
    _bytes.push_back(static_cast<char>(code));
    _origins.push_back(origin);
    return;
  }
  std::array<char, 4> bytes{};
  const std::size_t count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code),
                                                 reinterpret_cast<utf8proc_uint8_t*>(bytes.data()));
  append(std::string_view(bytes.data(), count), origin);
}

void AlignedText::append(const AlignedText& other, Range range) {
  _bytes += range.of(other._bytes);
  _origins.insert(_origins.end(), other._origins.data() + range.begin, other._origins.data() + range.end);
}

}  // namespace zoo::tokenizer
