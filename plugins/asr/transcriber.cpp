#include "plugins/asr/transcriber.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "models/speech/ctc.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/text.h"
#include "plugins/asr/words/word_times.h"
#include "plugins/asr/words/word_transcriber.h"
#include "zoo/device.h"

namespace zoo::asr {
namespace {

/// A Subsampler's frame is made of seven, whose middle it stands for.
constexpr FrameClock subsampled_frames{2 / frames_per_second, 4 / frames_per_second};

class JointTranscriber : public WordTranscriber {
 public:
  JointTranscriber(const speech::Recogniser& network, Vocabulary vocabulary, const Settings& settings)
      : WordTranscriber(Lexicon::of(vocabulary), settings),
        _network(network),
        _vocabulary(std::move(vocabulary)) {
    const auto decoding = read_settings<DecodeSettings>(settings);
    _is_greedy = decoding.is_ctc_greedy;
    _ctc_weight = decoding.ctc_weight.value_or(read_settings<ModelSettings>(settings).ctc_weight);
    _search = decoding.options;
    _search.start = _search.end = _vocabulary.end();
    _search.banned = _vocabulary.markers();
  }

  std::vector<Recognition> operator()(const transformer::Sequences& features,
                                      const TranscriptionOptions& options) const override {
    const transformer::Sequences memory = _network.encoder()({to_device(features.rows), features.spans});
    const bool is_greedy = _is_greedy && options.hot_words.empty();
    const bool needs_ctc = is_greedy || _ctc_weight > 0 || options.has_word_times;
    const transformer::Sequences frames = needs_ctc ? _network.ctc(memory) : transformer::Sequences();
    const std::vector<search::Hypothesis> best = is_greedy ? speech::ctc_greedy(frames, _vocabulary.end())
                                                           : search(memory, frames, *bias_for(options));

    std::vector<Recognition> results(best.size());
    for (std::size_t i = 0; i < best.size(); ++i) {
      std::string text = _vocabulary.decode(best[i].tokens);
      if (text.empty()) continue;
      const auto length = static_cast<double>(best[i].tokens.size() + 1);
      const Decoding decoding{
          .mean_log_probability =
              best[i].score * std::pow(length, (is_greedy ? 0 : _search.length_penalty) - 1),
          .compression_ratio = compression_ratio(text)};
      results[i].phrases = {{0, INFINITY, std::move(text), best[i].tokens, decoding}};
      if (!options.has_word_times) continue;
      time_words_by_ctc(results[i].phrases[0],
                        frames.rows.narrow(0, frames.spans[i].begin, frames.spans[i].size), subsampled_frames,
                        _vocabulary.end(), lexicon());
      fit_to_words(results[i].phrases, 0, static_cast<double>(features.spans[i].size) / frames_per_second);
    }
    return results;
  }

 private:
  std::vector<search::Hypothesis> search(const transformer::Sequences& memory,
                                         const transformer::Sequences& ctc_frames,
                                         const search::PhraseBias& bias) const {
    std::vector<search::Input> inputs;
    // Nobody says more than a token in each of the encoder's frames.
    for (const std::int64_t frames : memory.spans.lengths()) inputs.push_back({frames + 1, frames});
    const std::unique_ptr<search::StepModel> decoder = _network.decoder().steps(memory);
    if (_ctc_weight == 0) return search::biased_search(*decoder, inputs, _search, bias);
    speech::JointSteps joint(*decoder, ctc_frames, _vocabulary.end(), static_cast<float>(_ctc_weight),
                             (2 * _search.beam_size) + 8);
    return search::biased_search(joint, inputs, _search, bias);
  }

  const speech::Recogniser& _network;
  Vocabulary _vocabulary;
  bool _is_greedy = false;
  double _ctc_weight = 0;
  search::Options _search;
};

}  // namespace

std::unique_ptr<Transcriber> make_transcriber(const speech::Recogniser& network, Vocabulary vocabulary,
                                              const Settings& settings) {
  return std::make_unique<JointTranscriber>(network, std::move(vocabulary), settings);
}

}  // namespace zoo::asr
