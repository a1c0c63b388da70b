#include "models/transformer/foreign_weights.h"

#include <ATen/ATen.h>

#include <cmath>

#include "zoo/text.h"

namespace zoo::transformer {

void ForeignWeights::linear(const std::string& to, const std::vector<std::string>& from,
                            double first_gain) const {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const std::string& name : from) {
    const at::Tensor weight = get(name + ".weight");
    // A convolution's [out, in, taps] becomes the matrix over windows.
    weights.push_back((weight.dim() == 3 ? weight.mT().flatten(1) : weight) *
                      (weights.empty() ? first_gain : 1));
    biases.push_back(has(name + ".bias") ? get(name + ".bias") * (biases.empty() ? first_gain : 1)
                                         : at::zeros({weight.size(0)}));
  }
  keep(to + ".weight", at::cat(weights));
  keep(to + ".bias", at::cat(biases));
}

void ForeignWeights::norm(const std::string& to, const std::string& from) const {
  keep(to + ".weight", get(from + ".weight"));
  if (has(from + ".bias")) keep(to + ".bias", get(from + ".bias"));
}

void ForeignWeights::bart_layers(const std::string& to, const std::string& from, std::int64_t count,
                                 bool is_decoder) const {
  for (std::int64_t layer = 0; layer < count; ++layer) {
    const auto ours = [&](const char* name) { return cat(to, ".layer", layer, '.', name); };
    const auto theirs = [&](const char* name) { return cat(from, ".layers.", layer, '.', name); };
    norm(ours("attention.norm"), theirs("self_attn_layer_norm"));
    linear(ours("attention.projection"),
           {theirs("self_attn.q_proj"), theirs("self_attn.k_proj"), theirs("self_attn.v_proj")});
    linear(ours("attention.output"), {theirs("self_attn.out_proj")});
    norm(ours("feed_forward.norm"), theirs("final_layer_norm"));
    linear(ours("feed_forward.inner"), {theirs("fc1")});
    linear(ours("feed_forward.outer"), {theirs("fc2")});
    if (!is_decoder) continue;
    norm(ours("cross_attention.norm"), theirs("encoder_attn_layer_norm"));
    linear(ours("cross_attention.queries"), {theirs("encoder_attn.q_proj")});
    linear(ours("cross_attention.keys_values"),
           {theirs("encoder_attn.k_proj"), theirs("encoder_attn.v_proj")});
    linear(ours("cross_attention.output"), {theirs("encoder_attn.out_proj")});
  }
}

void ForeignWeights::t5_stack(const std::string& name, const LayerConfig& config, std::int64_t count) const {
  const double gain = std::sqrt(config.head_size);
  const bool is_decoder = name == "decoder";
  keep(name + ".distance_bias.weight",
       get(name + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight") * gain);
  norm(name + ".norm", name + ".final_layer_norm");
  for (std::int64_t layer = 0; layer < count; ++layer) {
    const auto ours = [&](const char* part) { return cat(name, ".layer", layer, '.', part); };
    const auto theirs = [&](int block, const char* part) {
      return cat(name, ".block.", layer, ".layer.", block, '.', part);
    };
    norm(ours("attention.norm"), theirs(0, "layer_norm"));
    linear(ours("attention.projection"),
           {theirs(0, "SelfAttention.q"), theirs(0, "SelfAttention.k"), theirs(0, "SelfAttention.v")}, gain);
    linear(ours("attention.output"), {theirs(0, "SelfAttention.o")});
    const int last = is_decoder ? 2 : 1;
    norm(ours("feed_forward.norm"), theirs(last, "layer_norm"));
    linear(ours("feed_forward.inner"), config.is_gated ? std::vector{theirs(last, "DenseReluDense.wi_0"),
                                                                     theirs(last, "DenseReluDense.wi_1")}
                                                       : std::vector{theirs(last, "DenseReluDense.wi")});
    linear(ours("feed_forward.outer"), {theirs(last, "DenseReluDense.wo")});
    if (!is_decoder) continue;
    norm(ours("cross_attention.norm"), theirs(1, "layer_norm"));
    linear(ours("cross_attention.queries"), {theirs(1, "EncDecAttention.q")}, gain);
    linear(ours("cross_attention.keys_values"),
           {theirs(1, "EncDecAttention.k"), theirs(1, "EncDecAttention.v")});
    linear(ours("cross_attention.output"), {theirs(1, "EncDecAttention.o")});
  }
}

}  // namespace zoo::transformer
