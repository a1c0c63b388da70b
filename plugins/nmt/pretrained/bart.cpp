// BART, and M2M100 and NLLB, which have its layers.

#include <ATen/ATen.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/pretrained/languages.h"
#include "plugins/nmt/pretrained/tokenizer_files.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

using nlohmann::json;

/// fairseq's positions start after the id of its padding.
constexpr std::int64_t first_position = 2;
/// Their checkpoints stop at 200 tokens, and a translation needs room to be longer than its source.
constexpr const char* m2m_longest_source = "128\n";

/// A folder without the output layer has no "model." before its names.
const char* stem_of(ForeignModel& model) {
  return model.has_tensor("encoder.layers.0.fc1.weight") ? "" : "model.";
}

void require_values(const json& config, const json& usual) {
  for (const auto& [key, value] : usual.items()) {
    if (config.value(key, value) == value) continue;
    throw InputError(cat("its ", key, " is ", quote(config[key].dump()), ", which zoo does not implement."));
  }
}

/// What all three have. Returns the number of ids.
std::int64_t move_layers(ForeignModel& model, const json& config) {
  require_values(config, {{"tie_word_embeddings", true}});
  const std::string stem = stem_of(model);
  const at::Tensor embedding =
      first_tensor(model, {stem + "shared.weight", stem + "encoder.embed_tokens.weight",
                           stem + "decoder.embed_tokens.weight", "lm_head.weight"});
  model.keep("embedding.weight", embedding);
  model.keep("decoder.output.bias", model.has_tensor("final_logits_bias")
                                        ? model.tensor("final_logits_bias").flatten()
                                        : at::zeros({embedding.size(0)}));
  for (const std::string side : {"encoder", "decoder"}) {
    transformer::ForeignWeights::of(model).bart_layers(side, stem + side, config.at(side + "_layers"),
                                                       side == "decoder");
  }
  return embedding.size(0);
}

/// M2M100's ids are those of vocab.json, and its languages follow them.
std::string m2m_vocabulary(ForeignModel& model, const json& config, std::int64_t size,
                           Conventions& conventions) {
  if (model.find_file("tokenization_small100.py")) {
    throw InputError("its tokenizer is SMaLL-100's, which zoo does not implement.");
  }
  const json ids = json::parse(model.file("vocab.json"));
  for (const std::string& code : m2m100_languages()) {
    const auto id = static_cast<Token>(ids.size() + conventions.languages.size());
    if (id >= size) throw InputError("its network has no ids for M2M100's languages.");
    conventions.languages[code] = id;
  }
  return Vocabulary::renumbered(model.file("sentencepiece.bpe.model"),
                                listed_tokens(ids, size, {"<s>", "</s>", "<unk>", "<pad>"}),
                                config.value("decoder_start_token_id", 2), ids.at("</s>"), ids.at("<unk>"));
}

/// NLLB's languages are among its added tokens.
std::string nllb_vocabulary(ForeignModel& model, const json& config, std::int64_t size,
                            Conventions& conventions) {
  const Pattern code("^[a-z]{3}_[A-Z][a-z]{3}$");
  std::map<std::string, Token> added = added_texts(model, size);
  added.erase("<mask>");
  std::erase_if(added, [&](const auto& token) {
    return !code.find_all(token.first).empty() && conventions.languages.insert(token).second;
  });
  if (conventions.languages.empty()) throw InputError("its tokenizer has no languages such as eng_Latn.");
  return Vocabulary::of_tokenizer(
      model.file("tokenizer.json"),
      {.size = size, .start = config.value("decoder_start_token_id", 2), .added = added});
}

/// A model that was fine-tuned for one pair may say which. Its source alone means nothing: transformers saves
/// English if it was told none.
void take_usual_languages(const json& tokenizer, const Conventions& conventions, ImportedModel& imported) {
  const auto code_at = [&](const char* key) {
    const json code = tokenizer.value(key, json());
    return code.is_string() && conventions.languages.contains(code) ? code.get<std::string>() : "";
  };
  std::string target = code_at("tgt_lang");
  Generation generation = Generation::from_asset(imported.assets.at(generation_asset));
  for (const auto& [code, id] : conventions.languages) {
    if (generation.opening != std::vector{id}) continue;
    target = code;
    generation.opening.clear();
  }
  if (!generation.opening.empty()) throw InputError("it forces first tokens that are not a language's.");
  imported.assets[generation_asset] = generation.to_asset();
  if (target.empty()) return;
  imported.values["decode.target_language"] = target;
  if (!code_at("src_lang").empty()) imported.values["decode.source_language"] = code_at("src_lang");
}

}  // namespace

