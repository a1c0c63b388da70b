#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::asr {

/// How often each character occurs.
using CharacterCounts = std::map<char32_t, std::int64_t>;

/// What the outputs of a CTC head spell. A letter keeps its id in every later fine-tune, and new ones come as
/// a block at the end, so the head inherits each earlier block of rows as a tensor of the same name and
/// shape.
class Alphabet {
 public:
  static inline const std::string asset_name = "alphabet.json";

  /// That of a model without a head.
  Alphabet() = default;
  /// Markers, such as the blank, are "", and the end of a word is " ".
  Alphabet(std::vector<std::string> letters, Token blank);

  static Alphabet from_asset(std::string_view asset);
  std::string to_asset() const;

  Token blank() const { return _blank; }
  const std::vector<std::int64_t>& block_sizes() const { return _block_sizes; }
  /// The letters of a script that a fine-tune has left behind, which the head must never give.
  const std::vector<Token>& dropped() const { return _dropped; }

  /// Whatever the letter case. Punctuation that it lacks ends a word, and other such characters are left out.
  std::vector<Token> encode(std::string_view transcript) const;
  std::string decode(std::span<const Token> tokens) const;
  const std::string& letter(Token token) const { return _letters.at(token); }

  /// Adds the characters that a model must be able to write for this transcript.
  void count(std::string_view transcript, CharacterCounts& counts) const;
  /// The alphabet that spells them all. It logs what has changed.
  Alphabet fitted_to(const CharacterCounts& counts) const;

 private:
  void index_letters();
  /// The blank if it has none.
  Token find(char32_t character) const;
  std::u32string spoken(std::string_view transcript) const;
  std::vector<std::string> drop_unused(const CharacterCounts& counts);

  std::vector<std::string> _letters;
  Token _blank = 0;
  std::vector<std::int64_t> _block_sizes;
  std::vector<Token> _dropped;
  std::map<char32_t, Token> _ids;  // Also by each letter's small form.
};

}  // namespace zoo::asr
