#pragma once

#include <cstdint>

namespace zoo::transformer {

enum class Activation : std::uint8_t { Relu, Gelu, Swish };

/// What the layers of one stack share.
struct LayerConfig {
  std::int64_t width = 512;
  std::int64_t heads = 8;
  std::int64_t feed_forward = 2048;
  Activation activation = Activation::Relu;
  bool is_pre_norm = true;
  /// Above 0, self-attention learns a key and a value for each distance up to this, in place of sinusoids.
  std::int64_t max_distance = 0;

  /// Scales the first weights of what each block adds. A deep stack on little data learns sooner from 0.
  double output_gain = 1;

  double dropout = 0;  ///< On embeddings, and on what each block adds.
  double attention_dropout = 0;
  double feed_forward_dropout = 0;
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
