#include "plugins/encoders/bert.h"

#include <ATen/ATen.h>

#include <map>
#include <nlohmann/json.hpp>

#include "models/text/bert.h"
#include "models/transformer/foreign_weights.h"
#include "zoo/backbone.h"
#include "zoo/error.h"
#include "zoo/importer.h"
#include "zoo/text.h"

namespace zoo::encoders {
namespace {

using nlohmann::json;

std::int64_t size_in(const json& config, const char* key, std::int64_t least, std::int64_t most) {
  const json value = config.value(key, json());
  if (value.is_number_integer() && value >= least && value <= most) return value;
  throw InputError(cat("config.json: ", key, " must be from ", least, " to ", with_commas(most), "; found ",
                       quote(value.dump()), '.'));
}

transformer::Activation activation_in(const json& config) {
  using enum transformer::Activation;
  static const std::map<std::string, transformer::Activation> known{
      {"gelu", Gelu}, {"gelu_new", TanhGelu}, {"gelu_pytorch_tanh", TanhGelu},
      {"relu", Relu}, {"silu", Swish},        {"swish", Swish}};
  const std::string name = config.value("hidden_act", "gelu");
  if (known.contains(name)) return known.at(name);
  throw InputError(cat("config.json: hidden_act is ", quote(name), ", and zoo has gelu, relu and silu."));
}

/// RoBERTa counts from behind its padding's id, so the rows before are never used.
std::int64_t first_position(const json& config) {
  return config.at("model_type") == "bert" ? 0 : config.value("pad_token_id", 1) + 1;
}

text::BertConfig read_config(const json& config) {
  const json usual{
      {"position_embedding_type", "absolute"}, {"is_decoder", false}, {"add_cross_attention", false}};
  for (const auto& entry : usual.items()) {
    const json found = config.value(entry.key(), entry.value());
    if (found == entry.value()) continue;
    throw InputError(
        cat("config.json: ", entry.key(), " is ", found, ", and zoo has only ", entry.value(), '.'));
  }
  const std::int64_t first = first_position(config);
  const transformer::LayerConfig layer{
      .width = size_in(config, "hidden_size", 1, 8192),
      .heads = size_in(config, "num_attention_heads", 1, 256),
      .feed_forward = size_in(config, "intermediate_size", 1, 65'536),
      .activation = activation_in(config),
      .is_pre_norm = false,
      .positions = transformer::Positions::Learnt,
      .max_distance = size_in(config, "max_position_embeddings", first + 8, 65'536) - first,
      .norm_epsilon = config.value("layer_norm_eps", 1e-12),
      .scales_embedding = false,
      .dropout = config.value("hidden_dropout_prob", 0.1),
      .attention_dropout = config.value("attention_probs_dropout_prob", 0.1)};
  if (layer.width % layer.heads != 0) {
    throw InputError("config.json: num_attention_heads does not divide hidden_size.");
  }
  return {layer, size_in(config, "num_hidden_layers", 1, 256), size_in(config, "vocab_size", 1, 4'000'000),
          size_in(config, "type_vocab_size", 1, 256)};
}

class BertBackbone : public Backbone {
 public:
  explicit BertBackbone(const text::BertConfig& config) : _config(config), _bert(config) {
    for (const auto& child : _bert.named_children()) register_module(child.key(), child.value());
  }

  std::int64_t width() const override { return _config.layer.width; }
  std::int64_t depth() const override { return _config.layers; }
  std::int64_t max_length() const override { return _config.layer.max_distance; }

  Output encode(const Input& input) const override {
    const ops::Ragged spans(input.sequences.lengths);
    if (spans.longest() > max_length()) {
      throw InputError(cat("a text has ", count_of(spans.longest(), "token"), ", and the encoder takes ",
                           max_length(), " at most. Cut it into parts."));
    }
    std::vector<at::Tensor> layers = _bert({input.sequences.values, spans}, input.types, input.wants_layers);
    Output output{{layers.back(), input.sequences.lengths}};
    if (input.wants_layers) output.layers = std::move(layers);
    return output;
  }

  void freeze() override { transformer::pack_weights(*this); }

 private:
  text::BertConfig _config;
  text::Bert _bert;
};

/// Under the names of a bare encoder and of a backbone. A model with a head puts its encoder's behind a word,
/// and the oldest have TensorFlow's names for a norm's.
transformer::ForeignWeights encoder_weights(ForeignModel& model, const std::string& prefix) {
  std::string start;
  for (const char* word : {"bert.", "roberta."}) {
    if (model.has_tensor(cat(word, "embeddings.word_embeddings.weight"))) start = word;
  }
  const bool has_old_norms = model.has_tensor(start + "embeddings.LayerNorm.gamma");
  const auto stored = [=](const std::string& name) {
    const std::string owner = name.substr(0, name.rfind('.'));
    if (!has_old_norms || !owner.ends_with("LayerNorm")) return start + name;
    return cat(start, owner, name.ends_with(".bias") ? ".beta" : ".gamma");
  };
  return {[&model, stored](const std::string& name) { return model.has_tensor(stored(name)); },
          [&model, stored](const std::string& name) { return model.tensor(stored(name)); },
          [&model, prefix](const std::string& name, const at::Tensor& value) {
            model.keep(prefix + name, value);
          }};
}

}  // namespace

std::shared_ptr<Backbone> create_bert(std::string_view config) {
  return std::make_shared<BertBackbone>(read_config(json::parse(config)));
}

void import_bert_weights(ForeignModel& model, const std::string& prefix) {
  const json file = json::parse(model.file("config.json"));
  const text::BertConfig config = read_config(file);
  const transformer::ForeignWeights weights = encoder_weights(model, prefix);
  const auto matrix = [&](const char* name, std::int64_t rows) {
    at::Tensor found = weights.get(cat(name, ".weight"));
    if (found.sizes() == at::IntArrayRef{rows, config.layer.width}) return found;
    throw InputError(cat(name, " has the shape ", found.sizes(), ", and config.json says [", rows, ", ",
                         config.layer.width, "]."));
  };
  matrix("encoder.layer.0.intermediate.dense", config.layer.feed_forward);
  const std::int64_t first = first_position(file);
  weights.keep("embeddings.tokens.weight", matrix("embeddings.word_embeddings", config.vocabulary));
  weights.keep("embeddings.tokens.places",
               matrix("embeddings.position_embeddings", first + config.layer.max_distance).slice(0, first));
  weights.keep("embeddings.types", matrix("embeddings.token_type_embeddings", config.token_types));
  weights.norm("embeddings.norm", "embeddings.LayerNorm");
  for (std::int64_t layer = 0; layer < config.layers; ++layer) {
    const auto ours = [&](const char* name) { return cat("layer", layer, '.', name); };
    const auto theirs = [&](const char* name) { return cat("encoder.layer.", layer, '.', name); };
    weights.linear(
        ours("attention.projection"),
        {theirs("attention.self.query"), theirs("attention.self.key"), theirs("attention.self.value")});
    weights.linear(ours("attention.output"), {theirs("attention.output.dense")});
    weights.norm(ours("attention.norm"), theirs("attention.output.LayerNorm"));
    weights.linear(ours("feed_forward.inner"), {theirs("intermediate.dense")});
    weights.linear(ours("feed_forward.outer"), {theirs("output.dense")});
    weights.norm(ours("feed_forward.norm"), theirs("output.LayerNorm"));
  }
}

}  // namespace zoo::encoders
