#include "plugins/asr/predictor.h"

#include "plugins/asr/corpus.h"
#include "plugins/asr/pauses.h"
#include "plugins/asr/routes.h"
#include "plugins/asr/writer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

struct Heard {
  Transcript transcript;  // Without its text.
  std::vector<float> samples;
  Wishes wishes;
};

class StretchReader : public ItemReader {
 public:
  StretchReader(const InputFile& input, const Cutting& cutting, Wishes wishes)
      : _name(input.name), _listing(list_utterances(input)), _cutting(cutting), _wishes(std::move(wishes)) {}

  std::optional<Item> next() override {
    if (_next == _listing.utterances.size()) return std::nullopt;
    const Utterance& utterance = _listing.utterances[_next];
    Heard heard{.transcript = {utterance.id}, .wishes = _wishes};
    try {
      if (!_splitter) {
        _splitter = std::make_unique<PauseSplitter>(
            utterance.clip, _listing.is_single_file ? _name : utterance.clip.file.native(),
            _cutting.max_seconds, _cutting.fills_windows);
      }
      Stretch stretch = _splitter->next();
      heard.transcript = {utterance.id, utterance.clip.offset + stretch.begin,
                          utterance.clip.offset + stretch.end(), stretch.is_last};
      if (_cutting.times_when_needed && (stretch.begin > 0 || !stretch.is_last)) {
        heard.wishes.has_timestamps = true;
      }
      if (!stretch.is_pause) heard.samples = std::move(stretch.samples);
    } catch (const InputError& error) {
      // One bad file must not cost the rest of a corpus.
      if (_listing.is_single_file) throw;
      heard.transcript.failure = error.what();
    }
    if (heard.transcript.is_last) {
      _splitter.reset();
      ++_next;
    }
    const std::size_t count = heard.samples.size();
    return Item{std::move(heard), static_cast<double>(count + 1) / sample_rate, count * sizeof(float),
                _splitter != nullptr};
  }

  bool skip() override {
    if (_next == _listing.utterances.size()) return false;
    ++_next;
    return true;
  }

 private:
  std::string _name;
  Listing _listing;
  Cutting _cutting;
  Wishes _wishes;
  std::size_t _next = 0;
  std::unique_ptr<PauseSplitter> _splitter;
};

class SpeechPredictor : public Predictor {
 public:
  SpeechPredictor(const speech::Recogniser& network, const Frontend& frontend, const Transcriber& transcriber,
                  const Cutting& cutting)
      : _packed(network), _frontend(frontend), _transcriber(transcriber), _cutting(cutting) {}

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    _writes_subtitles = are_subtitles(destination.extension);
    return make_writer(destination);
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override { return open_with(corpus, {}); }

  std::unique_ptr<ItemReader> open_with(const Corpus& corpus, const Fields& options) override {
    Fields others = options;
    const auto timestamps = others.extract("timestamps");
    if (timestamps && timestamps.mapped() != "true") {
      throw InputError("the option 'timestamps' can only be true.");
    }
    Wishes wishes = _transcriber.wishes(others);
    wishes.has_timestamps =
        wishes.has_timestamps || (_cutting.times_when_needed && (_writes_subtitles || timestamps));
    return std::make_unique<StretchReader>(corpus.at("audio"), _cutting, wishes);
  }

  std::vector<Route> routes() const override { return openai_routes(); }

  std::vector<std::any> predict(std::span<const Item> items) override {
    struct Group {
      std::vector<std::size_t> places;
      std::vector<at::Tensor> frames;
    };
    std::map<Wishes, Group> groups;
    std::vector<Transcript> transcripts;
    for (const Item& item : items) {
      const auto& [transcript, samples, wishes] = std::any_cast<const Heard&>(item.value);
      if (!is_silent(samples)) {
        groups[wishes].places.push_back(transcripts.size());
        groups[wishes].frames.push_back(_frontend(samples));
      }
      transcripts.push_back(transcript);
    }
    for (const auto& [wishes, group] : groups) {
      std::vector<Recognition> heard = _transcriber(pack_features(group.frames), wishes);
      for (std::size_t i = 0; i < heard.size(); ++i) transcripts[group.places[i]].heard = std::move(heard[i]);
    }
    std::vector<std::any> results(transcripts.begin(), transcripts.end());
    return results;
  }

  std::string locate(const Item& item) const override {
    const Transcript& transcript = std::any_cast<const Heard&>(item.value).transcript;
    return cat(quote(transcript.id), " from ", transcript.begin, " s");
  }

 private:
  transformer::PackedWeights _packed;
  const Frontend& _frontend;
  const Transcriber& _transcriber;
  Cutting _cutting;
  bool _writes_subtitles = false;  // Of the writer for the reader that is opened next.
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const speech::Recogniser& network, const Frontend& frontend,
                                          const Transcriber& transcriber, const Cutting& cutting) {
  return std::make_unique<SpeechPredictor>(network, frontend, transcriber, cutting);
}

}  // namespace zoo::asr
