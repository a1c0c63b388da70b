#include "plugins/asr/predictor.h"

#include <utility>

#include "plugins/asr/align/aligner.h"
#include "plugins/asr/audio/settings.h"
#include "plugins/asr/excerpt_reader.h"
#include "plugins/asr/live/live.h"
#include "plugins/asr/output/settings.h"
#include "plugins/asr/output/sources.h"
#include "plugins/asr/routes.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/voice/read_ahead.h"
#include "plugins/asr/writer.h"
#include "zoo/error.h"
#include "zoo/record_cache.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

bool take_flag(Fields& options, const char* name) {
  const auto option = options.extract(name);
  if (option && option.mapped() != "true") throw InputError(cat("the option '", name, "' can only be true."));
  return !option.empty();
}

bool has_given_text(const Settings& settings) {
  return settings.declares("input.transcript") && settings.has("input.transcript");
}

class SpeechPredictor : public SourcePredictor {
 public:
  SpeechPredictor(Listener listener, const CallOptions& call)
      : _listener(std::move(listener)),
        _settings(call.settings),
        _extension(call.extension),
        _speakers(_settings, needs_speakers(_extension)),
        _given_texts(has_given_text(_settings) ? std::make_shared<GivenTexts>() : nullptr) {}

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return decorate(make_recorder(sink));
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return decorate(destination.extension == events_extension ? make_event_writer(destination.stream)
                                                              : make_writer(destination, _settings));
  }

  std::unique_ptr<Scorer> scorer(const Inputs& inputs) override {
    _given_texts.reset();  // In zoo eval they are references.
    return _speakers.scorer(inputs);
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override { return open_with(corpus, {}); }

  std::unique_ptr<ItemReader> open_with(const Corpus& corpus, const Fields& options) override {
    ReadingPlan plan = plan_for(corpus, options);
    Listing listing = list(corpus);
    // One bad file must not cost the rest of a corpus.
    plan.stops_at_unreadable = listing.is_single_file;
    return read(corpus, std::move(listing), std::move(plan));
  }

  Sources open_sources(const Corpus& corpus) override {
    const Listing listing = list(corpus);
    Sources sources = sources_of(listing, read(corpus, listing, plan_for(corpus, {})));
    if (_given_texts && std::filesystem::is_regular_file(corpus.at("transcript").path)) {
      sources.list.front().detail += fingerprint(corpus.at("transcript").path);
    }
    return sources;
  }

  Outcome outcome_of(const std::any& result) const override { return outcome_of_transcript(result); }

  std::vector<Route> routes() const override { return openai_routes(); }

  std::size_t plan_batches(std::size_t batch_size) override { return _batch_size = batch_size; }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<const Excerpt*> excerpts;
    excerpts.reserve(items.size());
    for (const Item& item : items) excerpts.push_back(std::any_cast<Excerpt>(&item.value));
    std::vector<Transcript> transcripts = _listener.transcribe(excerpts);
    for (std::size_t i = 0; i < items.size(); ++i) _speakers.add_voiceprints(*excerpts[i], transcripts[i]);
    std::vector<std::any> results(std::move_iterator(transcripts.begin()),
                                  std::move_iterator(transcripts.end()));
    return results;
  }

  std::string locate(const Item& item) const override {
    const Transcript& transcript = std::any_cast<const Excerpt&>(item.value).transcript;
    return cat(quote(transcript.id), " from ", transcript.begin, " s");
  }

 private:
  /// Speakers are told apart by what was heard, and the given words then take theirs from that.
  std::unique_ptr<ResultWriter> decorate(std::unique_ptr<ResultWriter> plain) const {
    return _speakers.label(_given_texts ? with_given_text(std::move(plain), _given_texts) : std::move(plain));
  }

  Listing list(const Corpus& corpus) const {
    Listing listing = list_utterances(corpus.at("audio"), Transcripts::Ignored);
    if (_given_texts) require_one_recording(listing, corpus.at("audio"), corpus.at("transcript"));
    const auto audio = read_settings<AudioSettings>(_settings);
    for (Utterance& utterance : listing.utterances) utterance.clip = audio.apply(std::move(utterance.clip));
    return listing;
  }

  ReadingPlan plan_for(const Corpus& corpus, Fields fields) const {
    const Transcriber& transcriber = *_listener.transcriber;
    const bool needs_times =
        take_flag(fields, "timestamps") || needs_phrase_times(_extension) || _speakers.are_on();
    const bool is_verbose = take_flag(fields, "verbose");
    ReadingPlan plan{_listener, _speakers, transcriber.options_for(fields), is_verbose};
    if (needs_times && _listener.cutting.times_when_needed) plan.options.has_timestamps = true;
    if (needs_word_times(_extension) || _speakers.are_on() || _given_texts) {
      plan.options.has_word_times = transcriber.can_time_words();
    }
    if (!_given_texts) return plan;
    if (!plan.options.has_word_times) throw InputError(why_words_have_no_times);
    plan.before_reading = [texts = _given_texts, corpus] {
      texts->emplace_back(corpus.at("transcript"), corpus.at("audio").path);
    };
    return plan;
  }

  std::unique_ptr<ItemReader> read(const Corpus& corpus, Listing listing, ReadingPlan plan) const {
    return with_little_read_ahead(read_excerpts(corpus.at("audio"), std::move(listing), std::move(plan)),
                                  _batch_size);
  }

  Listener _listener;
  Settings _settings;
  std::string _extension;
  Speakers _speakers;
  std::shared_ptr<GivenTexts> _given_texts;  // Null unless it aligns.
  std::size_t _batch_size = 1;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(Listener listener, const CallOptions& call) {
  check_subtitle_settings(call);
  if (!is_live(call.settings)) return std::make_unique<SpeechPredictor>(std::move(listener), call);
  if (has_given_text(call.settings)) {
    throw InputError(call.settings.locate("live.rate") +
                     ": a transcript is timed in a whole recording, and not live.");
  }
  return make_live_predictor(std::move(listener), call);
}

}  // namespace zoo::asr
