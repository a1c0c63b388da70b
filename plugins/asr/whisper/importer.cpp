#include <nlohmann/json.hpp>

#include "models/transformer/foreign_weights.h"
#include "plugins/asr/task.h"
#include "plugins/asr/whisper/languages.h"
#include "plugins/asr/whisper/whisper.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

using Ids = std::map<std::string, Token>;

/// Of text and special tokens alike.
Ids read_ids(ForeignModel& model) {
  if (const std::optional<std::string> text = model.find_file("tokenizer.json")) {
    const nlohmann::json tokenizer = nlohmann::json::parse(*text);
    Ids ids = tokenizer.at("model").at("vocab");
    for (const nlohmann::json& added : tokenizer.at("added_tokens")) {
      ids[added.at("content")] = added.at("id");
    }
    return ids;
  }
  Ids ids = nlohmann::json::parse(model.file("vocab.json"));
  ids.merge(nlohmann::json::parse(model.file("added_tokens.json")).get<Ids>());
  return ids;
}

WhisperConventions read_conventions(ForeignModel& model, const nlohmann::json& config,
                                    const nlohmann::json& generation, const Ids& ids) {
  const auto id_of = [&](const std::string& name) {
    const auto found = ids.find(cat("<|", name, "|>"));
    if (found == ids.end() || found->second < 0 || found->second >= config.at("vocab_size")) {
      throw InputError(cat("its tokenizer has no <|", name, "|>."));
    }
    return found->second;
  };
  const auto list_of = [&](const char* key) {
    std::vector<Token> list = generation.value(key, nlohmann::json()).is_array()
                                  ? generation[key].get<std::vector<Token>>()
                                  : std::vector<Token>();
    std::erase_if(list, [&](Token token) { return token < 0 || token >= config.at("vocab_size"); });
    return list;
  };
  WhisperConventions result{{.end = id_of("endoftext"),
                             .start = id_of("startoftranscript"),
                             .translate = id_of("translate"),
                             .transcribe = id_of("transcribe"),
                             .previous = id_of("startofprev"),
                             .no_speech = id_of(ids.contains("<|nospeech|>") ? "nospeech" : "nocaptions"),
                             .no_timestamps = id_of("notimestamps"),
                             .suppressed = list_of("suppress_tokens"),
                             .suppressed_first = list_of("begin_suppress_tokens")}};
  constexpr Token timestamps = 1501;
  if (config.at("vocab_size") <= result.tokens.no_timestamps + timestamps) {
    throw InputError("its vocabulary lacks Whisper's timestamps.");
  }
  result.spellings = nlohmann::json::parse(model.find_file("normalizer.json").value_or("{}"));

  constexpr std::int64_t english_only_size = 51'864;
  if (!generation.value("is_multilingual", config.at("vocab_size") != english_only_size)) return result;
  speech::WhisperTokens& tokens = result.tokens;
  tokens.languages = std::max<Token>(tokens.translate - tokens.start - 1, 0);
  result.languages.resize(tokens.languages);
  for (const auto& [token, id] : ids) {
    if (id > tokens.start && id < tokens.translate && token.size() > 4) {
      result.languages[id - tokens.start - 1] = token.substr(2, token.size() - 4);
    }
  }
  return result;
}

/// Old folders have no tokenizer.json.
std::string whisper_vocabulary(ForeignModel& model, const Ids& ids, Token end, std::int64_t size) {
  if (const std::optional<std::string> tokenizer = model.find_file("tokenizer.json")) {
    return Vocabulary::of_tokenizer(*tokenizer,
                                    {.size = size, .end = "<|endoftext|>", .puts_blank_first = true});
  }
  std::vector<std::string> text_tokens(end);
  for (const auto& [token, id] : ids) {
    if (id >= 0 && id < end) text_tokens[id] = token;
  }
  return Vocabulary::byte_pairs(text_tokens, size);
}

/// Without the keys that are null, which is how transformers writes that one is not set.
nlohmann::json generation_config(ForeignModel& model, const nlohmann::json& config) {
  nlohmann::json set = nlohmann::json::object();
  set.merge_patch(nlohmann::json::parse(model.find_file("generation_config.json").value_or(config.dump())));
  return set;
}

