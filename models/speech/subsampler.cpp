#include "models/speech/subsampler.h"

#include "models/ops/windows.h"
#include "zoo/device.h"

namespace zoo::speech {

BatchNorm::BatchNorm(std::int64_t width)
    : _weight(register_parameter("weight", at::ones({width}))),
      _bias(register_parameter("bias", at::zeros({width}))),
      _mean(register_buffer("running_mean", at::zeros({width}))),
      _variance(register_buffer("running_var", at::ones({width}))) {}

at::Tensor BatchNorm::operator()(const at::Tensor& x) const {
  const at::Tensor rows = x.flatten(0, -2);
  return at::batch_norm(rows, _weight, _bias, _mean, _variance, is_training() && rows.size(0) > 1, 0.1, 1e-3,
                        true)
      .view(x.sizes());
}

Subsampler::Subsampler(bool has_batch_norm)
    : _first(add<Linear>("first", 9, channels)),
      _second(add<Linear>("second", 9 * channels, channels)),
      _norms(add_stack<BatchNorm>("norm", has_batch_norm ? 2 : 0, channels)) {}

Sequences Subsampler::operator()(const Sequences& features) const {
  const auto activate = [&](const at::Tensor& x, std::size_t layer) {
    return _norms.empty() ? x.relu_() : (*_norms[layer])(x).relu();
  };
  // The sequences go through as one long image, and the frames that saw two of them are dropped.
  at::Tensor x = activate((*_first)(features.rows.unfold(1, 3, 2).unfold(0, 3, 2).flatten(2)), 0);
  x = ops::windows(ops::windows(x, 3, 2).transpose(0, 1), 3, 2);
  x = activate((*_second)(x), 1);  // [bins, frames, channels]

  Sequences result;
  std::vector<std::int64_t> kept;
  for (const auto [begin, size] : features.spans) {
    result.spans.append(frames_after(size));
    for (std::int64_t frame = 0; frame < frames_after(size); ++frame) kept.push_back((begin / 4) + frame);
  }
  result.rows = x.transpose(0, 1).flatten(1).index_select(0, to_device(at::tensor(kept), x.device()));
  return result;
}

}  // namespace zoo::speech
