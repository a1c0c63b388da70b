#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/pretrained/tokenizer_files.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// Half of the 512 tokens that it was trained on, so that a translation has room to be longer.
constexpr const char* t5_longest_source = "256\n";

/// The SentencePiece model goes first: some folders' tokenizer.json keeps blanks that it drops.
std::string t5_vocabulary(ForeignModel& model, std::int64_t size, Token start) {
  const std::optional<std::string> pieces = model.find_file("spiece.model");
  std::map<std::string, Token> added = added_texts(model, size);
  if (pieces && !added.contains("<extra_id_0>")) {
    const Token sentinels =
        std::min<Token>(optional_json(model, "tokenizer_config.json").value("extra_ids", 100), 1000);
    const Token end = Vocabulary(*pieces).size() + sentinels;
    for (Token i = 0; i < sentinels; ++i) {
      if (end - i <= size) added.emplace(cat("<extra_id_", i, '>'), end - 1 - i);
    }
  }
  if (pieces) return Vocabulary::widened(*pieces, size, start, added);
  return Vocabulary::of_tokenizer(model.file("tokenizer.json"),
                                  {.size = size, .start = start, .added = added});
}

/// MADLAD has a token for each language that it writes, as "<2de>".
std::map<std::string, Token> tagged_languages(const Vocabulary& vocabulary) {
  const Pattern tag(R"(^<2[A-Za-z][\w-]+>$)");
  std::map<std::string, Token> languages;
  for (Token id = 0; id < vocabulary.size(); ++id) {
    const std::string_view token = trim(vocabulary.spelling(id));
    if (token.starts_with("<2") && !tag.find_all(token).empty()) {
      languages.emplace(token.substr(2, token.size() - 3), id);
    }
  }
  return languages;
}

}  // namespace

ImportedModel import_t5(ForeignModel& model) {
  const nlohmann::json config = nlohmann::json::parse(model.file("config.json"));
  const std::string projection = config.value("feed_forward_proj", "relu");
  const transformer::LayerConfig layer{.head_size = config.at("d_kv"),
                                       .is_gated = projection.starts_with("gated-")};
  const std::map<std::string, std::string> activations{{"relu", "relu"},
                                                       {"gelu", "gelu"},
                                                       {"gated-gelu", "tanh_gelu"},
                                                       {"gated-relu", "relu"},
                                                       {"gated-silu", "swish"}};
  if (!activations.contains(projection)) {
    throw InputError(cat("its feed_forward_proj, ", quote(projection), ", is not known."));
  }
  const std::int64_t encoder_layers = config.at("num_layers");
  const std::int64_t decoder_layers = config.value("num_decoder_layers", encoder_layers);

  // Ours multiplies its embeddings by the root of the width. T5 does not, and divides what meets a tied
  // output by it.
  const at::Tensor embedding =
      first_tensor(model, {"shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"});
  const double gain = 1 / std::sqrt(embedding.size(1));
  const bool scales_output = config.value("scale_decoder_outputs", config.value("tie_word_embeddings", true));
  const at::Tensor output = model.has_tensor("lm_head.weight") ? model.tensor("lm_head.weight") : embedding;
  const bool is_tied = scales_output && at::equal(output, embedding);
  for (const char* name : is_tied ? std::vector{"embedding.weight"}
                                  : std::vector{"source_embedding.weight", "target_embedding.weight"}) {
    model.keep(name, embedding * gain);
  }
  if (!is_tied) model.keep("decoder.output.weight", output * (scales_output ? gain : 1));
  model.keep("decoder.output.bias", at::zeros({embedding.size(0)}));
  const auto weights = transformer::ForeignWeights::of(model);
  weights.t5_stack("encoder", layer, encoder_layers);
  weights.t5_stack("decoder", layer, decoder_layers);

  const nlohmann::json::json_pointer usual_task("/task_specific_params/translation_en_to_de/prefix");
  ImportedModel result{
      "nmt.t5",
      {{"model.encoder_layers", cat(encoder_layers)},
       {"model.decoder_layers", cat(decoder_layers)},
       {"model.width", cat(embedding.size(1))},
       {"model.heads", config.at("num_heads").dump()},
       {"model.head_size", cat(layer.head_size)},
       {"model.feed_forward", config.at("d_ff").dump()},
       {"model.activation", activations.at(projection)},
       {"model.gated", layer.is_gated ? "true" : "false"},
       {"model.norm_kind", "rms"},
       {"model.norm_epsilon", cat(config.value("layer_norm_epsilon", 1e-6))},
       {"model.positions", "buckets"},
       {"model.buckets", cat(config.value("relative_attention_num_buckets", 32))},
       {"model.max_distance", cat(config.value("relative_attention_max_distance", 128))},
       // T5 has no biases, and one embedding for both sides even if its output is apart.
       {"trainer.always_frozen", is_tied ? "*.bias" : "*.bias,source_embedding,target_embedding"},
       {"model.tie", is_tied ? "all" : "none"}},
      {{source_asset, t5_vocabulary(model, embedding.size(0), config.value("decoder_start_token_id", 0))},
       {longest_asset, t5_longest_source},
       {task_asset, config.contains(usual_task) ? config.at(usual_task).get<std::string>() : ""}}};
  Conventions conventions{.languages = tagged_languages(Vocabulary(result.assets.at(source_asset)))};
  conventions.names_target_in_source = !conventions.languages.empty();
  // FLAN-T5 is gated, and its config lists the tasks of the first T5, which is not.
  conventions.follows_instructions = layer.is_gated && config.contains(usual_task);
  if (conventions.names_target_in_source || conventions.follows_instructions) {
    result.assets[conventions_asset] = conventions.to_asset();
  }
  import_generation(model, result);
  return result;
}

}  // namespace zoo::nmt
