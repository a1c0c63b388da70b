#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/search/guide.h"
#include "plugins/nmt/glossary/glossary.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What one translation must start with, hold and lack. It goes by the text, however that is cut into tokens.
class Wording : public search::Guide {
 public:
  /// What is the same for all.
  struct Rules {
    Vocabulary vocabulary;  ///< The target's.
    PhraseFinder banned;
    bool inflects = false;
  };

  /// `rules` outlives it. See TermSettings::start.
  Wording(const Rules& rules, std::span<const Term> terms, const std::string& start);

  /// The text of a hypothesis, unless it breaks a rule.
  std::optional<std::string> read(std::span<const Token> tokens) const;

  std::span<const Token> opening() const override { return _opening; }
  std::size_t goal() const override { return _goal; }
  std::size_t progress(std::span<const Token> tokens) const override;
  std::vector<Token> wishes(std::span<const Token> tokens) const override;
  bool allows(std::span<const Token> tokens) const override;

 private:
  struct Form {
    std::u32string text;
    std::vector<Token> tokens;
    bool only_opens;  // It has a capital for the start of a sentence.
  };

  /// A term's translation, so many times.
  struct Need {
    const GlossaryEntry* entry;
    std::vector<Form> forms;
    std::size_t times = 0;
    std::size_t weight = 1;  // The progress that each time is worth: the tokens of the longest form.
  };

  Need need_for(const GlossaryEntry& entry) const;
  void take_start(const std::string& start);

  std::string spelt(std::span<const Token> tokens) const;
  std::size_t times_met(const Need& need, std::u32string_view text) const;
  /// What the tokens still lack of the start.
  std::string_view rest_of_start(std::span<const Token> tokens) const;
  bool has_banned(std::u32string_view text) const;

  const Rules& _rules;
  std::vector<Need> _needs;
  std::size_t _goal = 0;
  std::string _start;
  std::string _spelt_start;     // The same, as the vocabulary has it.
  std::vector<Token> _opening;  // All but its end, which may be cut otherwise once the word is complete.
  std::string _open_end;
};

}  // namespace zoo::nmt