at::Tensor first_tensor(ForeignModel& model, const std::vector<std::string>& names) {
  const auto found = std::ranges::find_if(names, std::bind_front(&ForeignModel::has_tensor, &model));
  return model.tensor(found == names.end() ? names[0] : *found);
}

SettingValues bart_layer_settings(const json& config, const char* usual_activation) {
  for (const char* size : {"_attention_heads", "_ffn_dim"}) {
    if (config.at(cat("encoder", size)) != config.at(cat("decoder", size))) {
      throw InputError(cat("encoder", size, " and decoder", size, " differ."));
    }
  }
  const std::string activation = config.value("activation_function", usual_activation);
  const std::map<std::string, std::string> renamed{{"silu", "swish"}, {"gelu_new", "tanh_gelu"}};
  return {{"model.encoder_layers", config.at("encoder_layers").dump()},
          {"model.decoder_layers", config.at("decoder_layers").dump()},
          {"model.width", config.at("d_model").dump()},
          {"model.heads", config.at("encoder_attention_heads").dump()},
          {"model.feed_forward", config.at("encoder_ffn_dim").dump()},
          {"model.activation", renamed.contains(activation) ? renamed.at(activation) : activation}};
}

ImportedModel import_bart(ForeignModel& model) {
  const json config = json::parse(model.file("config.json"));
  if (model.has_tensor("classification_head.dense.weight") || model.has_tensor("qa_outputs.weight")) {
    throw InputError("it classifies or picks spans, and zoo imports only the BART models that write text.");
  }
  require_values(config, {{"normalize_before", false},
                          {"add_final_layer_norm", false},
                          {"normalize_embedding", true},
                          {"static_position_embeddings", false}});
  ImportedModel result{"nmt.bart", bart_layer_settings(config, "gelu")};
  const std::int64_t positions = config.value("max_position_embeddings", 1024);
  result.values.insert({{"model.norm", "post"},
                        {"model.positions", "learnt"},
                        {"model.max_positions", cat(positions)},
                        {"model.embedding_norm", "true"},
                        {"model.scale_embedding", json(config.value("scale_embedding", false)).dump()}});
  const std::int64_t size = move_layers(model, config);
  for (const auto& [ours, side] :
       {std::pair("embedding", "encoder"), std::pair("target_embedding", "decoder")}) {
    const std::string theirs = cat(stem_of(model), side);
    model.keep(cat(ours, ".places"),
               model.tensor(theirs + ".embed_positions.weight").slice(0, first_position));
    transformer::ForeignWeights::of(model).norm(cat(ours, ".norm"), theirs + ".layernorm_embedding");
  }

  const std::string vocabulary = Vocabulary::of_tokenizer(
      byte_level_tokenizer(model),
      {.size = size, .start = config.value("decoder_start_token_id", 2), .added = added_texts(model, size)});
  const std::optional<Token> opening = Vocabulary(vocabulary).find("<s>");
  if (!opening) throw InputError("its tokenizer has no <s>.");
  result.assets = {
      {source_asset, vocabulary},
      {longest_asset, cat(positions, '\n')},
      {conventions_asset, Conventions{.side_opening = {*opening}, .takes_lines_whole = true}.to_asset()}};
  import_generation(model, result);
  return result;
}

ImportedModel import_m2m100(ForeignModel& model) {
  const json config = json::parse(model.file("config.json"));
  const json tokenizer = optional_json(model, "tokenizer_config.json");
  require_values(config, {{"pad_token_id", first_position - 1}});
  require_values(tokenizer, {{"language_codes", "m2m100"}, {"legacy_behaviour", false}});
  ImportedModel result{"nmt.m2m100", bart_layer_settings(config, "relu")};
  result.values.insert({{"model.positions", "fairseq"},
                        {"model.scale_embedding", json(config.value("scale_embedding", true)).dump()}});
  const std::int64_t size = move_layers(model, config);
  for (const std::string side : {"encoder", "decoder"}) {
    transformer::ForeignWeights::of(model).norm(side + ".norm", cat(stem_of(model), side, ".layer_norm"));
  }

  Conventions conventions;
  const auto read_vocabulary = model.find_file("vocab.json") ? m2m_vocabulary : nllb_vocabulary;
  result.assets[source_asset] = read_vocabulary(model, config, size, conventions);
  result.assets[longest_asset] = m2m_longest_source;
  result.assets[conventions_asset] = conventions.to_asset();
  import_generation(model, result, /*opens_with_language=*/true);
  take_usual_languages(tokenizer, conventions, result);
  return result;
}

}  // namespace zoo::nmt
