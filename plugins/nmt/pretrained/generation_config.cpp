#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// transformers' own limit, which old checkpoints list without meaning it.
constexpr std::int64_t unmeant_max_length = 20;

/// One set of transformers' generation settings.
class GenerationConfig {
 public:
  GenerationConfig(nlohmann::json values, std::string place)
      : _values(std::move(values)), _place(std::move(place)) {}

  /// Refuses all that would change the output and has no counterpart.
  void check() const {
    const nlohmann::json neutral{{"do_sample", false},
                                 {"num_beam_groups", 1},
                                 {"diversity_penalty", 0},
                                 {"penalty_alpha", 0},
                                 {"encoder_repetition_penalty", 1},
                                 {"encoder_no_repeat_ngram_size", 0},
                                 {"guidance_scale", 1},
                                 {"begin_suppress_tokens", nullptr},
                                 {"force_words_ids", nullptr},
                                 {"constraints", nullptr},
                                 {"sequence_bias", nullptr},
                                 {"exponential_decay_length_penalty", nullptr},
                                 {"stop_strings", nullptr},
                                 {"watermarking_config", nullptr},
                                 {"dola_layers", nullptr}};
    for (const auto& [key, value] : neutral.items()) {
      if (has(key) && _values[key] != value) refuse(key);
    }
  }

  /// `opening` is the number of forced tokens, which our lengths do not count.
  SettingValues settings(std::int64_t opening) const {
    SettingValues result;
    if (has("num_beams")) result["decode.beam_size"] = cat(count("num_beams", 1, 1000));
    if (has("num_return_sequences") && _values["num_return_sequences"] != 1) {
      result["decode.n_best"] = cat(count("num_return_sequences", 1, _values.value("num_beams", 1)));
    }
    for (const std::string key : {"length_penalty", "repetition_penalty"}) {
      if (!has(key)) continue;
      if (_values[key].get<double>() < 0) refuse(key);
      result["decode." + key] = _values[key].dump();
    }
    if (has("no_repeat_ngram_size")) {
      const std::int64_t size = count("no_repeat_ngram_size", 0);
      result["decode.no_repeat_ngram"] = size == 0 ? "none" : cat(size);
    }
    if (has("early_stopping")) {
      if (!_values["early_stopping"].is_boolean()) refuse("early_stopping");
      result["decode.early_stopping"] = _values["early_stopping"].dump();
    }
    // Its plain lengths count the start token, and a forced end takes the last place.
    if (has("min_length") || has("min_new_tokens")) {
      const std::int64_t least =
          has("min_new_tokens") ? count("min_new_tokens", 0) : count("min_length", 0) - 1;
      result["decode.min_length"] = cat(std::max<std::int64_t>(least - opening, 1));
    }
    if (has("max_new_tokens") || (has("max_length") && _values["max_length"] != unmeant_max_length)) {
      const std::int64_t most =
          has("max_new_tokens") ? count("max_new_tokens", 1) : count("max_length", 2) - 1;
      result["decode.max_length"] =
          cat(std::max<std::int64_t>(most - opening - (has("forced_eos_token_id") ? 1 : 0), 1));
    }
    return result;
  }

  /// The tokens that it bans or forces.
  Generation tokens(const Vocabulary& target) const {
    const auto id = [&](const char* key, Token token) {
      if (token < 0 || token >= target.size()) refuse(key);
      return token;
    };
    Generation result;
    for (const nlohmann::json& phrase : list("bad_words_ids")) {
      std::vector<Token> banned;
      for (const Token token : phrase) banned.push_back(id("bad_words_ids", token));
      // transformers never bans the end, and the search never gives the start.
      if (!banned.empty() && banned != std::vector{target.end()} && banned != std::vector{target.start()}) {
        result.banned_phrases.push_back(std::move(banned));
      }
    }
    for (const Token token : list("suppress_tokens")) {
      result.banned_phrases.push_back({id("suppress_tokens", token)});
    }
    if (has("forced_bos_token_id")) {
      result.opening = {id("forced_bos_token_id", _values["forced_bos_token_id"])};
    }
    for (const nlohmann::json& forced : list("forced_decoder_ids")) {
      if (forced.at(0) != result.opening.size() + 1) refuse("forced_decoder_ids");
      result.opening.push_back(id("forced_decoder_ids", forced.at(1)));
    }
    for (const char* key : {"eos_token_id", "forced_eos_token_id"}) {
      if (has(key) && _values[key] != target.end() && _values[key] != nlohmann::json::array({target.end()})) {
        refuse(key);
      }
    }
    if (has("decoder_start_token_id") && _values["decoder_start_token_id"] != target.start()) {
      refuse("decoder_start_token_id");
    }
    return result;
  }

 private:
  bool has(const std::string& key) const { return _values.contains(key) && !_values[key].empty(); }
  nlohmann::json list(const char* key) const { return has(key) ? _values[key] : nlohmann::json::array(); }

  std::int64_t count(const char* key, std::int64_t least, std::int64_t most = INT32_MAX) const {
    const std::int64_t value = _values.at(key);
    if (value < least || value > most) refuse(key);
    return value;
  }

  [[noreturn]] void refuse(const std::string& key) const {
    throw InputError(
        cat(_place, " sets ", key, " to ", quote(_values.at(key).dump()),
            ", which zoo's search cannot follow. To decode without it, remove it from a copy of the "
            "model's folder."));
  }

  nlohmann::json _values;
  std::string _place;
};

}  // namespace

void import_generation(ForeignModel& model, ImportedModel& imported, bool opens_with_language) {
  const nlohmann::json config = nlohmann::json::parse(model.file("config.json"));
  const Assets& assets = imported.assets;
  const Vocabulary target(assets.at(assets.contains(target_asset) ? target_asset : source_asset));
  const std::optional<std::string> file = model.find_file("generation_config.json");
  // Old checkpoints have these settings among the others, and may have both files.
  nlohmann::json values = config;
  if (file) values.update(nlohmann::json::parse(*file));
  const GenerationConfig own(values, file ? "generation_config.json or config.json" : "config.json");
  own.check();
  Generation generation = own.tokens(target);
  const std::int64_t opening = opens_with_language ? 1 : std::ssize(generation.opening);
  imported.values.merge(own.settings(opening));

  const nlohmann::json tasks = config.value("task_specific_params", nlohmann::json());
  for (const auto& [name, given] : tasks.items()) {
    const std::string prefix = tidy(given.value("prefix", ""));
    if (prefix.empty()) continue;
    const GenerationConfig task(given, "config.json's task " + name);
    task.check();
    if (const Generation tokens = task.tokens(target);
        !tokens.opening.empty() || !tokens.banned_phrases.empty()) {
      throw InputError(
          cat("config.json's task ", name, " bans or forces tokens of its own, which zoo cannot."));
    }
    generation.tasks.push_back({prefix, task.settings(opening)});
    // For a translation that only saves time, at the price of one that scores higher.
    if (name.starts_with("translation")) generation.tasks.back().values.erase("decode.early_stopping");
  }
  imported.assets[generation_asset] = generation.to_asset();
}

}  // namespace zoo::nmt
