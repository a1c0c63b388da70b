#include "plugins/asr/text.h"

#include <zlib.h>

#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::asr {

std::string normalise(std::string_view text) {
  const std::u32string lower = lower_case(to_code_points(tidy(text)));
  std::u32string kept = lower;
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (is_word_character(lower[i])) continue;
    const bool is_inside =
        i > 0 && i + 1 < lower.size() && is_word_character(lower[i - 1]) && is_word_character(lower[i + 1]);
    kept[i] = is_inside && (lower[i] == U'\'' || lower[i] == U'\u2019') ? U'\'' : U' ';
  }
  return tidy(to_utf8(kept));
}

const char* blank_between(std::string_view before, std::string_view after) {
  if (before.empty()) return "";
  static const Pattern unspaced(
      R"([\p{sc:Han}\p{sc:Hiragana}\p{sc:Katakana}\x{3001}-\x{303F}\x{30FC}\x{FF01}-\x{FF65}])");
  constexpr std::size_t longest_character = 4;
  const std::u32string end =
      to_code_points(before.substr(before.size() - std::min(before.size(), longest_character)));
  const std::u32string joint = end.back() + to_code_points(after.substr(0, longest_character)).substr(0, 1);
  return unspaced.find_all(to_utf8(joint)).empty() ? " " : "";
}

double compression_ratio(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> room(size);
  compress(room.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size());
  return static_cast<double>(text.size()) / static_cast<double>(size);
}

}  // namespace zoo::asr
