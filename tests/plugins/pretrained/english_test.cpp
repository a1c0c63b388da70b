#include "plugins/asr/whisper/english.h"

#include <gtest/gtest.h>

#include <fstream>

namespace zoo::asr {
namespace {

TEST(EnglishNormaliser, WritesWhatTheOneInTransformersWrites) {
  std::ifstream golden("pretrained/english.tsv");
  int count = 0;
  for (std::string text, expected; std::getline(golden, text, '\t') && std::getline(golden, expected);
       ++count) {
    EXPECT_EQ(normalise_english(text, {{"colour", "color"}}), expected) << text;
  }
  EXPECT_GT(count, 500);
}

}  // namespace
}  // namespace zoo::asr
