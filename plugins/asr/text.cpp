#include "plugins/asr/text.h"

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

}  // namespace zoo::asr
