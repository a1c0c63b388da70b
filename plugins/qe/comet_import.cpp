#include <ATen/ATen.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "plugins/qe/comet.h"
#include "zoo/log.h"
#include "zoo/text_encoder.h"

namespace zoo::qe {
namespace {

constexpr const char* referenceless_class = "referenceless_regression_metric";
constexpr const char* unified_class = "unified_metric";

/// The encoder within a COMET model. Its other files stay on the hub, unless they were copied into the
/// folder.
class InnerEncoder : public ForeignModel {
 public:
  InnerEncoder(ForeignModel& whole, std::string name) : _whole(whole), _name(std::move(name)) {}

  std::optional<std::string> find_file(const std::string& name) override {
    if (std::optional<std::string> own = _whole.find_file(name)) return own;
    try {
      // The oldest names on the hub had no owner.
      const char* owner = _name.find('/') == std::string::npos ? "FacebookAI/" : "";
      return _whole.file(cat("hf:", owner, _name, '/', name));
    } catch (const InputError& error) {
      throw InputError(cat("it needs the config.json and tokenizer.json of ", quote(_name),
                           ". Copy those beside its hparams.yaml, since ", error.what()));
    }
  }
  bool has_tensor(const std::string& name) override { return _whole.has_tensor("encoder.model." + name); }
  at::Tensor tensor(const std::string& name) override { return _whole.tensor("encoder.model." + name); }
  void keep(const std::string& name, const at::Tensor& value) override { _whole.keep(name, value); }
  const Components& components() const override { return _whole.components(); }

 private:
  ForeignModel& _whole;
  std::string _name;
};

class Hyperparameters {
 public:
  explicit Hyperparameters(const std::string& yaml) : _root(YAML::Load(yaml)) {}

  template <typename Value>
  Value get(const char* key, const Value& usual) const {
    return _root[key].IsDefined() && !_root[key].IsNull() ? _root[key].as<Value>() : usual;
  }

  /// The first is what COMET takes by default.
  std::string one_of(const char* key, const std::vector<std::string>& known) const {
    std::string value = get(key, known[0]);
    if (std::ranges::any_of(known, [&](const std::string& one) { return fold(one) == fold(value); })) {
      return fold(value);
    }
    throw InputError(
        cat("hparams.yaml: ", key, " is ", quote(value), ", and zoo has only ", join(known), '.'));
  }

 private:
  YAML::Node _root;
};

/// Whether a translation and its source are read as one sequence. It refuses the other kinds of model.
bool reads_jointly(const Hyperparameters& settings) {
  const auto kind = settings.get<std::string>("class_identifier", "");
  if (kind.empty()) {
    throw InputError("its hparams.yaml has no class_identifier, so it is not one of COMET's.");
  }
  const auto segments = settings.get<std::vector<std::string>>("input_segments", {"src"});
  if (kind == referenceless_class) return false;
  if (kind == unified_class && std::ranges::count(segments, "src") > 0) return true;
  const bool needs_reference =
      kind == unified_class || kind == "regression_metric" || kind == "ranking_metric";
  throw InputError(cat("it is a ", quote(kind), needs_reference ? " that needs reference translations" : "",
                       ". Of COMET's models, zoo has ", referenceless_class, ", and ", unified_class,
                       " with src among its input_segments, as CometKiwi is."));
}

at::Tensor sparsemax(const at::Tensor& scores) {
  const at::Tensor sorted = std::get<0>(scores.sort(0, /*descending=*/true));
  return (scores - ((sorted.cumsum(0) - 1) / at::arange(1, scores.size(0) + 1)).max()).relu();
}

/// What each of the encoder's layers counts, from its embeddings on.
at::Tensor layer_weights(ForeignModel& model, const Hyperparameters& settings, const char* key, bool is_joint,
                         std::int64_t layers) {
  if (settings.get<std::string>(key, "mix") != "mix") {
    const auto layer = settings.get<std::int64_t>(key, 0);
    if (layer >= 0 && layer < layers) return (at::arange(layers) == layer).to(at::kFloat);
    throw InputError(cat("hparams.yaml: ", key, " is ", layer, ", and the encoder has no such layer."));
  }
  std::vector<at::Tensor> scores(layers);
  for (std::int64_t i = 0; i < layers; ++i) {
    scores[i] = model.tensor(cat("layerwise_attention.scalar_parameters.", i));
  }
  // Any other word stands for softmax, "sparsemax_patch" too.
  const bool is_sparse =
      settings.get<std::string>("layer_transformation", is_joint ? "sparsemax" : "") == "sparsemax";
  return model.tensor("layerwise_attention.gamma") *
         (is_sparse ? sparsemax(at::cat(scores)) : at::cat(scores).softmax(0));
}

ImportedModel convert_comet(ForeignModel& model, const Hyperparameters& settings) {
  const bool is_joint = reads_jointly(settings);
  settings.one_of("encoder_model", {"XLM-RoBERTa"});
  const char* layer_key = is_joint ? "sent_layer" : "layer";
  nlohmann::json facts{{"is_joint", is_joint},
                       {"pool", is_joint ? "cls" : settings.one_of("pool", {"avg", "cls"})},
                       {"normalises", settings.get<std::string>(layer_key, "mix") == "mix" &&
                                          settings.get("layer_norm", true)}};
  const std::string inner_activation = settings.one_of("activations", {"Tanh", "Sigmoid"});
  const std::string last_activation = settings.one_of("final_activation", {"none", "Tanh", "Sigmoid"});

  InnerEncoder encoder(model,
                       settings.get<std::string>("pretrained_model",
                                                 is_joint ? "microsoft/infoxlm-large" : "xlm-roberta-large"));
  Assets assets = import_encoder(encoder);
  const std::int64_t depth =
      nlohmann::json::parse(assets.at(TextEncoder::config_file)).at("num_hidden_layers");
  model.keep("comet.mix", layer_weights(model, settings, layer_key, is_joint, depth + 1));
  // An activation and a dropout stand between the linear layers.
  const auto theirs = [](int layer, const char* name) { return cat("estimator.ff.", 3 * layer, '.', name); };
  for (int layer = 0; layer == 0 || model.has_tensor(theirs(layer, "weight")); ++layer) {
    const at::Tensor weight = model.tensor(theirs(layer, "weight"));
    model.keep(cat("comet.layer", layer, ".weight"), weight);
    model.keep(cat("comet.layer", layer, ".bias"), model.tensor(theirs(layer, "bias")));
    facts["sizes"].push_back(weight.size(0));
    facts["activations"].push_back(model.has_tensor(theirs(layer + 1, "weight")) ? inner_activation
                                                                                 : last_activation);
  }
  if (settings.get("word_level_training", false)) {
    warn("zoo takes this model's scores, but not its tags for words.");
  }
  assets[comet_file] = facts.dump();
  return {"qe.comet", {{"model.role", "comet"}, {"filter.min_score", "none"}}, std::move(assets)};
}

}  // namespace

ImportedModel import_comet(ForeignModel& model) {
  try {
    return convert_comet(model, Hyperparameters(model.file("hparams.yaml")));
  } catch (const YAML::Exception& error) {
    throw InputError(cat("hparams.yaml is not as expected: ", error.what()));
  }
}

}  // namespace zoo::qe
