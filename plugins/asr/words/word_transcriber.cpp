#include "plugins/asr/words/word_transcriber.h"

#include <utility>

#include "plugins/asr/settings.h"
#include "plugins/asr/words/hot_word_bias.h"
#include "plugins/asr/words/hot_word_list.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {

WordTranscriber::WordTranscriber(Lexicon lexicon, const Settings& settings)
    : _lexicon(std::move(lexicon)),
      _can_time_words(read_settings<ModelSettings>(settings).can_time_words()),
      _has_word_times(read_settings<DecodeSettings>(settings).has_word_times),
      _hot_word_weight(read_settings<DecodeSettings>(settings).hot_word_weight),
      _hot_words(read_hot_words(settings)),
      _bias(std::make_shared<search::PhraseBias>(hot_word_bias(_hot_words, _lexicon, _hot_word_weight))) {}

TranscriptionOptions WordTranscriber::options_for(const Fields& fields) const {
  TranscriptionOptions options{.has_word_times = _has_word_times, .hot_words = _hot_words};
  for (const auto& [name, value] : fields) {
    if (!is_word_field(name)) {
      throw InputError(cat("this model has no option ", quote(name), '.'));
    }
    if (name == "hot_words") {
      add_hot_words(value, name, options.hot_words);
      bias_for(options);  // Words that it cannot write must fail their own request, and not a whole batch.
      continue;
    }
    if (value != "true") throw InputError("the option 'word_times' can only be true.");
    if (!_can_time_words) throw InputError(why_words_have_no_times);
    options.has_word_times = true;
  }
  return options;
}

std::shared_ptr<const search::PhraseBias> WordTranscriber::bias_for(
    const TranscriptionOptions& options) const {
  if (options.hot_words == _hot_words) return _bias;
  return std::make_shared<search::PhraseBias>(hot_word_bias(options.hot_words, _lexicon, _hot_word_weight));
}

}  // namespace zoo::asr
