#include "core/text/tokenizer/character_map.h"

#include <utf8proc.h>

#include <cstring>

#include "zoo/error.h"

namespace zoo::tokenizer {
namespace {

constexpr std::size_t max_whole_grapheme = 5;

std::size_t grapheme_end(std::string_view text, std::size_t at) {
  utf8proc_int32_t state = 0;
  Character last = character_at(text, at);
  for (at += last.size; at < text.size(); at += last.size) {
    const Character next = character_at(text, at);
    if (utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(last.code),
                                         static_cast<utf8proc_int32_t>(next.code), &state)) {
      break;
    }
    last = next;
  }
  return at;
}

/// Each new character stands for an old one in turn, and any more for the last.
void append_in_place_of(AlignedText& result, std::string_view replacement, const AlignedText& text,
                        Range old) {
  for (std::size_t at = 0; at < replacement.size();) {
    const std::size_t size = character_at(replacement, at).size;
    result.append(replacement.substr(at, size), text.origin(old.begin));
    at += size;
    const std::size_t next = old.begin + character_at(text.bytes(), old.begin).size;
    if (next < old.end) old.begin = next;
  }
}

}  // namespace

CharacterMap::CharacterMap(std::string_view rules) {
  std::uint32_t trie_bytes = 0;
  if (rules.size() > sizeof(trie_bytes)) std::memcpy(&trie_bytes, rules.data(), sizeof(trie_bytes));
  if (trie_bytes >= sizeof(std::uint32_t) && trie_bytes < rules.size() - sizeof(trie_bytes)) {
    _units.resize(trie_bytes / sizeof(std::uint32_t));
    std::memcpy(_units.data(), &rules[sizeof(trie_bytes)], _units.size() * sizeof(std::uint32_t));
    _replacements = rules.substr(sizeof(trie_bytes) + trie_bytes);
  }
  if (_units.empty() || valid_prefix(_replacements) < _replacements.size()) {
    throw InputError("tokenizer.json has a damaged precompiled_charsmap. Download or save it again.");
  }
  for (char byte = ' '; byte <= '~'; ++byte) _is_plain[static_cast<unsigned char>(byte)] = !find({&byte, 1});
}

std::optional<std::string_view> CharacterMap::find(std::string_view text) const {
  const auto offset_of = [](std::uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); };
  std::size_t node = offset_of(_units[0]);
  for (const unsigned char byte : text) {
    node ^= byte;
    if (byte == 0 || node >= _units.size() || (_units[node] & 0x800000FFU) != byte) break;
    const bool ends_rule = (_units[node] & 0x100U) != 0;
    node ^= offset_of(_units[node]);
    if (!ends_rule || node >= _units.size()) continue;
    const std::size_t at = _units[node] & 0x7FFFFFFFU;
    if (at < _replacements.size() && !continues_character(_replacements[at])) return &_replacements[at];
  }
  return std::nullopt;
}

AlignedText CharacterMap::operator()(const AlignedText& text) const {
  const std::string_view bytes = text.bytes();
  AlignedText result(bytes.size());
  std::size_t copied = 0;
  const auto replace = [&](Range old) {
    const std::optional<std::string_view> replacement = find(old.of(bytes));
    if (!replacement) return false;
    result.append(text, {copied, old.begin});
    append_in_place_of(result, *replacement, text, old);
    copied = old.end;
    return true;
  };
  for (std::size_t at = 0; at < bytes.size();) {
    if (_is_plain[static_cast<unsigned char>(bytes[at])] &&
        (at + 1 == bytes.size() || is_ascii(bytes[at + 1]))) {
      ++at;
      continue;
    }
    const std::size_t end = grapheme_end(bytes, at);
    const bool is_single = at + character_at(bytes, at).size == end;
    if (!is_single && end - at <= max_whole_grapheme && replace({at, end})) at = end;
    while (at < end) {
      const std::size_t size = character_at(bytes, at).size;
      replace({at, at + size});
      at += size;
    }
  }
  result.append(text, {copied, bytes.size()});
  return result;
}

}  // namespace zoo::tokenizer
