#include "plugins/asr/wav2vec2/alphabet.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

constexpr std::size_t most_letters_named = 60;

/// One by one, so that a sigma does not depend on its place in a word.
char32_t small_form(char32_t character) {
  return lower_case({&character, 1}).at(0);
}

bool has_small_letters(std::string_view text) {
  static const Pattern small_letter(R"(\p{Ll})");
  return !small_letter.find_all(text).empty();
}

void report_letters(const char* change, std::vector<std::string> letters) {
  if (letters.empty()) return;
  for (std::string& letter : letters) letter = quote(letter);
  inform("The alphabet ", change, ' ', count_of(std::ssize(letters), "character"), ": ",
         join(letters, " ", most_letters_named));
}

}  // namespace

Alphabet::Alphabet(std::vector<std::string> letters, Token blank)
    : _letters(std::move(letters)), _blank(blank), _block_sizes{std::ssize(_letters)} {
  index_letters();
}

Alphabet Alphabet::from_asset(std::string_view asset) {
  const nlohmann::json stored = nlohmann::json::parse(asset);
  Alphabet alphabet;
  stored.at("letters").get_to(alphabet._letters);
  stored.at("blank").get_to(alphabet._blank);
  stored.at("block_sizes").get_to(alphabet._block_sizes);
  stored.at("dropped").get_to(alphabet._dropped);
  if (std::reduce(alphabet._block_sizes.begin(), alphabet._block_sizes.end()) !=
      std::ssize(alphabet._letters)) {
    throw InputError(cat("the model's ", asset_name, " is damaged."));
  }
  alphabet.index_letters();
  return alphabet;
}

std::string Alphabet::to_asset() const {
  return nlohmann::json{
      {"letters", _letters}, {"blank", _blank}, {"block_sizes", _block_sizes}, {"dropped", _dropped}}
      .dump();
}

void Alphabet::index_letters() {
  _ids.clear();
  for (Token id = 0; id < std::ssize(_letters); ++id) {
    const std::u32string letter = to_code_points(_letters[id]);
    if (letter.size() != 1) continue;
    _ids[letter[0]] = id;
    _ids.emplace(small_form(letter[0]), id);
  }
}

Token Alphabet::find(char32_t character) const {
  auto found = _ids.find(character);
  if (found == _ids.end()) found = _ids.find(small_form(character));
  return found == _ids.end() ? _blank : found->second;
}

std::u32string Alphabet::spoken(std::string_view transcript) const {
  const std::u32string written = to_code_points(tidy(transcript));
  std::u32string kept = written;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (written[i] == U'\'' || written[i] == U'\u2019') {
      const bool is_inside = i > 0 && i + 1 < written.size() && is_word_character(written[i - 1]) &&
                             is_word_character(written[i + 1]);
      const bool has_only_curly = find(U'\'') == _blank && find(U'\u2019') != _blank;
      const char32_t apostrophe = has_only_curly ? U'\u2019' : U'\'';
      kept[i] = is_inside ? apostrophe : U' ';
    } else if (!is_word_character(written[i]) && find(written[i]) == _blank) {
      kept[i] = U' ';
    }
  }
  return to_code_points(tidy(to_utf8(kept)));
}

std::vector<Token> Alphabet::encode(std::string_view transcript) const {
  std::vector<Token> tokens;
  for (const char32_t character : spoken(transcript)) {
    if (const Token token = find(character); token != _blank) tokens.push_back(token);
  }
  return tokens;
}

std::string Alphabet::decode(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) text += letter(token);
  return tidy(text);
}

void Alphabet::count(std::string_view transcript, CharacterCounts& counts) const {
  for (const char32_t character : spoken(transcript)) ++counts[character];
}

std::vector<std::string> Alphabet::drop_unused(const CharacterCounts& counts) {
  std::set<Token> used;
  for (const auto& [character, count] : counts) used.insert(find(character));
  std::vector<std::string> unused;
  for (Token id = 0; id < std::ssize(_letters); ++id) {
    if (_letters[id].empty() || used.contains(id)) continue;
    unused.push_back(std::exchange(_letters[id], ""));
    _dropped.push_back(id);
  }
  return unused;
}

Alphabet Alphabet::fitted_to(const CharacterCounts& counts) const {
  std::u32string characters;
  std::int64_t known = 0;
  std::int64_t unknown = 0;
  for (const auto& [character, count] : counts) {
    characters += character;
    if (character != U' ') (find(character) == _blank ? unknown : known) += count;
  }
  const bool was_in_capitals = !has_small_letters(join(_letters, ""));
  const bool is_in_capitals = was_in_capitals && !has_small_letters(to_utf8(characters));

  Alphabet fitted = *this;
  if (_letters.empty()) fitted._letters = {""};
  if (was_in_capitals && !is_in_capitals) {
    for (std::string& letter : fitted._letters) {
      std::u32string small = to_code_points(letter);
      std::ranges::transform(small, small.begin(), small_form);
      letter = to_utf8(small);
    }
  }
  // Within its own script, a letter that a small corpus happens to lack is still worth having.
  if (unknown > known) report_letters("loses", fitted.drop_unused(counts));

  std::set<std::string> added;
  for (const char32_t character : characters) {
    if (find(character) != _blank) continue;
    added.insert(to_utf8(std::u32string(1, is_in_capitals ? character : small_form(character))));
  }
  report_letters("gains", {added.begin(), added.end()});
  fitted._letters.insert(fitted._letters.end(), added.begin(), added.end());
  if (!added.empty()) fitted._block_sizes.push_back(std::ssize(fitted._letters) - std::ssize(_letters));
  fitted.index_letters();
  return fitted;
}

}  // namespace zoo::asr
