#pragma once

#include "models/transformer/decoder_steps.h"
#include "models/transformer/encoder_decoder.h"
#include "zoo/device.h"

namespace zoo::transformer {

/// Encodes each source when the search admits it.
class EncoderDecoderSteps : public DecoderSteps {
 public:
  EncoderDecoderSteps(const EncoderDecoder& network, std::span<const std::vector<search::Token>> sources)
      : DecoderSteps(network.decoder()), _network(network), _sources(sources) {}

  void admit(std::int64_t first, std::int64_t end) override {
    // On the CPU, more tokens at once would only take memory.
    const std::int64_t enough_tokens = compute_device().is_cpu() ? 256 : INT64_MAX;
    while (first < end) {
      std::vector<search::Token> tokens;
      ops::Ragged spans;
      const std::int64_t begin = first;
      for (; first < end && spans.rows() < enough_tokens; ++first) {
        tokens.insert(tokens.end(), _sources[first].begin(), _sources[first].end());
        spans.append(std::ssize(_sources[first]));
      }
      add_memory(begin, _network.encode({to_device(at::tensor(tokens)), spans}));
    }
  }

 private:
  const EncoderDecoder& _network;
  std::span<const std::vector<search::Token>> _sources;
};

}  // namespace zoo::transformer
