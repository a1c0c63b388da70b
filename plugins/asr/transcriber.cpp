#include "plugins/asr/transcriber.h"

#include "models/speech/ctc.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/text.h"
#include "zoo/device.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

class JointTranscriber : public Transcriber {
 public:
  JointTranscriber(const speech::Recogniser& network, Vocabulary vocabulary, const DecodeSettings& settings,
                   double trained_ctc_weight)
      : _network(network),
        _vocabulary(std::move(vocabulary)),
        _is_greedy(settings.is_ctc_greedy),
        _ctc_weight(settings.ctc_weight.value_or(trained_ctc_weight)),
        _search(settings.options) {
    _search.start = _search.end = _vocabulary.end();
    _search.banned = _vocabulary.markers();
  }

  std::vector<Recognition> operator()(const transformer::Sequences& features,
                                      const TranscriptionOptions& /*options*/) const override {
    std::vector<Recognition> results;
    for (const search::Hypothesis& hypothesis :
         search(_network.encoder()({to_device(features.rows), features.spans}))) {
      Recognition& result = results.emplace_back();
      if (std::string text = _vocabulary.decode(hypothesis.tokens); !text.empty()) {
        const auto length = static_cast<double>(hypothesis.tokens.size() + 1);
        const Decoding decoding{
            .mean_log_probability =
                hypothesis.score * std::pow(length, (_is_greedy ? 0 : _search.length_penalty) - 1),
            .compression_ratio = compression_ratio(text)};
        result.phrases = {{0, INFINITY, std::move(text), hypothesis.tokens, decoding}};
      }
    }
    return results;
  }

 private:
  std::vector<search::Hypothesis> search(const transformer::Sequences& memory) const {
    if (_is_greedy) return speech::ctc_greedy(_network.ctc(memory), _vocabulary.end());
    std::vector<search::Input> inputs;
    // Nobody says more than a token in each of the encoder's frames.
    for (const std::int64_t frames : memory.spans.lengths()) inputs.push_back({frames + 1, frames});
    const std::unique_ptr<search::StepModel> decoder = _network.decoder().steps(memory);
    std::unique_ptr<search::StepModel> joint;
    if (_ctc_weight > 0) {
      joint =
          std::make_unique<speech::JointSteps>(*decoder, _network.ctc(memory), _vocabulary.end(),
                                               static_cast<float>(_ctc_weight), (2 * _search.beam_size) + 8);
    }
    std::vector<search::Hypothesis> best;
    for (auto& hypotheses : search::beam_search(joint ? *joint : *decoder, inputs, _search)) {
      best.push_back(std::move(hypotheses.at(0)));
    }
    return best;
  }

  const speech::Recogniser& _network;
  Vocabulary _vocabulary;
  bool _is_greedy;
  double _ctc_weight;
  search::Options _search;
};

}  // namespace

TranscriptionOptions Transcriber::options_for(const Fields& fields) const {
  if (!fields.empty()) {
    throw InputError(cat("this model has no option ", quote(fields.begin()->first), '.'));
  }
  return {};
}

std::unique_ptr<Transcriber> make_transcriber(const speech::Recogniser& network, Vocabulary vocabulary,
                                              const Settings& settings) {
  return std::make_unique<JointTranscriber>(network, std::move(vocabulary),
                                            read_settings<DecodeSettings>(settings),
                                            read_settings<ModelSettings>(settings).ctc_weight);
}

}  // namespace zoo::asr
