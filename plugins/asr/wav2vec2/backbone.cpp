#include "plugins/asr/wav2vec2/backbone.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "models/transformer/foreign_weights.h"
#include "plugins/asr/audio.h"
#include "zoo/backbone.h"
#include "zoo/error.h"
#include "zoo/importer.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

using nlohmann::json;

constexpr const char* network_name = "wav2vec2";
constexpr std::int64_t largest_size = 65'536;
constexpr std::size_t most_convolutions = 10;
constexpr std::int64_t most_taps = 32;

template <typename Number>
Number within(const char* key, Number value, Number least, Number most) {
  if (value >= least && value <= most) return value;
  throw InputError(cat("its ", key, " has ", value, ", which is not from ", least, " to ", most, '.'));
}

void refuse_variants(const json& config) {
  const std::array<std::pair<const char*, json>, 4> plain{{{"add_adapter", false},
                                                           {"adapter_attn_dim", nullptr},
                                                           {"feat_extract_activation", "gelu"},
                                                           {"hidden_act", "gelu"}}};
  for (const auto& [key, usual] : plain) {
    if (config.value(key, usual) == usual) continue;
    throw InputError(cat("its ", key, " is ", quote(config.at(key).dump()),
                         ", and wav2vec2 is known here only with ", usual.dump(), '.'));
  }
}

speech::WaveEncoderConfig read_convolutions(const json& config) {
  using Sizes = std::vector<std::int64_t>;
  const Sizes channels = config.value("conv_dim", Sizes(7, 512));
  const Sizes taps = config.value("conv_kernel", Sizes{10, 3, 3, 3, 3, 2, 2});
  const Sizes strides = config.value("conv_stride", Sizes{5, 2, 2, 2, 2, 2, 2});
  if (channels.empty() || channels.size() > most_convolutions || taps.size() != channels.size() ||
      strides.size() != channels.size()) {
    throw InputError(cat("its conv_dim, conv_kernel and conv_stride must have one length, from 1 to ",
                         most_convolutions, '.'));
  }
  const std::string norm = config.value("feat_extract_norm", "group");
  if (norm != "group" && norm != "layer") {
    throw InputError(cat("its feat_extract_norm is ", quote(norm), ", and neither group nor layer."));
  }
  speech::WaveEncoderConfig result{.has_layer_norms = norm == "layer"};
  result.convolutions.reserve(channels.size());
  for (std::size_t i = 0; i < channels.size(); ++i) {
    result.convolutions.push_back({within<std::int64_t>("conv_dim", channels[i], 1, largest_size),
                                   within<std::int64_t>("conv_kernel", taps[i], 1, most_taps),
                                   within<std::int64_t>("conv_stride", strides[i], 1, most_taps)});
  }
  return result;
}

/// What a config leaves out has the defaults of transformers.
speech::Wav2Vec2Config read_network(const json& config) {
  refuse_variants(config);
  const auto size = [&](const char* key, std::int64_t usual) {
    return within<std::int64_t>(key, config.value(key, usual), 1, largest_size);
  };
  const auto rate = [&](const char* key, double usual) {
    return within(key, config.value(key, usual), 0.0, 1.0);
  };
  const double masked_share = config.value("apply_spec_augment", true) ? rate("mask_time_prob", 0.05) : 0;
  const speech::Wav2Vec2Config result{.features = read_convolutions(config),
                                      .layer = {.width = size("hidden_size", 768),
                                                .heads = size("num_attention_heads", 12),
                                                .feed_forward = size("intermediate_size", 3072),
                                                .activation = ops::Activation::Gelu,
                                                .is_pre_norm = config.value("do_stable_layer_norm", false),
                                                .norm_epsilon = rate("layer_norm_eps", 1e-5),
                                                .dropout = rate("hidden_dropout", 0.1),
                                                .attention_dropout = rate("attention_dropout", 0.1),
                                                .feed_forward_dropout = rate("activation_dropout", 0.1)},
                                      .layers = size("num_hidden_layers", 12),
                                      .position_taps = size("num_conv_pos_embeddings", 128),
                                      .position_groups = size("num_conv_pos_embedding_groups", 16),
                                      .projection_dropout = rate("feat_proj_dropout", 0),
                                      .masked_share = masked_share,
                                      .mask_frames = masked_share > 0 ? size("mask_time_length", 10) : 0};
  if (result.layer.width % result.layer.heads != 0 || result.layer.width % result.position_groups != 0) {
    throw InputError(
        "its hidden_size is no multiple of num_attention_heads and num_conv_pos_embedding_groups.");
  }
  return result;
}

/// Newer versions of transformers keep the feature extractor's settings among the processor's.
bool standardises_samples(ForeignModel& model) {
  const json processor = json::parse(model.find_file("processor_config.json").value_or("{}"));
  const json extractor = processor.contains("feature_extractor")
                             ? processor.at("feature_extractor")
                             : json::parse(model.find_file("preprocessor_config.json").value_or("{}"));
  if (const std::int64_t rate = extractor.value("sampling_rate", sample_rate); rate != sample_rate) {
    throw InputError(
        cat("its sampling_rate is ", rate, ", and recordings are heard at ", sample_rate, " here."));
  }
  return extractor.value("do_normalize", true);
}

