#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/pretrained/tokenizer_files.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// SentencePiece only cuts the text, and the ids come from `listing`.
std::string marian_vocabulary(ForeignModel& model, const nlohmann::json& config, const char* pieces,
                              const char* listing, std::int64_t size) {
  const nlohmann::json ids = nlohmann::json::parse(model.file(listing));
  return Vocabulary::renumbered(model.file(pieces), listed_tokens(ids, size, {"</s>", "<unk>", "<pad>"}),
                                config.at("decoder_start_token_id"), ids.at("</s>"), ids.at("<unk>"));
}

SettingValues marian_settings(const nlohmann::json& config) {
  for (const char* extra : {"normalize_before", "normalize_embedding", "add_final_layer_norm"}) {
    if (config.value(extra, false)) throw InputError(cat("it has ", extra, ", which Marian models do not."));
  }
  SettingValues values = bart_layer_settings(config, "gelu");
  values["model.norm"] = "post";
  return values;
}

}  // namespace

ImportedModel import_marian(ForeignModel& model) {
  const nlohmann::json config = nlohmann::json::parse(model.file("config.json"));
  ImportedModel result{"nmt.marian", marian_settings(config)};
  const bool is_shared = config.value("share_encoder_decoder_embeddings", true);
  const at::Tensor source =
      first_tensor(model, {"model.encoder.embed_tokens.weight", "model.shared.weight", "lm_head.weight"});
  const at::Tensor target =
      is_shared ? source : first_tensor(model, {"model.decoder.embed_tokens.weight", "lm_head.weight"});
  const at::Tensor output =
      config.value("tie_word_embeddings", true) ? target : model.tensor("lm_head.weight");

  // Ours always scales its embeddings.
  const double gain = config.value("scale_embedding", false) ? 1 : 1 / std::sqrt(source.size(1));
  const bool is_tied = gain == 1 && output.is_same(target);
  if (is_tied && is_shared) {
    model.keep("embedding.weight", source);
  } else {
    result.values["model.tie"] = is_tied ? "output" : "none";
    model.keep("source_embedding.weight", source * gain);
    model.keep("target_embedding.weight", target * gain);
    if (!is_tied) model.keep("decoder.output.weight", output);
  }
  model.keep("decoder.output.bias", model.has_tensor("final_logits_bias")
                                        ? model.tensor("final_logits_bias").flatten()
                                        : at::zeros({target.size(0)}));
  const auto weights = transformer::ForeignWeights::of(model);
  weights.bart_layers("encoder", "model.encoder", config.at("encoder_layers"), /*is_decoder=*/false);
  weights.bart_layers("decoder", "model.decoder", config.at("decoder_layers"), /*is_decoder=*/true);

  const bool has_two_lists = optional_json(model, "tokenizer_config.json").value("separate_vocabs", false);
  result.assets = {
      {source_asset, marian_vocabulary(model, config, "source.spm", "vocab.json", source.size(0))},
      {target_asset, marian_vocabulary(model, config, "target.spm",
                                       has_two_lists ? "target_vocab.json" : "vocab.json", target.size(0))},
      {longest_asset, cat(config.value("max_position_embeddings", 512) / 2, '\n')}};
  import_generation(model, result);
  return result;
}

}  // namespace zoo::nmt
