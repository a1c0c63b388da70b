#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/search/phrase_bias.h"
#include "plugins/asr/transcriber.h"
#include "plugins/asr/words/lexicon.h"

namespace zoo::asr {

/// What all models do alike about word times and hot words.
class WordTranscriber : public Transcriber {
 public:
  WordTranscriber(Lexicon lexicon, const Settings& settings);

  /// It takes the fields `word_times` and `hot_words`, which add to those of the settings, and refuses
  /// others.
  TranscriptionOptions options_for(const Fields& fields) const override;
  bool can_time_words() const override { return _can_time_words; }

 protected:
  static bool is_word_field(const std::string& name) { return name == "word_times" || name == "hot_words"; }

  const Lexicon& lexicon() const { return _lexicon; }
  std::shared_ptr<const search::PhraseBias> bias_for(const TranscriptionOptions& options) const;

 private:
  Lexicon _lexicon;
  bool _can_time_words;
  bool _has_word_times;
  double _hot_word_weight;
  std::vector<std::string> _hot_words;
  std::shared_ptr<const search::PhraseBias> _bias;  // For those.
};

}  // namespace zoo::asr
