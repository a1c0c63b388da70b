#pragma once

#include <optional>

#include "models/quality/estimator.h"
#include "plugins/qe/lexicon.h"
#include "plugins/qe/subwords.h"
#include "zoo/packing.h"
#include "zoo/task.h"

namespace zoo::qe {

/// Packs windows end to end, with their labels, into the tensors that both networks take.
class Batcher {
 public:
  /// It refers to the lexicon. An expert needs no `counts`.
  Batcher(const Lexicon& lexicon, const CountFeatures* counts);

  struct Trust {
    const PhraseCounter& left_out;
    bool is_fair;  ///< False if the expert has learnt the answer.
  };

  /// The window of a translation that has no labels.
  void add(const Window& window, const Trust& trust = {PhraseCounter(), true});
  /// For an encoder, each window must also be added as it was written. The words are its whole lines'.
  void add_written(const Window& window, const WrittenWords& source, const WrittenWords& translation);
  /// All of a segment's windows, and its labels.
  void add(const Segment& segment, const Trust& trust);

  Batch finish() const;

 private:
  const Lexicon& _lexicon;
  const CountFeatures* _counts;
  std::optional<SubwordBatch> _subwords;
  PackedTokens _source;  // By token.
  PackedTokens _target;
  std::vector<std::int64_t> _words;  // The target's rows that are no markers.
  std::vector<float> _source_features;
  std::vector<float> _target_features;
  std::vector<float> _is_fair;
  std::vector<float> _word_labels;
  std::vector<float> _gap_labels;
  std::vector<float> _certain_gaps;
  std::vector<std::int64_t> _segment_of;  // By window.
  std::vector<float> _shares;
  std::vector<float> _hter;  // By segment.
  std::vector<float> _rough_hter;
  std::vector<float> _certain_hter;
  std::vector<float> _scores;
};

quality::Estimator::Input input_of(const Batch& batch);

/// A window's part in its segment's HTER.
float share_of(const Window& window, const Segment& segment, std::size_t windows);

/// 1 if one side is empty and 0 if both are; otherwise unknown. It is also an empty translation's one gap.
float certain_hter(const Segment& segment);

}  // namespace zoo::qe
