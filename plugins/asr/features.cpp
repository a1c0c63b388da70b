#include "plugins/asr/features.h"

#include "models/speech/ctc.h"
#include "zoo/device.h"

namespace zoo::asr {
namespace {

/// Brings the spread of log powers near 1.
constexpr double centred_scale = 0.35;

at::Tensor tensor_of(std::span<const float> samples) {
  return at::tensor(at::ArrayRef<float>(samples.data(), samples.size()));
}

}  // namespace

transformer::Sequences pack_features(std::span<const at::Tensor> utterances) {
  transformer::Sequences packed;
  std::vector<at::Tensor> parts;
  for (const at::Tensor& frames : utterances) {
    const std::int64_t count = std::max((frames.size(0) + 3) / 4 * 4, speech::Subsampler::frames_needed(1));
    parts.insert(parts.end(), {frames, frames.slice(0, -1).expand({count - frames.size(0), -1})});
    packed.spans.append(count);
  }
  packed.rows = at::cat(parts).to(at::kFloat);
  return packed;
}

at::Tensor MelFrontend::operator()(std::span<const float> samples, at::Device device) const {
  at::Tensor frames = _log_mel(to_device(tensor_of(samples), device));
  if (_log_mel.config().is_whispers) return frames;
  return (_removes_mean ? (frames - frames.mean(0)) * centred_scale : frames).to(at::kHalf);
}

std::int64_t MelFrontend::least_frames_for(std::span<const std::int64_t> tokens) const {
  return speech::Subsampler::frames_needed(speech::ctc_frames_needed(tokens));
}

at::Tensor WaveFrontend::operator()(std::span<const float> samples, at::Device /*device*/) const {
  // No frames would stand for a recording that is too long.
  return samples.empty() ? at::zeros({1, 1}) : tensor_of(samples).unsqueeze(1);
}

transformer::Sequences WaveFrontend::pack(std::span<const at::Tensor> utterances) const {
  transformer::Sequences packed{at::cat(at::TensorList(utterances.data(), utterances.size()))};
  for (const at::Tensor& samples : utterances) packed.spans.append(samples.size(0));
  return packed;
}

std::int64_t WaveFrontend::least_frames_for(std::span<const std::int64_t> tokens) const {
  return _framing.samples_for(speech::ctc_frames_needed(tokens));
}

}  // namespace zoo::asr
