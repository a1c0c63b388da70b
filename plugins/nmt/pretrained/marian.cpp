#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// SentencePiece only cuts the text, and the ids come from `listing`.
std::string marian_vocabulary(ForeignModel& model, const nlohmann::json& config, const char* pieces,
                              const char* listing, std::int64_t size) {
  const nlohmann::json ids = nlohmann::json::parse(model.file(listing));
  std::vector<std::string> tokens(size);
  for (const auto& [token, id] : ids.items()) {
    if (id.get<std::size_t>() >= tokens.size()) {
      throw InputError(cat(listing, " has more ids than the network."));
    }
    if (token != "</s>" && token != "<unk>" && token != "<pad>") tokens[id.get<std::size_t>()] = token;
  }
  return Vocabulary::renumbered(model.file(pieces), tokens, config.at("decoder_start_token_id"),
                                ids.at("</s>"), ids.at("<unk>"));
}

SettingValues marian_settings(const nlohmann::json& config) {
  for (const char* size : {"_attention_heads", "_ffn_dim"}) {
    if (config.at(cat("encoder", size)) != config.at(cat("decoder", size))) {
      throw InputError(cat("encoder", size, " and decoder", size, " differ."));
    }
  }
  for (const char* extra : {"normalize_before", "normalize_embedding", "add_final_layer_norm"}) {
    if (config.value(extra, false)) throw InputError(cat("it has ", extra, ", which Marian models do not."));
  }
  const std::string activation = config.value("activation_function", "gelu");
  const std::map<std::string, std::string> renamed{{"silu", "swish"}, {"gelu_new", "tanh_gelu"}};
  return {{"model.encoder_layers", config.at("encoder_layers").dump()},
          {"model.decoder_layers", config.at("decoder_layers").dump()},
          {"model.width", config.at("d_model").dump()},
          {"model.heads", config.at("encoder_attention_heads").dump()},
          {"model.feed_forward", config.at("encoder_ffn_dim").dump()},
          {"model.activation", renamed.contains(activation) ? renamed.at(activation) : activation},
          {"model.norm", "post"}};
}

}  // namespace

ImportedModel import_marian(ForeignModel& model) {
  const nlohmann::json config = nlohmann::json::parse(model.file("config.json"));
  ImportedModel result{"nmt.marian", marian_settings(config)};
  const bool is_shared = config.value("share_encoder_decoder_embeddings", true);
  // A tied matrix may be stored under any of its names.
  const auto first_of = [&](const std::vector<std::string>& names) {
    const auto found = std::ranges::find_if(names, std::bind_front(&ForeignModel::has_tensor, &model));
    return model.tensor(found == names.end() ? names[0] : *found);
  };
  const at::Tensor source =
      first_of({"model.encoder.embed_tokens.weight", "model.shared.weight", "lm_head.weight"});
  const at::Tensor target =
      is_shared ? source : first_of({"model.decoder.embed_tokens.weight", "lm_head.weight"});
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

  const bool has_two_lists = nlohmann::json::parse(model.find_file("tokenizer_config.json").value_or("{}"))
                                 .value("separate_vocabs", false);
  result.assets = {
      {source_asset, marian_vocabulary(model, config, "source.spm", "vocab.json", source.size(0))},
      {target_asset, marian_vocabulary(model, config, "target.spm",
                                       has_two_lists ? "target_vocab.json" : "vocab.json", target.size(0))},
      {longest_asset, cat(config.value("max_position_embeddings", 512) / 2, '\n')}};
  import_generation(model, result);
  return result;
}

}  // namespace zoo::nmt
