#include "plugins/asr/transcriber.h"

#include "models/speech/ctc.h"
#include "plugins/asr/text.h"
#include "zoo/device.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

class JointTranscriber : public Transcriber {
 public:
  JointTranscriber(const speech::Recogniser& network, Vocabulary vocabulary, const Settings& settings)
      : _network(network),
        _vocabulary(std::move(vocabulary)),
        _is_greedy(settings.text("decode.method") == "ctc_greedy"),
        _ctc_weight(settings.optional_real("decode.ctc_weight").value_or(settings.real("model.ctc_weight"))),
        _options{.beam_size = settings.integer("decode.beam_size"),
                 .length_penalty = settings.real("decode.length_penalty"),
                 .start = _vocabulary.end(),
                 .end = _vocabulary.end(),
                 .banned = _vocabulary.markers()} {}

  std::vector<Recognition> operator()(const transformer::Sequences& features,
                                      const Wishes& /*wishes*/) const override {
    std::vector<Recognition> results;
    for (const search::Hypothesis& hypothesis :
         search(_network.encoder()({to_device(features.rows), features.spans}))) {
      Recognition& result = results.emplace_back();
      if (std::string text = _vocabulary.decode(hypothesis.tokens); !text.empty()) {
        const auto length = static_cast<double>(hypothesis.tokens.size() + 1);
        const Decoding decoding{
            .mean_log_probability =
                hypothesis.score * std::pow(length, (_is_greedy ? 0 : _options.length_penalty) - 1),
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
                                               static_cast<float>(_ctc_weight), (2 * _options.beam_size) + 8);
    }
    std::vector<search::Hypothesis> best;
    for (auto& hypotheses : search::beam_search(joint ? *joint : *decoder, inputs, _options)) {
      best.push_back(std::move(hypotheses.at(0)));
    }
    return best;
  }

  const speech::Recogniser& _network;
  Vocabulary _vocabulary;
  bool _is_greedy;
  double _ctc_weight;
  search::Options _options;
};

}  // namespace

Wishes Transcriber::wishes(const Fields& options) const {
  if (!options.empty()) {
    throw InputError(cat("this model has no option ", quote(options.begin()->first), '.'));
  }
  return {};
}

std::unique_ptr<Transcriber> make_transcriber(const speech::Recogniser& network, Vocabulary vocabulary,
                                              const Settings& settings) {
  return std::make_unique<JointTranscriber>(network, std::move(vocabulary), settings);
}

}  // namespace zoo::asr
