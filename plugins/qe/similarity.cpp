#include "plugins/qe/similarity.h"

#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "plugins/qe/scoring_task.h"
#include "zoo/log.h"

namespace zoo::qe {
namespace {

/// Only a model that was trained to compare sentences has it.
constexpr const char* embedding_file = "sentence_embedding.json";

/// "mean", "cls" or the like; several if they are joined.
std::vector<std::string> pooling_modes(const nlohmann::json& config) {
  if (config.contains("pooling_mode")) {
    const nlohmann::json& mode = config.at("pooling_mode");
    return mode.is_array() ? mode.get<std::vector<std::string>>() : std::vector{mode.get<std::string>()};
  }
  std::vector<std::string> modes;
  for (const auto& entry : config.items()) {
    if (!entry.key().starts_with("pooling_mode_") || entry.value() != true) continue;
    const std::string mode = entry.key().substr(std::string_view("pooling_mode_").size());
    modes.push_back(mode == "mean_tokens" || mode == "cls_token" ? split(mode, '_')[0] : mode);
  }
  return modes;
}

/// What zoo lacks is only noted here, since the encoder can start another model all the same.
nlohmann::json describe_embedding(ForeignModel& model, const nlohmann::json& modules) {
  const auto config = nlohmann::json::parse(model.find_file("sentence_bert_config.json").value_or("{}"));
  nlohmann::json facts = nlohmann::json::object();
  if (config.value("max_seq_length", nlohmann::json()).is_number()) {
    facts["max_length"] = config["max_seq_length"];
  }
  if (config.value("do_lower_case", false)) facts["lacking"] = "do_lower_case";
  for (const nlohmann::json& module : modules) {
    const std::string kind = split(module.at("type").get<std::string>(), '.').back();
    if (kind == "Pooling") {
      const std::string path = module.at("path");
      const std::string mode = join(pooling_modes(nlohmann::json::parse(model.file(path + "/config.json"))));
      facts["pooling"] = mode;
      if (mode != "mean" && mode != "cls") facts["lacking"] = "the pooling " + quote(mode);
    } else if (kind != "Transformer" && kind != "Normalize") {
      facts["lacking"] = "the module " + quote(kind);
    }
  }
  return facts;
}

at::Tensor to_unit_length(const at::Tensor& rows) {
  return rows / rows.norm(2, 1, /*keepdim=*/true).clamp_min(1e-12);
}

class SimilarityTask : public ScoringTask {
 public:
  SimilarityTask(const Context& context, const Assets& assets)
      : ScoringTask(context, assets), _is_trained_for_it(assets.contains(embedding_file)) {
    const auto facts = nlohmann::json::parse(_is_trained_for_it ? assets.at(embedding_file) : "{}");
    if (facts.contains("lacking")) {
      throw InputError(cat("this model's sentence embeddings need ", facts["lacking"].get<std::string>(),
                           ", which zoo lacks. Its encoder can still start qe.pretrained."));
    }
    _max_length = facts.value("max_length", encoder.backbone->max_length());
    _pooling = facts.value("pooling", "mean") == "cls" ? SubwordBatch::starts : SubwordBatch::means;
  }

  Layout layout() const override { return {.max_length = _max_length, .matches_words = true}; }

  Scores score(const Batch& batch) const override {
    if (!_is_trained_for_it) {
      warn(
          "this encoder was not trained to compare sentences (it has no modules.json), so its scores say "
          "little.");
    }
    const std::vector<at::Tensor> layers =
        encode_subwords(*encoder.backbone, batch, /*wants_layers=*/true).layers;
    const at::Tensor sentences = to_unit_length(pool(layers.back(), batch, _pooling)).unflatten(0, {-1, 2});
    // Later layers blur a word into its sentence, and earlier ones know little across languages.
    const at::Tensor& middle = layers[layers.size() / 2];
    return {(sentences.select(1, 0) * sentences.select(1, 1)).sum(1) * batch.tensors.at("has_texts"),
            to_unit_length(pool(middle.detach(), batch, SubwordBatch::first_words))};
  }

 private:
  bool _is_trained_for_it;
  std::int64_t _max_length = 0;
  std::string _pooling;
};

}  // namespace

ImportedModel import_similarity(ForeignModel& model) {
  ImportedModel imported{"qe.similarity", {{"model.role", "similarity"}}, import_encoder(model)};
  if (const std::optional<std::string> modules = model.find_file("modules.json")) {
    imported.assets[embedding_file] = describe_embedding(model, nlohmann::json::parse(*modules)).dump();
  }
  return imported;
}

Assets prepare_similarity(const Assets* inherited) {
  Assets assets = encoder_assets(inherited);
  const bool inherits = inherited != nullptr && inherited->contains(embedding_file);
  assets[embedding_file] = inherits ? inherited->at(embedding_file) : "{}";
  return assets;
}

std::unique_ptr<Task> make_similarity_task(const Context& context, const Assets& assets) {
  return std::make_unique<SimilarityTask>(context, assets);
}

}  // namespace zoo::qe
