#include "plugins/asr/predictor.h"

#include "plugins/asr/accounts.h"
#include "plugins/asr/corpus.h"
#include "plugins/asr/routes.h"
#include "plugins/asr/writer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

class ExcerptReader : public ItemReader {
 public:
  ExcerptReader(const InputFile& input, const Listener& listener, TranscriptionOptions options,
                bool is_verbose)
      : _input(input),
        _listing(list_utterances(input, Transcripts::Ignored)),
        _accounts(input.name),
        _listener(listener),
        _options(std::move(options)),
        _is_verbose(is_verbose) {}

  std::optional<Item> next() override {
    if (_next == _listing.utterances.size()) return std::nullopt;
    if (_next == 0 && !_splitter) _listing.report(_input);
    const Utterance& utterance = _listing.utterances[_next];
    Excerpt excerpt = read(utterance.clip);
    Transcript& transcript = excerpt.transcript;
    transcript.id = utterance.id;
    transcript.begin += utterance.clip.offset;
    transcript.end += utterance.clip.offset;
    if (_is_verbose) transcript.verbose_language = _listener.transcriber->presumed_language(_options);
    if (transcript.is_last) {
      _splitter.reset();
      ++_next;
    }
    const std::size_t count = excerpt.samples.size();
    return Item{std::move(excerpt), static_cast<double>(count + 1) / sample_rate, count * sizeof(float),
                _splitter.has_value()};
  }

  bool skip() override {
    if (_next == _listing.utterances.size()) return false;
    ++_next;
    return true;
  }

 private:
  Excerpt read(const Clip& clip) {
    try {
      if (!_splitter) {
        _splitter = _listener.open(clip, _listing.is_single_file ? _input.name : clip.file.native());
      }
      Excerpt excerpt = _listener.next(*_splitter, _options);
      if (excerpt.transcript.is_last) {
        const Coverage coverage = _splitter->coverage();
        excerpt.transcript.failure = coverage.fault;
        _accounts.use(coverage);
      }
      return excerpt;
    } catch (const InputError& error) {
      // One bad file must not cost the rest of a corpus.
      if (_listing.is_single_file) throw;
      _accounts.leave_out("unreadable");
      return {{.failure = error.what(), .is_unreadable = true}};
    }
  }

  InputFile _input;
  Listing _listing;
  AudioAccounts _accounts;
  const Listener& _listener;
  TranscriptionOptions _options;
  bool _is_verbose;
  std::size_t _next = 0;
  std::optional<PauseSplitter> _splitter;
};

bool take_flag(Fields& options, const char* name) {
  const auto option = options.extract(name);
  if (option && option.mapped() != "true") throw InputError(cat("the option '", name, "' can only be true."));
  return !option.empty();
}

class SpeechPredictor : public Predictor {
 public:
  SpeechPredictor(Listener listener, bool writes_subtitles)
      : _listener(std::move(listener)), _writes_subtitles(writes_subtitles) {}

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override { return make_recorder(sink); }
  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return make_writer(destination);
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override { return open_with(corpus, {}); }

  std::unique_ptr<ItemReader> open_with(const Corpus& corpus, const Fields& options) override {
    Fields others = options;
    const bool needs_times = take_flag(others, "timestamps") || _writes_subtitles;
    const bool is_verbose = take_flag(others, "verbose");
    TranscriptionOptions chosen = _listener.transcriber->options_for(others);
    chosen.has_timestamps = chosen.has_timestamps || (_listener.cutting.times_when_needed && needs_times);
    return std::make_unique<ExcerptReader>(corpus.at("audio"), _listener, chosen, is_verbose);
  }

  std::vector<Route> routes() const override { return openai_routes(); }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<const Excerpt*> excerpts;
    excerpts.reserve(items.size());
    for (const Item& item : items) excerpts.push_back(std::any_cast<Excerpt>(&item.value));
    const std::vector<Transcript> transcripts = _listener.transcribe(excerpts);
    std::vector<std::any> results(transcripts.begin(), transcripts.end());
    return results;
  }

  std::string locate(const Item& item) const override {
    const Transcript& transcript = std::any_cast<const Excerpt&>(item.value).transcript;
    return cat(quote(transcript.id), " from ", transcript.begin, " s");
  }

 private:
  Listener _listener;
  bool _writes_subtitles;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(Listener listener, const std::string& extension) {
  return std::make_unique<SpeechPredictor>(std::move(listener), are_subtitles(extension));
}

}  // namespace zoo::asr
