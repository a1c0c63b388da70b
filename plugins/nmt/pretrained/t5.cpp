#include <ATen/ATen.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// Half of the 512 tokens that it was trained on, so that a translation has room to be longer.
constexpr const char* t5_longest_source = "256\n";

/// Newer folders have only tokenizer.json, which holds all that a SentencePiece model does. The numbers are
/// the fields of that model's protobuf.
std::string sentencepiece_from(const nlohmann::json& tokenizer) {
  enum PieceType : std::uint8_t { Normal = 1, Unknown, Control };
  const nlohmann::json& unigram = tokenizer.at("model");
  std::string bytes;
  protozero::pbf_writer model(bytes);
  for (const nlohmann::json& entry : unigram.at("vocab")) {
    const std::string text = entry.at(0);
    const bool is_control = text == "<pad>" || text == "</s>" || text.starts_with("<extra_id_");
    const PieceType ordinary = is_control ? Control : Normal;
    protozero::pbf_writer piece(model, 1);
    piece.add_string(1, text);
    piece.add_float(2, entry.at(1));
    piece.add_enum(3, text == "<unk>" ? Unknown : ordinary);
  }
  const nlohmann::json& given = tokenizer.at("normalizer");
  for (const nlohmann::json& step :
       given.contains("normalizers") ? given["normalizers"] : nlohmann::json::array({given})) {
    if (!step.contains("precompiled_charsmap")) continue;
    protozero::pbf_writer(model, 3).add_bytes(
        2, decode_base64(step["precompiled_charsmap"].get<std::string>()).value_or(""));
  }
  return bytes;
}

/// The tokens that the tokenizer has beside its SentencePiece model, wherever its version lists them.
std::map<std::string, Token> added_tokens(ForeignModel& model, const std::string& pieces) {
  const auto json_in = [&](const char* name) {
    return nlohmann::json::parse(model.find_file(name).value_or("{}"));
  };
  const nlohmann::json config = json_in("tokenizer_config.json");
  auto added = json_in("added_tokens.json").get<std::map<std::string, Token>>();
  const nlohmann::json by_id = config.value("added_tokens_decoder", nlohmann::json::object());
  for (const auto& [id, token] : by_id.items()) {
    added[token.at("content")] = nlohmann::json::parse(id);
  }
  for (const nlohmann::json& token :
       json_in("tokenizer.json").value("added_tokens", nlohmann::json::array())) {
    added[token.at("content")] = token.at("id");
  }
  if (!added.contains("<extra_id_0>")) {
    const Token sentinels = std::min<Token>(config.value("extra_ids", 100), 1000);
    const Token end = Vocabulary(pieces).size() + sentinels;
    for (Token i = 0; i < sentinels; ++i) added.emplace(cat("<extra_id_", i, '>'), end - 1 - i);
  }
  // In a text these are markup, and must not end it.
  for (const char* marker : {"<pad>", "</s>", "<unk>"}) added.erase(marker);
  return added;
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
  const at::Tensor embedding = model.tensor("shared.weight");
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

  std::optional<std::string> pieces = model.find_file("spiece.model");
  if (!pieces) pieces = sentencepiece_from(nlohmann::json::parse(model.file("tokenizer.json")));
  const nlohmann::json::json_pointer usual_task("/task_specific_params/translation_en_to_de/prefix");
  std::map<std::string, Token> added = added_tokens(model, *pieces);
  std::erase_if(added, [&](const auto& token) { return token.second >= embedding.size(0); });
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
      {{source_asset,
        Vocabulary::widened(*pieces, embedding.size(0), config.value("decoder_start_token_id", 0), added)},
       {longest_asset, t5_longest_source},
       {task_asset, config.contains(usual_task) ? config.at(usual_task).get<std::string>() : ""}}};
  import_generation(model, result);
  return result;
}

}  // namespace zoo::nmt
