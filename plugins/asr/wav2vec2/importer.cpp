#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

#include "plugins/asr/wav2vec2/alphabet.h"
#include "plugins/asr/wav2vec2/backbone.h"
#include "plugins/asr/wav2vec2/wav2vec2.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

void require_recogniser(const nlohmann::json& config) {
  for (const nlohmann::json& name : config.value("architectures", nlohmann::json::array())) {
    if (name == "Wav2Vec2ForCTC" || name == "Wav2Vec2ForPreTraining" || name == "Wav2Vec2Model") continue;
    throw InputError(cat("it is a ", quote(name.get<std::string>()),
                         ". Wav2Vec2ForCTC, Wav2Vec2ForPreTraining and Wav2Vec2Model are known here."));
  }
}

/// A tokenizer names one by its text, or by an object that holds that.
std::string special_token(const nlohmann::json& tokenizer, const char* key, const char* usual) {
  const nlohmann::json token = tokenizer.value(key, nlohmann::json());
  if (token.is_null()) return usual;
  return (token.is_object() ? token.at("content") : token).get<std::string>();
}

std::map<std::string, Token> read_letter_ids(ForeignModel& model) {
  nlohmann::json ids = nlohmann::json::parse(model.file("vocab.json"));
  if (!ids.empty() && ids.begin()->is_object()) {
    throw InputError("its vocab.json has an alphabet for each target_lang, which needs adapters.");
  }
  ids.update(nlohmann::json::parse(model.find_file("added_tokens.json").value_or("{}")));
  return ids.get<std::map<std::string, Token>>();
}

Alphabet read_alphabet(ForeignModel& model, const nlohmann::json& config, std::int64_t outputs) {
  const auto tokenizer = nlohmann::json::parse(model.find_file("tokenizer_config.json").value_or("{}"));
  const std::string kind = special_token(tokenizer, "tokenizer_class", "Wav2Vec2CTCTokenizer");
  if (kind != "Wav2Vec2CTCTokenizer" && kind != "Wav2Vec2Tokenizer") {
    throw InputError(
        cat("its tokenizer_class is ", quote(kind), ", and only Wav2Vec2CTCTokenizer is known here."));
  }
  const std::map<std::string, Token> ids = read_letter_ids(model);
  const auto padding = ids.find(special_token(tokenizer, "pad_token", "<pad>"));
  const Token blank = padding == ids.end() ? config.value("pad_token_id", Token{0}) : padding->second;
  if (blank < 0 || blank >= outputs) {
    throw InputError("its pad_token, which is CTC's blank, is no output of lm_head.");
  }

  const std::string delimiter = special_token(tokenizer, "word_delimiter_token", "|");
  const bool lowers = tokenizer.value("do_lower_case", false);
  const Pattern marker(R"(^(<.+>|\[.+\])$)");
  std::vector<std::string> letters(outputs);
  for (const auto& [token, id] : ids) {
    if (id == blank || !marker.find_all(token).empty()) continue;
    if (id < 0 || id >= outputs) {
      throw InputError(cat("its vocab.json has ", quote(token), ", for which lm_head has no output."));
    }
    letters[id] = lowers ? to_utf8(lower_case(to_code_points(token))) : token;
    if (token == delimiter) letters[id] = " ";
  }
  return {letters, blank};
}

}  // namespace

ImportedModel import_wav2vec2(ForeignModel& model) {
  const std::string text = model.file("config.json");
  const speech::Wav2Vec2Config network = read_wav2vec2_config(text);
  const auto config = nlohmann::json::parse(text);
  require_recogniser(config);
  wav2vec2_backbone().import_weights(model, "encoder.");
  Alphabet alphabet;
  if (model.has_tensor("lm_head.weight")) {
    const at::Tensor weight = model.tensor("lm_head.weight");
    alphabet = read_alphabet(model, config, weight.size(0));
    model.keep("head.letters0.weight", weight);
    model.keep("head.letters0.bias", model.tensor("lm_head.bias"));
  }
  return {"asr.wav2vec2",
          {{"model.network", "wav2vec2"},
           {"model.encoder_layers", cat(network.layers)},
           {"model.width", cat(network.layer.width)},
           {"model.heads", cat(network.layer.heads)},
           {"model.feed_forward", cat(network.layer.feed_forward)},
           {"decode.method", "ctc_greedy"}},
          {{backbone_asset, text}, {Alphabet::asset_name, alphabet.to_asset()}}};
}

}  // namespace zoo::asr
