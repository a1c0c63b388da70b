#include "plugins/asr/whisper/exporter.h"

#include <ATen/ATen.h>

#include <nlohmann/json.hpp>
#include <string>

#include "plugins/asr/whisper/languages.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

/// Whisper's keys have none. A bias there adds the same to all of a query's scores, which softmax ignores.
void drop_key_biases(ExportedModel& model) {
  for (auto& [name, bias] : model.tensors) {
    const bool has_queries = name.ends_with("attention.projection.bias");
    if (!has_queries && !name.ends_with("attention.keys_values.bias")) continue;
    bias = bias.clone();
    bias.chunk(has_queries ? 3 : 2)[has_queries ? 1 : 0].zero_();
  }
}

/// As here: once a model is trained further, its makers' language and task no longer hold.
void reset_generation(ExportedModel& model) {
  for (const char* name : {"config.json", "generation_config.json"}) {
    if (!model.files.contains(name)) continue;
    auto config = nlohmann::ordered_json::parse(model.files[name]);
    for (const char* key : {"forced_decoder_ids", "language", "task", "return_timestamps"}) config.erase(key);
    if (config.contains("lang_to_id")) {
      const std::string language =
          model.settings.has("decode.language") ? model.settings.text("decode.language") : "detect";
      if (language != "detect") config["language"] = "<|" + language_code(language) + "|>";
      config["task"] = model.settings.text("decode.task") == "translate" ? "translate" : "transcribe";
    }
    model.files[name] = config.dump(2) + '\n';
  }
}

void adjust_whisper(ExportedModel& model) {
  drop_key_biases(model);
  if (!model.files.contains("preprocessor_config.json") && !model.files.contains("processor_config.json")) {
    const nlohmann::ordered_json features{{"feature_extractor_type", "WhisperFeatureExtractor"},
                                          {"feature_size", model.settings.integer("features.bins")}};
    model.files["preprocessor_config.json"] = features.dump(2) + '\n';
  }
  const bool is_trained = model.tensors.at("longest_frames").item<std::int64_t>() > 0;
  if (!is_trained) return;
  reset_generation(model);
  if (model.settings.text("features.padding") == "none") {
    warn(
        "this model was fine-tuned with features.padding none, and transformers pads every clip to 30 s, so "
        "its text there may differ and be worse. To avoid that, end with a short fine-tune with "
        "--features.padding window.");
  }
}

}  // namespace

Exporter whisper_exporter() {
  return {.adjust = adjust_whisper};
}

}  // namespace zoo::asr
