#pragma once

#include <optional>

#include "plugins/nmt/passage.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// Shows a model a passage's spans as X1, X2 and so on, which it takes for names and copies, and puts them
/// back into its translation. To a model that cannot spell those, each is the unknown token.
class StandIns {
 public:
  StandIns(const Passage& passage, const Vocabulary& source, const Vocabulary& target);

  /// For the model to translate.
  const std::string& text() const { return _text; }
  bool are_unknown_tokens() const { return _letter == 0; }
  /// The start of a translation, as the model would have written it.
  std::string hide(std::string start);
  /// The target's tokens for each that such a start lacks, in the order of the source.
  std::vector<std::vector<Token>> phrases() const;

  /// Nothing if it `needs_each_once`, and that is not so.
  std::optional<std::string> restore(std::string_view translation, bool needs_each_once) const;

 private:
  /// Neighbouring spans, which share a stand-in, and the characters beside them.
  struct Group {
    std::string text;
    char32_t before;
    char32_t after;
    bool is_in_start = false;

    /// German makes compounds of names, which would lengthen an address or follow an opening tag.
    bool takes_hyphen() const;
  };

  std::string name(std::size_t group) const;

  Vocabulary _target;
  char _letter = 0;
  std::string _head;  // Markup at either end is kept from the model.
  std::string _tail;
  std::vector<Group> _groups;
  std::string _text;
};

/// As Vocabulary::decode, but the unknown token always shows.
std::string spell_out(std::span<const Token> tokens, const Vocabulary& vocabulary);

/// What it shows as.
std::string_view unknown_mark(const Vocabulary& vocabulary);

/// A text that no vocabulary has a token for.
inline constexpr std::string_view unknown_text = "\U0010FFFD";

}  // namespace zoo::nmt
