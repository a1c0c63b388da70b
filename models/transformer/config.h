#pragma once

#include <cstdint>

#include "models/ops/activation_kind.h"

namespace zoo::transformer {

using ops::Activation;

/// How a stack knows the order of its elements.
enum class Positions : std::uint8_t {
  Sinusoids,
  Learnt,            ///< An embedding for each of the first `max_distance`.
  Relative,          ///< Self-attention learns a key and a value for each distance up to `max_distance`.
  Buckets,           ///< T5's: one bias for each head and range of distances, the last of which starts at
                     ///< `max_distance`.
  FairseqSinusoids,  ///< They start at position 2, and their rates end at exactly 1 / 10000.
};

/// What the layers of one stack share.
struct LayerConfig {
  std::int64_t width = 512;
  std::int64_t heads = 8;
  std::int64_t feed_forward = 2048;
  Activation activation = Activation::Relu;
  bool is_pre_norm = true;
  Positions positions = Positions::Sinusoids;
  std::int64_t max_distance = 0;
  std::int64_t buckets = 32;

  std::int64_t head_size = 0;  ///< 0 shares the width among the heads.
  bool is_gated = false;       ///< In the feed-forward layers.
  bool is_rms_norm = false;
  double norm_epsilon = 1e-5;
  bool scales_embedding = true;  ///< By the root of the width.
  bool norms_embedding = false;  ///< After the positions are added.

  /// Scales the first weights of what each block adds. A deep stack on little data learns sooner from 0.
  double output_gain = 1;

  double dropout = 0;  ///< On embeddings, and on what each block adds.
  double attention_dropout = 0;
  double feed_forward_dropout = 0;

  /// Of all heads together.
  std::int64_t attention_width() const { return head_size > 0 ? heads * head_size : width; }
};

/// Which of the source's embeddings, the target's and the output matrix are one.
enum class Tying : std::uint8_t { All, Output, None };

struct EncoderDecoderConfig {
  LayerConfig layer;
  std::int64_t encoder_layers = 6;
  std::int64_t decoder_layers = 6;
  std::int64_t source_vocabulary = 0;
  std::int64_t target_vocabulary = 0;
  Tying tying = Tying::All;
};

}  // namespace zoo::transformer
