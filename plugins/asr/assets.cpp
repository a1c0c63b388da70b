#include "plugins/asr/assets.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "plugins/asr/corpus.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/spelling.h"
#include "plugins/asr/voice/probe.h"
#include "plugins/asr/whisper/conventions.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

/// A model cannot learn to write the characters that its vocabulary lacks. A stray one is no reason to stop.
void require_spellable(const Settings& settings, const Inputs& train, const Vocabulary& vocabulary) {
  constexpr std::int64_t stray_one_in = 100;
  const bool normalises = read_settings<ModelSettings>(settings).normalises_text;
  Tally unspellable;
  std::int64_t all = 0;
  for_each_transcript(train, [&](const std::string& transcript) {
    const std::string text = target_text(transcript, normalises, /*is_whisper=*/false);
    if (std::ranges::count(vocabulary.encode(text), vocabulary.unknown()) > 0) {
      unspellable.add([&] { return quote(text); });
    }
    ++all;
  });
  unspellable.report("trainer.init_from", "its vocabulary lacks some of their characters", "transcript");
  if (unspellable.count() * stray_one_in <= all) return;
  throw InputError(cat(settings.locate("trainer.init_from"), ": that model could never write ",
                       unspellable.count(), " of the ", count_of(all, "transcript"),
                       ". Spell them as its own were, train from scratch, or fine-tune Whisper."));
}

}  // namespace

const std::string& stored_asset(const Assets& assets, const std::string& name) {
  if (!assets.contains(name)) {
    throw InputError(cat("the model has no ", name, ", so it is damaged or has another model.network."));
  }
  return assets.at(name);
}

void for_each_transcript(const Inputs& inputs, const std::function<void(const std::string&)>& visit) {
  for (const Corpus& corpus : inputs) {
    for (const Utterance& utterance : list_transcribed(corpus).utterances) {
      visit(utterance.text.value_or(""));
    }
  }
}

Assets prepare_assets(const Settings& settings, const Inputs& train, const Assets* inherited) {
  const auto model = read_settings<ModelSettings>(settings);
  if (inherited != nullptr) {
    if (!model.is_whisper()) {
      require_spellable(settings, train, Vocabulary(stored_asset(*inherited, vocabulary_asset)));
    }
    return *inherited;
  }
  if (model.is_whisper()) {
    const WhisperConventions fresh = WhisperConventions::fresh(model.language);
    return {{vocabulary_asset,
             Vocabulary::byte_pairs({}, fresh.tokens.no_timestamps + 1 + WhisperConventions::timestamps)},
            {WhisperConventions::asset_name, fresh.to_asset()}};
  }
  VocabularyLearner learner;
  for_each_transcript(train, [&](const std::string& transcript) {
    learner.add(target_text(transcript, model.normalises_text, /*is_whisper=*/false));
  });
  Assets assets;
  try {
    const std::string& method = model.vocabulary_method;
    // A size is only a bound, and characters need none.
    const auto size = method == "char" ? std::optional<std::int64_t>(100'000) : model.vocabulary_size;
    assets[vocabulary_asset] = learner.learn({method, size, /*has_byte_fallback=*/false});
  } catch (const InputError& error) {
    throw InputError(cat("the training transcripts: ", error.what(), ' ', where_transcripts_go));
  }
  if (holds_speech(train.at(0))) assets[speech_asset] = "The model learnt from speech.\n";
  return assets;
}

}  // namespace zoo::asr
