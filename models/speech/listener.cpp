#include "models/ops/dropout.h"
#include "models/speech/recogniser.h"
#include "models/transformer/lstm.h"
#include "zoo/turns.h"

namespace zoo::speech {
namespace {

using transformer::Lstm;

class Listener : public Encoder {
 public:
  explicit Listener(const Config& config)
      : _config(config.layer), _subsampler(add<Subsampler>("subsampler", /*has_batch_norm=*/true)) {
    for (std::int64_t layer = 0; layer < config.encoder_layers; ++layer) {
      const std::int64_t inputs = layer == 0 ? Subsampler::width_after(config.bins) : 2 * _config.width;
      _forward.push_back(add<Lstm>("forward" + std::to_string(layer), inputs, _config.width));
      _backward.push_back(add<Lstm>("backward" + std::to_string(layer), inputs, _config.width));
    }
    _projections =
        add_stack<Linear>("projection", config.encoder_layers - 1, 2 * _config.width, 2 * _config.width);
    _norms = add_stack<BatchNorm>("norm", config.encoder_layers - 1, 2 * _config.width);
  }

  Sequences operator()(const Sequences& features) const override {
    Sequences x = (*_subsampler)(features);
    for (std::size_t layer = 0; layer < _forward.size(); ++layer) {
      give_way();
      if (layer > 0) x.rows = (*_norms[layer - 1])((*_projections[layer - 1])(x.rows)).relu();
      x.rows = in_both_directions(*_forward[layer], *_backward[layer], x.rows, x.spans);
      x.rows = ops::dropout(x.rows, in_training(_config.dropout));
    }
    return x;
  }

  std::int64_t width() const override { return 2 * _config.width; }

 private:
  transformer::LayerConfig _config;
  std::shared_ptr<Subsampler> _subsampler;
  std::vector<std::shared_ptr<Lstm>> _forward;
  std::vector<std::shared_ptr<Lstm>> _backward;
  std::vector<std::shared_ptr<Linear>> _projections;
  std::vector<std::shared_ptr<BatchNorm>> _norms;
};

}  // namespace

std::shared_ptr<Encoder> make_listener(const Config& config) {
  return std::make_shared<Listener>(config);
}

}  // namespace zoo::speech
