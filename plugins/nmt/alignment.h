#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// Of characters, or of pieces.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin == end; }
};

/// A text that the translation is known to have for a place in the source: a placeholder or a term.
struct Anchor {
  std::size_t place;
  std::u32string text;
};

/// Tells which pieces of a translation render a stretch of its source: those that the model finds likelier
/// when it reads only that stretch than when it reads only the rest. That works with any network, and is
/// sharper than its attention.
class Alignment {
 public:
  /// A word, a sign, an ideograph or an anchor.
  struct Piece : Stretch {
    bool is_word = false;
    std::optional<std::size_t> place;  ///< Of an anchor.
  };

  Alignment(std::string_view translation, std::vector<Anchor> anchors, const Vocabulary& vocabulary);

  std::u32string_view text() const { return _text; }
  const std::vector<Piece>& pieces() const { return _pieces; }
  const std::vector<Token>& tokens() const { return _tokens; }

  /// For each piece, positive if it belongs to the stretch. It takes the log-probabilities of the first
  /// tokens, or of all, under the two sources.
  std::vector<double> affinities(Stretch source, std::span<const float> by_stretch,
                                 std::span<const float> by_rest) const;

 private:
  void cut(std::vector<Anchor> anchors);

  std::u32string _text;
  std::vector<Piece> _pieces;
  std::vector<Token> _tokens;
  std::vector<Stretch> _characters;  // Of each token.
};

}  // namespace zoo::nmt
