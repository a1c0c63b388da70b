#include "plugins/asr/voice/probe.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "plugins/asr/corpus.h"
#include "plugins/asr/voice/detector.h"
#include "zoo/error.h"

namespace zoo::asr {
namespace {

constexpr std::size_t probed_recordings = 16;
constexpr std::size_t probed_samples = 10 * sample_rate;
constexpr std::ptrdiff_t least_sure_frames = 6;

bool starts_with_speech(const Clip& clip) {
  std::vector<float> samples;
  try {
    AudioReader(clip, clip.file).fill(samples, probed_samples);
  } catch (const InputError&) {
    return false;  // Training reports it.
  }
  std::vector<float> probabilities;
  VoiceDetector().listen(samples, probabilities);
  return std::ranges::count_if(probabilities, [](float one) { return one > 0.8F; }) >= least_sure_frames;
}

}  // namespace

bool holds_speech(const Corpus& corpus) {
  const std::vector<Utterance> all = list_transcribed(corpus).utterances;
  const std::size_t count = std::min(all.size(), probed_recordings);
  std::size_t spoken = 0;
  for (std::size_t i = 0; i < count; ++i) {
    spoken += starts_with_speech(all[i * all.size() / count].clip) ? 1 : 0;
  }
  return 4 * spoken > 3 * count;
}

}  // namespace zoo::asr
