#pragma once

#include <optional>

#include "plugins/qe/counts.h"
#include "plugins/qe/words.h"
#include "zoo/family.h"
#include "zoo/text_encoder.h"

namespace zoo::qe {

/// All that a model learnt of its text before training.
struct Lexicon {
  explicit Lexicon(const Assets& assets);

  /// Whether the expert was kept from this segment's post-edit. One that has learnt a post-edit would give
  /// the segment features too good to be true.
  bool is_withheld(const Segment& segment) const;

  /// The same, also for an expert that was trained by itself, on text that may hold this source.
  bool is_new_to_expert(const Segment& segment) const;
  /// False if the estimator had next to no such segments, and so knows nothing of how far to trust it.
  bool trusts_expert() const;

  /// False for a segment that is held out. Taking it off the counts again would not do: the estimator learns
  /// the totals, and reads a segment's labels from what is missing.
  bool is_counted(const Segment& segment) const;

  const CountFeatures* count_features() const { return counts ? &*counts : nullptr; }

  WordList source;
  WordList target;
  std::optional<CountFeatures> counts;  ///< An expert alone has none.
  double withheld_share = 1;            ///< All, for an expert with texts of its own.
  double fair_share = 1;                ///< Of the training segments, those new to the expert.
  std::vector<std::uint32_t> learnt;    ///< Sorted hashes of such an expert's sources.
  double last_uncounted_lot = -1;
  bool has_hter = false;  ///< These three tell what the training data had labels for.
  bool has_word_tags = false;
  bool has_gap_tags = false;
  double mean_hter = 0;
  bool has_scores = false;
  double mean_score = 0;
  double score_deviation = 1;
  TextForm form = TextForm::Tokenised;  ///< Of the training text.
  TextEncoder encoder;                  ///< A task that has one puts it here.
};

/// Whether the good translations are of the lines that an estimator learns from, so that some must be
/// withheld.
bool is_about_judged_lines(const Corpus& corpus);

/// Segments with one source give each other away.
std::uint64_t group_of(const Segment& segment);

bool has_lexicon(const Assets& assets);

Assets prepare_lexicon(const Context& context, const Inputs& train, const Assets* inherited);

}  // namespace zoo::qe
