#pragma once

#include <functional>

#include "plugins/qe/batcher.h"
#include "plugins/qe/settings.h"

namespace zoo::qe {

/// Probabilities of being bad, HTER, and scores on the user's scale, as an Estimator's logits are laid out.
using Judge = std::function<quality::Estimator::Judgement(const Batch& batch)>;

/// It refers to the lexicon. `thresholds` is the Estimator's.
std::unique_ptr<Predictor> make_predictor(const Lexicon& lexicon, Judge judge, const at::Tensor& thresholds,
                                          const PredictionSettings& settings);

/// The sources and the translations. Throws an InputError if those are missing.
std::vector<InputFile> pair_files(const Corpus& corpus);

/// As the results have it.
double rounded(double value);

}  // namespace zoo::qe
