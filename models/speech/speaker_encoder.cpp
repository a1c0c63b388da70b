#include "models/speech/speaker_encoder.h"

#include <ATen/ATen.h>

#include <utility>

#include "models/ops/linear.h"
#include "zoo/device.h"

namespace zoo::speech {
namespace {

/// An LSTM on its way through a batch.
class RunningLstm {
 public:
  RunningLstm(const SpeakerEncoder::Layer& layer, const at::Tensor& windows)
      : _gates(to_device(at::cat({layer.input_weight, layer.state_weight}, 1), windows.device()),
               to_device(layer.bias, windows.device())),
        _output(windows.new_zeros({windows.size(1), SpeakerEncoder::width})),
        _cell(at::zeros_like(_output)) {}

  at::Tensor step(const at::Tensor& x) {
    const std::vector<at::Tensor> gates = _gates(at::cat({x, _output}, 1)).to(at::kFloat).chunk(4, 1);
    _cell.mul_(gates[1].sigmoid()).addcmul_(gates[0].sigmoid(), gates[2].contiguous().tanh_());
    _output = _cell.tanh().mul_(gates[3].sigmoid());
    return _output;
  }

 private:
  ops::PackedLinear _gates;
  at::Tensor _output;
  at::Tensor _cell;
};

}  // namespace

SpeakerEncoder::SpeakerEncoder(std::vector<Layer> layers, at::Tensor output_weight, at::Tensor output_bias)
    : _mel(
          {.bins = bins, .fft_size = 400, .lowest = 0, .highest = 8000, .floor = 1e-10, .is_whispers = true}),
      _layers(std::move(layers)),
      _output_weight(std::move(output_weight)),
      _output_bias(std::move(output_bias)) {}

at::Tensor SpeakerEncoder::frames(const at::Tensor& samples) const {
  // Its filters are Whisper's, but it takes no logarithm.
  return at::pow(10, (4 * _mel(samples)) - 4);
}

at::Tensor SpeakerEncoder::operator()(const at::Tensor& windows) const {
  std::vector<RunningLstm> lstms;
  lstms.reserve(_layers.size());
  for (const Layer& layer : _layers) lstms.emplace_back(layer, windows);
  at::Tensor x;
  for (const at::Tensor& frame : windows.unbind(0)) {
    x = frame;
    for (RunningLstm& lstm : lstms) x = lstm.step(x);
  }
  x = ops::linear(x, to_device(_output_weight, x.device()), to_device(_output_bias, x.device()));
  x = x.to(at::kFloat).relu();
  return x / x.norm(2, 1, /*keepdim=*/true).clamp_min(1e-12);
}

}  // namespace zoo::speech
