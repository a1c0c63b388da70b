#include <gtest/gtest.h>

#include "plugins/asr/transcript.h"

namespace zoo::asr {
namespace {

std::string joined(const std::string& first, const std::string& second) {
  std::string text;
  Recognition{{{.text = first}, {.text = second}}}.append_to(text);
  return text;
}

TEST(Phrases, AreJoinedAsTheirScriptIsWritten) {
  EXPECT_EQ(joined("Good.", "Émile left."), "Good. Émile left.");
  EXPECT_EQ(joined("今天很好。", "我们走吧"), "今天很好。我们走吧");
  EXPECT_EQ(joined("我买了iPhone", "很贵"), "我买了iPhone很贵");
  EXPECT_EQ(joined("コーヒー", "2つください"), "コーヒー2つください");
  EXPECT_EQ(joined("안녕하세요", "반갑습니다"), "안녕하세요 반갑습니다");
}

}  // namespace
}  // namespace zoo::asr
