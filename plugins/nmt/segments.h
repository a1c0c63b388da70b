#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/glossary/glossary.h"
#include "plugins/nmt/passage.h"
#include "plugins/nmt/settings.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/pattern.h"

namespace zoo::nmt {

/// A stretch of a line that is translated by itself.
struct Segment {
  Passage passage;
  Prompt prompt;
  std::vector<Token> tokens;  ///< Of the passage as it is written.
  bool is_attached = false;   ///< No blank parts it from the one before.
  bool is_part = false;       ///< Of a sentence.
  std::string start;          ///< What its translation must begin with.

  /// True if there is nothing to translate, such as no letter or digit outside its spans.
  bool is_copied() const;
  /// Whether it has numbered tags, and is translated without them.
  bool hides_tags() const;
};

class Segmenter {
 public:
  Segmenter(const Vocabularies& vocabularies, const Settings& settings);

  /// One or more, which together hold the whole line. They have no tokens yet.
  std::vector<Segment> sentences(std::string_view line) const;
  /// One of those with its tokens, in several parts if it is too long.
  std::vector<Segment> encode(Segment sentence) const;

  /// None if it has no place to cut.
  std::vector<Segment> halves(const Segment& segment) const;
  /// Each span, and each stretch between two.
  std::vector<Segment> around_spans(const Segment& segment) const;
  /// With a span for each term, which holds its translation.
  std::vector<Segment> with_fixed_terms(const Segment& segment) const;

  std::size_t max_tokens(const Segment& segment) const;
  const Prefixer& prefixer() const { return _prefixer; }
  const Glossary& glossary() const { return _glossary; }

 private:
  Segmenter(const Vocabularies& vocabularies, const Settings& settings, const DecodeSettings& decode,
            const TermSettings& terms);

  std::vector<Segment> split(std::string_view line) const;
  bool needs_fixing(const Term& term, const Passage& passage) const;
  void fit(Segment segment, std::vector<Segment>& segments) const;
  std::vector<Segment> encoded(std::vector<Segment> parts) const;

  Vocabulary _source;
  Vocabulary _target;
  Alphabet _alphabet;
  Prefixer _prefixer;
  Glossary _glossary;
  std::optional<Pattern> _own_placeholders;
  std::string _start;
  std::size_t _max_sentence;
  std::size_t _max_document;
  std::int64_t _positions;
  bool _always_splits;
  bool _finds_placeholders;
  bool _finds_unspellable;
};

/// Whether a blank belongs between two sentences, or two parts of one. Chinese and Japanese have none.
bool needs_blank(std::string_view before, std::string_view after);

}  // namespace zoo::nmt
