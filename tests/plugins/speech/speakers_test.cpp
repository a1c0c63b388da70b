#include <ATen/ATen.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "plugins/asr/speakers/diarizer.h"
#include "plugins/asr/speakers/turns.h"
#include "plugins/asr/speakers/weights.h"

namespace zoo::asr {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(Speakers, TheEncoderGivesItsMakersEmbedding) {
  const std::vector<float> golden =
      nlohmann::json::parse(std::ifstream("speech/speakers_golden.json")).at("embedding");
  const at::Tensor time = at::arange(32000, at::kDouble) / 16000;
  at::Tensor buzz = at::zeros_like(time);
  for (int k = 1; k < 40; ++k) buzz += (k * ((900 * time) + (20 * (7 * time).sin()))).sin() / k;
  const at::Tensor sound = (0.05 * buzz * (11 * time).sin().pow(4)).to(at::kFloat);

  const speech::SpeakerEncoder encoder = resemblyzer();
  const at::Tensor window = encoder.frames(sound).slice(0, 0, speech::SpeakerEncoder::window_frames);
  EXPECT_LT((encoder(window.unsqueeze(1))[0] - at::tensor(golden)).abs().max().item<float>(), 1e-4);
}

/// Five voices take turns of ten seconds without a pause.
Diarizer ten_hours_of_five_voices() {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  Diarizer diarizer;
  for (int i = 0; i < 72'000; ++i) {
    std::vector<float> embedding(16);
    for (float& value : embedding) value = static_cast<float>(random() % 100) / 300;
    embedding[i / 20 % 5] += 0.6F;
    diarizer.add({{0.5 * i, 0.5 * (i + 1)}, embedding});
  }
  return diarizer;
}

TEST(Speakers, VoicesKeepTheirNamesForTenHours) {
  const Diarizer diarizer = ten_hours_of_five_voices();
  const std::vector<Turn> turns = diarizer.turns(std::nullopt);
  ASSERT_EQ(turns.size(), 3600);
  for (int i = 0; i < 3600; ++i) {
    ASSERT_EQ(turns[i].speaker, "speaker_" + std::to_string((i % 5) + 1));
    ASSERT_NEAR(turns[i].time.begin, 10 * i, 0.5);
  }
  EXPECT_THAT(diarizer.turns(2),
              testing::Each(Field(&Turn::speaker, testing::AnyOf("speaker_1", "speaker_2"))));
}

TEST(Speakers, APhraseIsPartedWhereTheSpeakerChangesAndBestAfterASentence) {
  const auto parted = [](const char* second_word, double change) {
    const Phrase phrase{
        .begin = 0,
        .end = 2.4,
        .words = {{0, 0.3, "Is"}, {0.3, 0.6, second_word}, {0.6, 0.9, " so"}, {0.9, 2.4, " well"}}};
    std::vector<std::string> pieces;
    for (const Phrase& piece :
         part_by_speaker(phrase, 100, std::vector<Turn>{{{90, change}, "a"}, {{change, 110}, "b"}})) {
      pieces.push_back(piece.speaker + ": " + piece.text);
    }
    return pieces;
  };
  EXPECT_THAT(parted(" it", 100.85), ElementsAre("a: Is it so", "b: well"));
  EXPECT_THAT(parted(" it?", 100.85), ElementsAre("a: Is it?", "b: so well"));
  EXPECT_THAT(parted(" it", 100.1), ElementsAre("b: Is it so well"));
  EXPECT_THAT(parted(" it", 105), ElementsAre("a: Is it so well"));
}

}  // namespace
}  // namespace zoo::asr
