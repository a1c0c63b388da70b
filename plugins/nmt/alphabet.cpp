#include "plugins/nmt/alphabet.h"

#include <algorithm>

#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

constexpr char32_t past_ascii = 0x80;
constexpr char32_t past_unicode = 0x110000;

std::u32string from_first_beyond_ascii(std::string_view text) {
  return to_code_points(
      {std::ranges::find_if(text, [](unsigned char byte) { return byte >= past_ascii; }), text.end()});
}

}  // namespace

Alphabet::Alphabet(std::string_view characters) : _is_known(past_ascii, true) {
  _is_known.resize(past_unicode);
  add(characters);
}

void Alphabet::add(std::string_view text) {
  for (const char32_t c : from_first_beyond_ascii(text)) _is_known.at(c) = true;
}

bool Alphabet::lacks_any_of(std::string_view text) const {
  return !_is_known.empty() && std::ranges::any_of(from_first_beyond_ascii(text), [&](char32_t c) {
    return !_is_known[c] && !_is_known[lower_case({&c, 1})[0]];
  });
}

std::string Alphabet::characters() const {
  std::u32string known;
  for (char32_t c = past_ascii; c < _is_known.size(); ++c) {
    if (_is_known[c]) known += c;
  }
  return to_utf8(known);
}

}  // namespace zoo::nmt
