#include "models/quality/expert.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

namespace zoo::quality {
namespace {

TEST(Expert, ATokenCannotSeeItselfButSeesAllTheOthersOfItsSentence) {
  at::manual_seed(0);
  Expert expert({{.width = 16, .heads = 2, .feed_forward = 16}, 2, 20, 20});
  expert.eval();
  const at::NoGradGuard no_gradients;
  const Sequences source{at::randint(20, {9}, at::kLong), ops::Ragged(std::vector<std::int64_t>{4, 5})};
  const ops::Ragged spans(std::vector<std::int64_t>{7, 5});
  const at::Tensor tokens = at::randint(19, {12}, at::kLong);
  const at::Tensor before = expert.read(source, {tokens, spans}).latent;

  const std::vector<std::int64_t> words{1, 2, 3, 4, 5, 8, 9, 10};
  for (const std::int64_t changed : words) {
    const at::Tensor other = tokens.clone();
    other[changed].add_(1);
    const at::Tensor after = expert.read(source, {other, spans}).latent;
    for (const std::int64_t word : words) {
      const bool may_see = word != changed && (word < 7) == (changed < 7);
      EXPECT_NE(after[word].equal(before[word]), may_see) << word << " after a change to " << changed;
    }
  }
}

TEST(Expert, MismatchInChunksEqualsThatOfTheFullLogits) {
  Expert expert({{.width = 8, .heads = 2, .feed_forward = 8}, 1, 5, 40'000});
  const at::Tensor tokens = at::randint(40'000, {100}, at::kLong);
  const Expert::Features features{.latent = at::randn({100, 8})};
  const at::Tensor scores =
      features.latent.mm(expert.named_parameters()["target_embedding.weight"].t()).log_softmax(1);
  const at::Tensor mismatch = expert.mismatch(features, tokens);
  EXPECT_TRUE(at::allclose(2 * mismatch.slice(1, 0, 1), scores.gather(1, tokens.unsqueeze(1)), 1e-4));
  EXPECT_TRUE(at::allclose(mismatch.select(1, 1), scores.amax(1), 1e-4));
}

}  // namespace
}  // namespace zoo::quality