void move_convolutions(const transformer::ForeignWeights& weights, const speech::WaveEncoderConfig& config) {
  const auto theirs = [](std::size_t layer, const char* part) {
    return cat("feature_extractor.conv_layers.", layer, '.', part);
  };
  weights.keep("features.convolution0_weight", weights.get(theirs(0, "conv.weight")).flatten(1));
  weights.keep("features.convolution0_bias", weights.has(theirs(0, "conv.bias"))
                                                 ? weights.get(theirs(0, "conv.bias"))
                                                 : at::zeros({config.convolutions[0].channels}));
  for (std::size_t layer = 0; layer < config.convolutions.size(); ++layer) {
    if (layer > 0) weights.linear(cat("features.convolution", layer), {theirs(layer, "conv")});
    if (config.has_layer_norms) weights.norm(cat("features.norm", layer), theirs(layer, "layer_norm"));
  }
  if (config.has_layer_norms) return;
  weights.keep("features.channel_gain", weights.get(theirs(0, "layer_norm.weight")));
  weights.keep("features.channel_shift", weights.get(theirs(0, "layer_norm.bias")));
}

/// The weight is stored as a direction and a length for each tap, under names that PyTorch has changed once.
void move_positions(const transformer::ForeignWeights& weights) {
  const std::string name = "encoder.pos_conv_embed.conv.";
  const bool is_old = weights.has(name + "weight_g");
  const at::Tensor length = weights.get(name + (is_old ? "weight_g" : "parametrizations.weight.original0"));
  const at::Tensor direction =
      weights.get(name + (is_old ? "weight_v" : "parametrizations.weight.original1"));
  const at::Tensor norm = direction.square().flatten(0, 1).sum(0).sqrt();
  weights.keep("position_weight", (direction * (length / norm)).mT());
  weights.keep("position_bias", weights.get(name + "bias"));
}

void move_layers(const transformer::ForeignWeights& weights, std::int64_t count) {
  for (std::int64_t layer = 0; layer < count; ++layer) {
    const auto ours = [&](const char* name) { return cat("layer", layer, '.', name); };
    const auto theirs = [&](const char* name) { return cat("encoder.layers.", layer, '.', name); };
    weights.norm(ours("attention.norm"), theirs("layer_norm"));
    weights.linear(ours("attention.projection"),
                   {theirs("attention.q_proj"), theirs("attention.k_proj"), theirs("attention.v_proj")});
    weights.linear(ours("attention.output"), {theirs("attention.out_proj")});
    weights.norm(ours("feed_forward.norm"), theirs("final_layer_norm"));
    weights.linear(ours("feed_forward.inner"), {theirs("feed_forward.intermediate_dense")});
    weights.linear(ours("feed_forward.outer"), {theirs("feed_forward.output_dense")});
  }
}

void import_backbone(ForeignModel& model, const std::string& prefix) {
  const speech::Wav2Vec2Config config = read_wav2vec2_config(model.file("config.json"));
  const bool standardises = standardises_samples(model);
  // A model with a head, or from pretraining, has the encoder as one of its parts.
  const std::string part = model.has_tensor("feature_projection.projection.weight") ? "" : "wav2vec2.";
  const transformer::ForeignWeights weights{
      .has = [&](const std::string& name) { return model.has_tensor(part + name); },
      .get = [&](const std::string& name) { return model.tensor(part + name); },
      .keep = [&](const std::string& name,
                  const at::Tensor& value) { model.keep(cat(prefix, network_name, '.', name), value); }};
  weights.keep("features.standardises", standardises ? at::ones({}) : at::zeros({}));
  move_convolutions(weights, config.features);
  weights.norm("feature_norm", "feature_projection.layer_norm");
  weights.linear("feature_projection", {"feature_projection.projection"});
  weights.keep("masked_frame", weights.has("masked_spec_embed") ? weights.get("masked_spec_embed")
                                                                : at::zeros({config.layer.width}));
  move_positions(weights);
  weights.norm("norm", "encoder.layer_norm");
  move_layers(weights, config.layers);
}

class Wav2Vec2Backbone : public Backbone {
 public:
  explicit Wav2Vec2Backbone(const speech::Wav2Vec2Config& config)
      : _network(register_module(network_name, std::make_shared<speech::Wav2Vec2>(config))) {}

  std::int64_t width() const override { return _network->config().layer.width; }
  std::int64_t depth() const override { return _network->config().layers; }
  std::int64_t max_length() const override { return INT64_MAX; }

  Output encode(const Input& input) const override {
    Output output;
    const transformer::Sequences states =
        (*_network)({input.sequences.values.flatten(), ops::Ragged(input.sequences.lengths)},
                    input.wants_layers ? &output.layers : nullptr);
    output.states = {states.rows, states.spans.lengths()};
    return output;
  }

  void freeze() override { transformer::pack_weights(*this); }

 private:
  std::shared_ptr<speech::Wav2Vec2> _network;
};

}  // namespace

speech::Wav2Vec2Config read_wav2vec2_config(std::string_view text) {
  try {
    return read_network(json::parse(text));
  } catch (const json::exception& error) {
    throw InputError(cat("config.json is not as expected: ", error.what()));
  }
}

BackboneKind wav2vec2_backbone() {
  return {.name = "wav2vec2",
          .create =
              [](std::string_view config) {
                return std::make_shared<Wav2Vec2Backbone>(read_wav2vec2_config(config));
              },
          .import_weights = import_backbone};
}

}  // namespace zoo::asr
