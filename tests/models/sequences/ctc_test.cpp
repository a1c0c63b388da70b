#include "models/speech/ctc.h"

#include <gtest/gtest.h>

#include <cmath>

#include "models/speech/token_times.h"

namespace zoo::speech {
namespace {

class IndifferentDecoder : public search::StepModel {
 public:
  search::Step step(std::span<const search::Row> rows, bool /*with_attention*/) override {
    return {at::full({std::ssize(rows), 4}, -std::log(4.0))};
  }
};

TEST(Ctc, PrefixScoresAddUpToLibtorchsLoss) {
  at::manual_seed(0);
  const transformer::Sequences frames{(2 * at::randn({16, 4})).log_softmax(1),
                                      ops::Ragged(std::vector<std::int64_t>{6, 10})};
  IndifferentDecoder decoder;
  JointSteps joint(decoder, frames, /*blank=*/0, /*ctc_weight=*/0.75, /*candidates=*/4);
  const auto results = search::beam_search(joint, std::array<search::Input, 2>{{{6}, {10}}},
                                           {.beam_size = 12, .n_best = 8, .length_penalty = 0});
  for (std::size_t input = 0; input < 2; ++input) {
    ASSERT_EQ(results[input].size(), 8);
    const auto [begin, size] = frames.spans[input];
    for (const search::Hypothesis& hypothesis : results[input]) {
      const std::int64_t count = std::ssize(hypothesis.tokens);
      const auto loss = at::ctc_loss(frames.rows.narrow(0, begin, size).unsqueeze(1),
                                     at::tensor(hypothesis.tokens).unsqueeze(0), at::IntArrayRef(size),
                                     at::IntArrayRef(count), 0, at::Reduction::Sum)
                            .item<double>();
      EXPECT_NEAR(hypothesis.score, (-0.75 * loss) - (0.25 * static_cast<double>(count + 1) * std::log(4.0)),
                  1e-4);
    }
  }
}

TEST(Ctc, TheBeamFindsATextWhoseAlignmentsAreEachUnlikely) {
  // Two blanks have 0.36, and the three ways to spell one token 0.64.
  const at::Tensor frames = at::tensor({0.6F, 0.4F, 1e-9F}).log().repeat({2, 1});
  EXPECT_TRUE(ctc_greedy({frames, ops::Ragged(std::vector<std::int64_t>{2})}, 0)[0].tokens.empty());
  const search::Hypothesis best = ctc_beam_search(frames, 0, {.length_penalty = 0});
  EXPECT_EQ(best.tokens, std::vector<search::Token>{1});
  EXPECT_NEAR(best.score, std::log(0.64), 1e-5);
}

TEST(Ctc, GreedyMergesRepeatsButNotAcrossABlank) {
  const at::Tensor best = at::tensor(std::vector<std::int64_t>{2, 2, 0, 2, 1, 1, 1, 0, 3});
  const auto results =
      ctc_greedy({at::one_hot(best).to(at::kFloat), ops::Ragged(std::vector<std::int64_t>{6, 3})}, 0);
  EXPECT_EQ(results[0].tokens, (std::vector<search::Token>{2, 2, 1}));
  EXPECT_EQ(results[1].tokens, (std::vector<search::Token>{1, 3}));
  EXPECT_EQ(ctc_frames_needed(results[0].tokens), 4);
}

TEST(Ctc, TheAlignmentIsTheBestOfAllPathsThatSpellTheTokens) {
  constexpr std::int64_t count = 7;
  const std::vector<search::Token> tokens{1, 2, 2};
  const at::Tensor paths = at::cartesian_prod(std::vector(count, at::arange(3)));
  const auto texts = ctc_greedy(
      {at::one_hot(paths.flatten()).to(at::kFloat), ops::Ragged(std::vector(paths.size(0), count))}, 0);
  const at::Tensor penalties = at::zeros({paths.size(0)});
  for (std::int64_t i = 0; i < paths.size(0); ++i) {
    penalties.data_ptr<float>()[i] = texts[i].tokens == tokens ? 0 : INFINITY;
  }
  at::manual_seed(0);
  for (int trial = 0; trial < 20; ++trial) {
    const at::Tensor frames = (2 * at::randn({count, 3})).log_softmax(1);
    const at::Tensor found = at::zeros({count}, at::kLong);
    for (std::size_t i = 0; const auto [begin, end, probability] : align_by_ctc(frames, tokens, 0)) {
      found.slice(0, begin, end).fill_(tokens[i]);
      EXPECT_NEAR(probability, frames.slice(0, begin, end).select(1, tokens[i++]).max().exp().item<float>(),
                  1e-6);
    }
    EXPECT_TRUE(
        found.equal(paths[(frames.t().gather(0, paths).sum(1) - penalties).argmax().item<std::int64_t>()]));
  }
}

}  // namespace
}  // namespace zoo::speech
