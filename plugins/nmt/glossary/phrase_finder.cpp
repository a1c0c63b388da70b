#include "plugins/nmt/glossary/phrase_finder.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "plugins/nmt/passage.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// Apostrophes and hyphens come in several forms.
char32_t folded_character(char32_t c) {
  if (c == U'\u2019') return U'\'';
  if (c == U'\u2010' || c == U'\u2011') return U'-';
  return static_cast<char32_t>(u_foldCase(static_cast<UChar32>(c), U_FOLD_CASE_DEFAULT));
}

}  // namespace

PhraseFinder::PhraseFinder(std::span<const std::string> phrases, Matching matching) : _matching(matching) {
  for (std::size_t phrase = 0; phrase < phrases.size(); ++phrase) {
    const std::u32string written = to_code_points(tidy(phrases[phrase]));
    Key key{written, written, phrase};
    std::ranges::transform(written, key.folded.begin(), folded_character);
    if (!written.empty()) _keys.push_back(std::move(key));
  }
  // Capitals sort first, so "US" is tried before "us".
  std::ranges::sort(_keys, {}, [](const Key& key) { return std::tie(key.folded, key.written); });
}

bool PhraseFinder::has_case_of(const Key& key, std::u32string_view text) const {
  return std::ranges::equal(key.written, text, [&](char32_t own, char32_t found) {
    if (_matching.letter_case == Matching::Case::Exact) return is_upper_case(own) == is_upper_case(found);
    return _matching.letter_case == Matching::Case::Any || !is_upper_case(own) || is_upper_case(found);
  });
}

std::vector<PhraseFinder::Match> PhraseFinder::find(std::u32string_view text) const {
  std::vector<Match> matches;
  for (std::size_t begin = 0; !empty() && begin < text.size(); ++begin) {
    if (!is_word_edge(text, begin)) continue;
    std::optional<Match> longest;
    std::span<const Key> keys = _keys;
    for (std::size_t length = 1; !keys.empty() && begin + length <= text.size(); ++length) {
      const auto last_of = [&](const Key& key) {
        return key.folded.size() < length ? U'\0' : key.folded[length - 1];
      };
      const auto alike =
          std::ranges::equal_range(keys, folded_character(text[begin + length - 1]), {}, last_of);
      keys = {alike.begin(), alike.end()};
      if (!_matching.allows_ending && !is_word_edge(text, begin + length)) continue;
      const std::u32string_view stretch = text.substr(begin, length);
      for (const Key& key : keys) {
        if (key.folded.size() != length) break;
        const bool is_first = !longest || longest->end < begin + length;
        if (key.written == stretch || (is_first && has_case_of(key, stretch))) {
          longest = Match{begin, begin + length, key.phrase};
        }
      }
    }
    if (!longest) continue;
    while (!is_word_edge(text, longest->end)) ++longest->end;
    matches.push_back(*longest);
    begin = longest->end - 1;
  }
  return matches;
}

std::string capitalised(const std::string& phrase) {
  std::u32string text = to_code_points(phrase);
  if (text.empty() || std::ranges::any_of(text, is_upper_case)) return phrase;
  text[0] = static_cast<char32_t>(u_totitle(static_cast<UChar32>(text[0])));
  return to_utf8(text);
}

}  // namespace zoo::nmt
