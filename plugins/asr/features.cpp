#include "plugins/asr/features.h"

namespace zoo::asr {
namespace {

/// Brings the spread of log powers near 1.
constexpr double centred_scale = 0.35;

}  // namespace

at::Tensor Frontend::operator()(std::span<const float> samples) const {
  at::Tensor frames = _log_mel(at::tensor(at::ArrayRef<float>(samples.data(), samples.size())));
  if (config().is_whispers) return frames;
  return (_removes_mean ? (frames - frames.mean(0)) * centred_scale : frames).to(at::kHalf);
}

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

}  // namespace zoo::asr
