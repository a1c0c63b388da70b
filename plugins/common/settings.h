#pragma once

#include "models/search/options.h"
#include "models/transformer/config.h"
#include "zoo/setting_group.h"

/// Settings that several families have, each with defaults and limits of its own.
namespace zoo::common {

struct Size {
  const char* by_default;
  double most;
};

inline Setting dimension(std::string key, Size size, const char* help) {
  return Setting::integer(std::move(key), size.by_default, help)
      .at_least(1)
      .at_most(size.most)
      .in(Scope::Architecture);
}

inline Setting share(std::string key, const char* by_default, const char* help) {
  return Setting::real(std::move(key), by_default, help).at_least(0).below(1);
}

/// These three have no value by default, for which `word` stands.
inline Setting count_or(const char* word, const char* key, const char* help) {
  return Setting::integer(key, word, help).at_least(1).or_word(word);
}

inline Setting real_or(const char* word, const char* key, const char* help) {
  return Setting::real(key, word, help).or_word(word);
}

inline Setting text_or(const char* word, const char* key, const char* help) {
  return Setting::text(key, word, help).or_word(word);
}

inline Setting vocabulary_size() {
  return count_or("auto", "vocab.size", "The most tokens to learn; auto follows the amount of text.")
      .at_most(1e6)
      .in(Scope::Assets);
}

inline Setting label_smoothing(const char* by_default) {
  return share("model.label_smoothing", by_default, "Share of each label spread over all that it could be.");
}

struct TransformerDefaults {
  std::string prefix = "model.";
  Size width;
  Size heads;
  Size feed_forward;
  const char* dropout;
};

/// `with_attention` binds what a family's recurrent networks lack.
inline void bind_transformer(const SettingBinder& bind, const SettingBinder& with_attention,
                             transformer::LayerConfig& layer, const TransformerDefaults& defaults) {
  const std::string& prefix = defaults.prefix;
  bind(layer.width, dimension(prefix + "width", defaults.width, "Size of each layer's states."));
  with_attention(layer.heads, dimension(prefix + "heads", defaults.heads, "Attention heads."));
  with_attention(layer.feed_forward, dimension(prefix + "feed_forward", defaults.feed_forward,
                                               "Size of the feed-forward layers."));
  bind(layer.dropout,
       share(prefix + "dropout", defaults.dropout, "Dropout on embeddings and on what each layer adds."));
}

struct SearchDefaults {
  const char* beam_size;
  const char* length_penalty;
};

inline void bind_search(const SettingBinder& bind, search::Options& options, SearchDefaults defaults) {
  bind(options.beam_size, Setting::integer("decode.beam_size", defaults.beam_size,
                                           "Hypotheses kept at each step; 1 is greedy search.")
                              .at_least(1)
                              .at_most(1000));
  bind(options.length_penalty, Setting::real("decode.length_penalty", defaults.length_penalty,
                                             "Scores are divided by the length to this power.")
                                   .at_least(0));
}

}  // namespace zoo::common