/// `language` and `task` have replaced the forced ids, and go before them.
Generation read_generation(const nlohmann::json& generation, const WhisperConventions& conventions) {
  const speech::WhisperTokens& tokens = conventions.tokens;
  Generation result{.has_timestamps = generation.value("return_timestamps", false),
                    .repetition_penalty = generation.value("repetition_penalty", 1.0),
                    .no_repeat_ngram = generation.value("no_repeat_ngram_size", 0)};
  if (result.repetition_penalty <= 0) throw InputError("its repetition_penalty is not above 0.");
  const bool is_replaced = generation.contains("language") || generation.contains("task");
  for (const nlohmann::json& forced : generation.value("forced_decoder_ids", nlohmann::json::array())) {
    if (is_replaced || forced.at(1).is_null()) continue;
    const Token token = forced.at(1);
    if (token <= tokens.end) {
      throw InputError("its forced_decoder_ids hold text, which cannot be forced here.");
    }
    if (token > tokens.start && token <= tokens.start + tokens.languages) {
      result.language = conventions.language_of(token);
    }
    result.translates = result.translates || token == tokens.translate;
  }
  if (!is_replaced) return result;
  const std::string task = generation.value("task", "transcribe");
  if (task != "transcribe" && task != "translate") throw InputError(cat("its task is ", quote(task), '.'));
  result.translates = task == "translate";
  result.language = language_code(generation.value("language", ""));
  if (!result.language.empty()) conventions.language_token(result.language, "generation_config.json");
  return result;
}

void move_weights(ForeignModel& model, const nlohmann::json& config) {
  const auto weights = transformer::ForeignWeights::of(model);
  weights.linear("encoder.first", {"model.encoder.conv1"});
  weights.linear("encoder.second", {"model.encoder.conv2"});
  model.keep("encoder.places", model.tensor("model.encoder.embed_positions.weight"));
  for (const std::string side : {"encoder", "decoder"}) {
    weights.bart_layers(side + ".stack", "model." + side, config.at(side + "_layers"), side == "decoder");
    weights.norm(side + ".stack.norm", cat("model.", side, ".layer_norm"));
  }
  model.keep("decoder.embedding.weight", model.tensor("model.decoder.embed_tokens.weight"));
  model.keep("decoder.embedding.places", model.tensor("model.decoder.embed_positions.weight"));
  model.keep("decoder.stack.output.bias", at::zeros({config.at("vocab_size").get<std::int64_t>()}));
  model.keep("longest_frames", at::zeros({}, at::kLong));
}

}  // namespace

ImportedModel import_whisper(ForeignModel& model) {
  const nlohmann::json config = nlohmann::json::parse(model.file("config.json"));
  const bool is_usual = config.value("activation_function", "gelu") == "gelu" &&
                        !config.value("scale_embedding", false) &&
                        config.at("encoder_attention_heads") == config.at("decoder_attention_heads") &&
                        config.at("encoder_ffn_dim") == config.at("decoder_ffn_dim");
  if (!is_usual) {
    throw InputError(
        "its activation, its scaling or the sizes of its two halves are not those of OpenAI's Whisper.");
  }
  const Ids ids = read_ids(model);
  const nlohmann::json generation = generation_config(model, config);
  WhisperConventions conventions = read_conventions(model, config, generation, ids);
  conventions.generation = read_generation(generation, conventions);
  conventions.alignment_heads = generation.value("alignment_heads", std::vector<speech::AttentionHead>());
  const std::string vocabulary =
      whisper_vocabulary(model, ids, conventions.tokens.end, config.at("vocab_size"));
  move_weights(model, config);
  return {"asr.whisper",
          {{"model.network", "whisper"},
           {"model.encoder_layers", config.at("encoder_layers").dump()},
           {"model.decoder_layers", config.at("decoder_layers").dump()},
           {"model.width", config.at("d_model").dump()},
           {"model.heads", config.at("encoder_attention_heads").dump()},
           {"model.feed_forward", config.at("encoder_ffn_dim").dump()},
           {"trainer.always_frozen", "decoder.stack.output.bias"},
           {"features.bins", config.at("num_mel_bins").dump()},
           {"decode.beam_size",
            cat(generation.value("num_beams", 1) > 1 ? generation.value("num_beams", 1) : 5)}},
          {{vocabulary_asset, vocabulary}, {WhisperConventions::asset_name, conventions.to_asset()}}};
}

}  // namespace zoo::asr
