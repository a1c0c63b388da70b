#include "plugins/asr/predictor.h"

#include "plugins/asr/corpus.h"
#include "plugins/asr/pauses.h"
#include "plugins/asr/writer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

struct Heard {
  Transcript transcript;  // Without its text.
  std::vector<float> samples;
};

class StretchReader : public ItemReader {
 public:
  StretchReader(const InputFile& input, double max_seconds)
      : _name(input.name), _listing(list_utterances(input)), _max_seconds(max_seconds) {}

  std::optional<Item> next() override {
    if (_next == _listing.utterances.size()) return std::nullopt;
    const Utterance& utterance = _listing.utterances[_next];
    Heard heard{{utterance.id}};
    try {
      if (!_splitter) {
        _splitter = std::make_unique<PauseSplitter>(
            utterance.clip, _listing.is_single_file ? _name : utterance.clip.file.native(), _max_seconds);
      }
      Stretch stretch = _splitter->next();
      heard.transcript = {utterance.id, utterance.clip.offset + stretch.begin,
                          utterance.clip.offset + stretch.end(), stretch.is_last};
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
  double _max_seconds;
  std::size_t _next = 0;
  std::unique_ptr<PauseSplitter> _splitter;
};

class SpeechPredictor : public Predictor {
 public:
  SpeechPredictor(const Frontend& frontend, const Transcriber& transcriber, double max_seconds)
      : _frontend(frontend), _transcriber(transcriber), _max_seconds(max_seconds) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<StretchReader>(corpus.at("audio"), _max_seconds);
  }
  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return make_writer(destination);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<Transcript> transcripts;
    std::vector<at::Tensor> frames;
    std::vector<std::size_t> spoken;
    for (const Item& item : items) {
      const auto& [transcript, samples] = std::any_cast<const Heard&>(item.value);
      if (!is_silent(samples)) {
        spoken.push_back(transcripts.size());
        frames.push_back(_frontend(samples));
      }
      transcripts.push_back(transcript);
    }
    std::vector<std::string> texts =
        frames.empty() ? std::vector<std::string>() : _transcriber(pack_features(frames));
    for (std::size_t i = 0; i < texts.size(); ++i) transcripts[spoken[i]].text = std::move(texts[i]);
    std::vector<std::any> results(transcripts.begin(), transcripts.end());
    return results;
  }

  std::string locate(const Item& item) const override {
    const Transcript& transcript = std::any_cast<const Heard&>(item.value).transcript;
    return cat(quote(transcript.id), " from ", transcript.begin, " s");
  }

 private:
  const Frontend& _frontend;
  const Transcriber& _transcriber;
  double _max_seconds;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Frontend& frontend, const Transcriber& transcriber,
                                          double max_seconds) {
  return std::make_unique<SpeechPredictor>(frontend, transcriber, max_seconds);
}

}  // namespace zoo::asr
