#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <numbers>
#include <span>
#include <vector>

#include "plugins/asr/voice/detector.h"

namespace zoo::asr {
namespace {

using testing::FloatNear;
using testing::Pointwise;

/// Gliding vowels in turns with a tone, as in make_voice_golden.py.
std::vector<float> vowels_and_tone() {
  std::vector<float> sound(100 * VoiceDetector::frame_samples);
  for (std::size_t i = 0; i < sound.size(); ++i) {
    const double time = static_cast<double>(i) / 16000;
    const double phase = 2 * std::numbers::pi * ((130 * time) + (3 * std::sin(7 * time)));
    double vowels = 0;
    for (const double formant : {500 + (250 * std::sin(19 * time)), 1500 + (600 * std::sin(13 * time))}) {
      for (int k = 1; k < 25; ++k) {
        vowels += std::sin(k * phase) / (1 + std::pow(((130 * k) - formant) / 90, 2));
      }
    }
    sound[i] = static_cast<float>(std::fmod(time, 1.6) < 1 ? 0.05 * vowels * std::pow(std::sin(11 * time), 2)
                                                           : 0.1 * std::sin(2800 * time));
  }
  return sound;
}

TEST(Voice, TheNetworkGivesItsMakersProbabilities) {
  std::ifstream file("speech/voice_golden.txt");
  const std::vector<float> golden{std::istream_iterator<float>(file), {}};
  ASSERT_EQ(golden.size(), 100);
  ASSERT_GT(std::ranges::max(golden) - std::ranges::min(golden), 0.5);

  std::vector<float> samples = vowels_and_tone();
  samples.insert(samples.begin(), speech::VoiceNetwork::window - speech::VoiceNetwork::hop, 0);
  speech::VoiceNetwork::State state;
  EXPECT_THAT(silero_vad()(samples, std::vector<float>(golden.size(), 1), state),
              Pointwise(FloatNear(1e-4), golden));
}

TEST(Voice, AStreamMayBeCutAnywhere) {
  const std::vector<float> sound = vowels_and_tone();
  std::vector<float> at_once;
  VoiceDetector().listen(sound, at_once);
  ASSERT_EQ(at_once.size(), 100);

  VoiceDetector detector;
  std::vector<float> bit_by_bit;
  for (std::size_t at = 0, size = 0; at < sound.size(); at += size, size += 37) {
    detector.listen(std::span(sound).subspan(at, std::min(size, sound.size() - at)), bit_by_bit);
  }
  EXPECT_EQ(bit_by_bit, at_once);
}

}  // namespace
}  // namespace zoo::asr
