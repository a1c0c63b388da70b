#pragma once

#include <span>

#include "plugins/nmt/glossary/wording.h"
#include "plugins/nmt/judge/judge.h"
#include "plugins/nmt/judge/step_factory.h"
#include "plugins/nmt/segments.h"
#include "plugins/nmt/translation.h"

namespace zoo::nmt {

/// Translates raw text, for prediction and for validation alike. The model's own translation stands unless it
/// is flawed; then the segment is tried again, with more and more help.
class Translator {
 public:
  static constexpr int most_halvings = 3;

  Translator(StepFactory steps, const Vocabularies& vocabularies, const Settings& settings, Judge judge);

  const Segmenter& segmenter() const { return _segmenter; }
  const Judge& judge() const { return _judge; }
  /// How many segments a thread decodes at a time. At first it is all that it is given.
  void set_batch_size(std::int64_t segments) { _batch_size = segments; }

  /// None depends on the others. A flawed one is halved up to `halvings` times.
  std::vector<Translation> translate(std::span<const Segment* const> segments,
                                     int halvings = most_halvings) const;
  std::vector<Translation> translate_lines(std::span<const std::string> lines) const;

 private:
  enum class Help : std::uint8_t { None, StandIns, Constraints };
  struct Trial;
  struct Untagged;
  using Hypotheses = std::vector<search::Hypothesis>;

  const DecodeSettings& decoding_of(const Segment& segment) const;
  bool suits(const Segment& segment, Help help) const;
  void prepare(Trial& trial, Help help) const;
  std::vector<Token> framed(const Prompt& prompt, std::span<const Token> tokens) const;
  std::vector<Hypotheses> search(std::span<Trial* const> trials, const search::Options& options) const;
  void run(std::vector<Trial*> trials, Help help, bool avoids_unknown) const;
  std::optional<Translation> accept(const Trial& trial, const Hypotheses& hypotheses) const;
  /// Nothing for a segment whose spans or terms no search could place.
  std::vector<std::optional<Translation>> attempt(std::span<const Segment* const> segments) const;
  std::vector<Translation> translate_and_mend(std::span<const Segment* const> segments, int halvings) const;
  void put_tags_back(std::span<const Untagged> sentences, std::span<Translation> translations) const;
  std::vector<Translation> translate_wholes(const std::vector<std::vector<Segment>>& wholes,
                                            int halvings) const;

  StepFactory _steps;
  Judge _judge;
  Segmenter _segmenter;
  Vocabulary _source;
  Vocabulary _target;
  Wording::Rules _wording;
  std::vector<DecodeSettings> _decodings;  // By a checkpoint's task, and last for none.
  double _length_ratio;
  std::int64_t _positions;
  bool _mends;
  bool _reads_annotations = false;  // It was trained with data.term_share.
  bool _copies_terms = false;       // It is likely to, if the source has them in the target's language.
  std::int64_t _batch_size = INT32_MAX;
};

}  // namespace zoo::nmt
