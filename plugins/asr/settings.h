#pragma once

#include "models/speech/recogniser.h"
#include "plugins/asr/augmenter.h"
#include "plugins/asr/features.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::asr {

inline constexpr double whisper_seconds = 30;
inline constexpr const char* why_words_have_no_times =
    "this model cannot time its words, since it has no CTC head. Train one with model.ctc_weight above 0.";

/// What the model hears and learns, and its network.
struct ModelSettings {
  double max_seconds = 0;
  std::int64_t max_tokens = INT64_MAX;
  bool normalises_text = false;
  std::string vocabulary_method;
  std::optional<std::int64_t> vocabulary_size;
  bool has_centred_features = false;
  bool pads_to_window = false;
  std::string language;
  Augmenter::Options augmentation;
  std::optional<speech::Config::Kind> recogniser;  ///< None for wav2vec2, which has only a CTC head.
  speech::Config network;                          ///< To be completed by `network_config`.
  double ctc_weight = 0;
  double label_smoothing = 0;

  void declare(const SettingBinder& bind);
  bool is_whisper() const { return recogniser == speech::Config::Kind::Whisper; }
  bool is_wav2vec2() const { return !recogniser; }
  bool has_ctc() const { return is_wav2vec2() || ctc_weight > 0; }
  bool can_time_words() const { return is_whisper() || has_ctc(); }
  MelFrontend frontend() const;
  speech::Config network_config(std::int64_t vocabulary) const;
};

/// What has no value is left to the model.
struct DecodeSettings {
  bool is_ctc_greedy = false;
  search::Options options;
  std::optional<double> ctc_weight;
  std::optional<std::string> language;
  std::optional<bool> translates;
  std::optional<bool> has_timestamps;
  std::string prompt;
  bool falls_back = false;
  std::optional<double> repetition_penalty;
  std::optional<std::int64_t> no_repeat_ngram;
  std::optional<double> max_seconds;
  bool has_word_times = false;
  std::vector<std::string> hot_words;  ///< As given; see read_hot_words.
  double hot_word_weight = 0;

  void declare(const SettingBinder& bind);
};

FamilySpec family_spec();
std::vector<Preset> presets();
/// The recipe of the smaller Whispers, for large-v3-turbo.
Preset whisper_turbo();

/// Reports values that are each valid but do not fit together, or are not for a training.
void check_settings(const Settings& settings, Problems& problems);
/// The first of those, as an InputError.
void require_fitting(const Settings& settings);

}  // namespace zoo::asr
