#include "models/ops/fused.h"
#include "models/ops/rowwise.h"
#include "models/speech/recogniser.h"
#include "models/transformer/encoder.h"
#include "models/transformer/sinusoids.h"
#include "zoo/device.h"

namespace zoo::speech {
namespace {

constexpr std::int64_t taps = 3;

/// Each output's three rows side by side, with zeros beyond a sequence's ends. Sequences count as `least`
/// rows or more, by repeating their last.
Sequences windows_of(const Sequences& x, std::int64_t stride, std::int64_t least) {
  Sequences result;
  std::vector<std::int64_t> rows;
  for (const auto [begin, size] : x.spans) {
    const std::int64_t length = std::max(size, least);
    result.spans.append((length + stride - 1) / stride);
    for (std::int64_t centre = 0; centre < length; centre += stride) {
      for (std::int64_t at = centre - 1; at <= centre + 1; ++at) {
        rows.push_back(at < 0 || at == length ? x.rows.size(0) : begin + std::min(at, size - 1));
      }
    }
  }
  result.rows = at::constant_pad_nd(x.rows, {0, 0, 0, 1})
                    .index_select(0, to_device(at::tensor(rows), x.rows.device()))
                    .view({-1, taps * x.rows.size(1)});
  return result;
}

/// Makes equally long sequences a whole window each, by repeating their last row but one.
Sequences filled_to_window(const Sequences& x) {
  constexpr std::int64_t places = whisper_frames / 2;
  Sequences result;
  std::vector<std::int64_t> rows;
  rows.reserve(x.spans.size() * places);
  for (const auto [begin, size] : x.spans) {
    result.spans.append(places);
    for (std::int64_t at = 0; at < places; ++at) {
      rows.push_back(begin + (at + 1 == places ? size - 1 : std::min(at, size - 2)));
    }
  }
  result.rows = x.rows.index_select(0, to_device(at::tensor(rows), x.rows.device()));
  return result;
}

class WhisperEncoder : public Encoder {
 public:
  explicit WhisperEncoder(const Config& config)
      : _width(config.layer.width),
        _first(add<Linear>("first", taps * config.bins, _width)),
        _second(add<Linear>("second", taps * _width, _width)),
        _places(register_parameter("places", transformer::Sinusoids(_width)(whisper_frames / 2),
                                   /*requires_grad=*/false)),
        _stack(add<transformer::Encoder>("stack", config.layer, config.encoder_layers)) {}

  Sequences operator()(const Sequences& features) const override {
    TORCH_CHECK(features.spans.longest() <= whisper_frames, "Whisper hears at most 30 s at a time");
    if (_least_frames == 0 || !ops::is_fused_inference(features.rows)) return encode(features);
    // One window is work enough for the threads, and several would only leave the caches.
    Sequences result{
        at::empty({static_cast<std::int64_t>(features.spans.size()) * whisper_frames / 2, _width})};
    for (const auto [begin, size] : features.spans) {
      const Sequences one = encode({features.rows.narrow(0, begin, size), ops::Ragged(std::vector{size})});
      result.rows.narrow(0, result.spans.rows(), one.rows.size(0)).copy_(one.rows);
      result.spans.append(one.rows.size(0));
    }
    return result;
  }

  std::int64_t width() const override { return _width; }
  void pad_to_window(bool pads) override { _least_frames = pads ? whisper_frames : 0; }

 private:
  Sequences encode(const Sequences& features) const {
    // Over padding the convolutions give one row again and again, so a few frames of it are enough.
    Sequences x = windows_of(features, 1, std::min(_least_frames, (features.spans.longest() / 2 * 2) + 8));
    x.rows = ops::activate((*_first)(x.rows), ops::Activation::Gelu);
    x = windows_of(x, 2, 0);
    x.rows = ops::activate((*_second)(x.rows), ops::Activation::Gelu);
    if (_least_frames > 0) x = filled_to_window(x);
    x.rows = x.rows + _places.index_select(0, x.spans.positions(_places.device()));
    return (*_stack)(x);
  }

  std::int64_t _width;
  std::int64_t _least_frames = whisper_frames;
  std::shared_ptr<Linear> _first;
  std::shared_ptr<Linear> _second;
  at::Tensor _places;
  std::shared_ptr<transformer::Encoder> _stack;
};

}  // namespace

std::shared_ptr<Encoder> make_whisper_encoder(const Config& config) {
  return std::make_shared<WhisperEncoder>(config);
}

}  // namespace zoo::speech
