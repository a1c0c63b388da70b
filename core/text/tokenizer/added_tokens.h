#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/models.h"
#include "core/text/tokenizer/normalizers.h"

namespace zoo::tokenizer {

/// A token that is taken out of a text before the rest is cut.
struct AddedToken {
  Token id = 0;
  std::string content;
  bool is_special = false;     ///< Decoding leaves it out.
  bool is_normalized = false;  ///< It is looked for after normalisation.
  bool is_single_word = false;
  bool strips_left = false;
  bool strips_right = false;
};

std::vector<AddedToken> read_added_tokens(const Field& field, const Model& model);

/// Finds added tokens in a text: the leftmost first, and of those the longest.
class AddedTokenFinder {
 public:
  AddedTokenFinder() = default;
  /// For those that are looked for in raw text, or with a `normalizer` for the others.
  AddedTokenFinder(const std::vector<AddedToken>& tokens, const Normalizer* normalizer);

  /// Their ranges take in the white space that they strip.
  std::vector<Piece> operator()(std::string_view text) const;

 private:
  std::vector<AddedToken> _tokens;
  Trie _trie;
  std::array<bool, 256> _is_initial{};
};

}  // namespace zoo::tokenizer
