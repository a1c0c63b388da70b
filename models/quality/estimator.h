#pragma once

#include <vector>

#include "models/quality/expert.h"
#include "models/transformer/lstm.h"

namespace zoo::quality {

/// Judges a translation: BiLSTMs over its tokens and an expert's or an encoder's features, with attention to
/// the source between.
class Estimator : public transformer::Layer {
 public:
  struct Config {
    std::int64_t width = 128;
    double dropout = 0;
    std::int64_t source_vocabulary = 0;
    std::int64_t target_vocabulary = 0;
    std::int64_t source_features = 0;
    std::int64_t target_features = 0;
    std::int64_t expert_width = 0;    ///< 0 without an expert.
    std::int64_t encoder_width = 0;   ///< 0 without a pretrained encoder.
    std::int64_t encoder_layers = 0;  ///< With its embeddings.
  };

  struct Input {
    Sequences source;
    Sequences target;            ///< With a marker at each end.
    at::Tensor source_features;  ///< [tokens, ...], as the target's.
    at::Tensor target_features;
    at::Tensor is_word;  ///< [target tokens]: 0 for the markers.
    at::Tensor
        is_fair;  ///< [target tokens, 1]: 0 for the markers, and where the expert has learnt the answer.
    at::Tensor source_states;  ///< [tokens, encoder width], as the target's: from `mix`.
    at::Tensor target_states;
  };

  /// The tags are logits of being bad.
  struct Judgement {
    at::Tensor words;   ///< [target tokens]
    at::Tensor gaps;    ///< [target tokens]: the gap after each.
    at::Tensor hter;    ///< [sequences], not clamped.
    at::Tensor scores;  ///< [sequences], in standard deviations. Only with an encoder.
  };

  explicit Estimator(const Config& config);

  Judgement operator()(const Input& input, const Expert* expert) const;

  /// A learnt mean of an encoder's layers.
  at::Tensor mix(const std::vector<at::Tensor>& layers) const;

  at::Tensor thresholds;  ///< A buffer: the probabilities above which a word and a gap are bad.

 private:
  using Linear = transformer::Linear;
  struct Recurrence {
    std::shared_ptr<transformer::Lstm> forward;
    std::shared_ptr<transformer::Lstm> backward;
  };

  Recurrence add_recurrence(const std::string& name, std::int64_t width);
  at::Tensor drop(const at::Tensor& x, double share = 1) const;

  double _dropout;
  at::Tensor _source_embedding;
  at::Tensor _target_embedding;
  std::shared_ptr<Linear> _source_features;
  std::shared_ptr<Linear> _target_features;
  std::shared_ptr<Linear> _expert_memory;  // These three are null without an expert.
  std::shared_ptr<Linear> _expert_states;
  std::shared_ptr<Linear> _expert_mismatch;
  at::Tensor _layer_scores;  // These five are only there with an encoder.
  std::shared_ptr<transformer::LayerNorm> _encoder_norm;
  std::shared_ptr<Linear> _encoder_source;
  std::shared_ptr<Linear> _encoder_target;
  std::shared_ptr<Linear> _sentences;
  std::shared_ptr<transformer::FeedForward> _source_mixer;
  std::shared_ptr<transformer::FeedForward> _target_mixer;
  Recurrence _first;
  std::shared_ptr<Linear> _narrow;
  std::shared_ptr<transformer::CrossAttention> _attention;
  Recurrence _second;
  std::shared_ptr<Linear> _words;
  std::shared_ptr<Linear> _gaps;
  at::Tensor _edit_weights;  // Edits for a bad word, a bad gap, a sentence and any word.
};

}  // namespace zoo::quality
