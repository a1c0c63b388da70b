#include <gtest/gtest.h>

#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "models/search/batched_search.h"
#include "models/search/forced_steps.h"
#include "models/transformer/encoder_decoder_steps.h"
#include "zoo/random.h"

namespace zoo::search {
namespace {

using Tokens = std::vector<Token>;

/// Scores that are a fixed, random function of the input and the whole prefix. Token 0 ends.
class RandomModel : public StepModel {
 public:
  static constexpr Token vocabulary = 4;

  static at::Tensor draw(std::int64_t input, const Tokens& prefix, std::int64_t count) {
    std::uint64_t key = input;
    for (const Token token : prefix) key = Random({key, static_cast<std::uint64_t>(token)}).next();
    Random random({key, static_cast<std::uint64_t>(count)});
    std::vector<float> logits(count);
    for (float& logit : logits) logit = static_cast<float>(random.normal());
    return at::tensor(logits).log_softmax(0);
  }

  Step step(std::span<const Row> rows, bool /*with_attention*/) override {
    std::vector<Tokens> prefixes;
    std::vector<at::Tensor> scores;
    std::vector<at::Tensor> attention;
    for (const Row& row : rows) {
      prefixes.push_back(_prefixes.empty() ? Tokens() : _prefixes[row.parent]);
      if (!_prefixes.empty()) prefixes.back().push_back(row.token);
      scores.push_back(draw(row.input, prefixes.back(), vocabulary));
      attention.push_back(draw(row.input, prefixes.back(), 3).exp());
    }
    _prefixes = std::move(prefixes);
    return {at::stack(scores), at::stack(attention)};
  }

 private:
  std::vector<Tokens> _prefixes;
};

std::vector<std::vector<Hypothesis>> search(const Options& options, std::int64_t max_length,
                                            std::size_t inputs = 5) {
  RandomModel model;
  return beam_search(model, std::vector<Input>(inputs, {max_length, 3}), options);
}

/// Every sequence of up to three tokens, scored by OpenNMT's formula.
void enumerate(std::int64_t input, const Tokens& prefix, double sum, at::Tensor covered,
               std::vector<Hypothesis>& all) {
  const at::Tensor scores = RandomModel::draw(input, prefix, RandomModel::vocabulary);
  covered = covered + RandomModel::draw(input, prefix, 3).exp();
  const double divisor = std::pow((6.0 + static_cast<double>(prefix.size())) / 6, 0.6);
  all.push_back({prefix, ((sum + scores[0].item<double>()) / divisor) +
                             (0.2 * covered.clamp_max(1).log().sum().item<double>())});
  for (Token token = 1; token < RandomModel::vocabulary && prefix.size() < 3; ++token) {
    Tokens longer = prefix;
    longer.push_back(token);
    enumerate(input, longer, sum + scores[token].item<double>(), covered, all);
  }
}

TEST(DecoderSteps, AllocateNoTensorOnceUnderWay) {
  struct Counting : c10::Allocator {
    c10::DataPtr allocate(std::size_t bytes) override {
      count += bytes > sizeof(double) ? 1 : 0;
      return c10::GetDefaultCPUAllocator()->allocate(bytes);
    }
    void copy_data(void* to, const void* from, std::size_t bytes) const override {
      default_copy_data(to, from, bytes);
    }
    int count = 0;
  };
  static Counting counting;  // Tensors keep a pointer to it.
  const at::NoGradGuard no_gradients;
  const transformer::LayerConfig config{.width = 32, .heads = 2, .feed_forward = 48, .is_gated = true};
  transformer::Decoder decoder(config, 2, std::make_shared<transformer::Embedding>(50, config), true);
  decoder.eval();
  const transformer::TemporaryPacking packed(decoder);
  transformer::DecoderSteps steps(decoder, {at::randn({9, 32}), ops::Ragged({4, 5})});
  const std::vector<Row> rows{{0, 0, 7}, {0, 0, 8}, {1, 2, 9}};
  for (int step = 0; step < 3; ++step) steps.step(rows, false);
  c10::SetCPUAllocator(&counting);
  for (int step = 0; step < 8; ++step) steps.step(rows, false);
  c10::SetCPUAllocator(c10::GetDefaultCPUAllocator());
  EXPECT_EQ(counting.count, 0);
}

TEST(DecoderSteps, APromptInOnePassGivesWhatItsStepsGive) {
  const at::NoGradGuard no_gradients;
  for (const transformer::Positions positions :
       {transformer::Positions::Sinusoids, transformer::Positions::Buckets}) {
    const transformer::LayerConfig config{
        .width = 32, .heads = 2, .feed_forward = 48, .positions = positions, .max_distance = 20};
    transformer::Decoder decoder(config, 2, std::make_shared<transformer::Embedding>(80, config), true);
    decoder.eval();
    const transformer::Sequences memory{at::randn({209, 32}), ops::Ragged({4, 205})};
    const std::vector<Row> rows{{0, Row::none, 7}, {1, Row::none, 9}};
    Tokens prompt(70);
    std::iota(prompt.begin(), prompt.end(), 1);

    transformer::DecoderSteps at_once(decoder, memory);
    transformer::DecoderSteps one_by_one(decoder, memory);
    at_once.prefill(rows, prompt);
    one_by_one.StepModel::prefill(rows, prompt);

    EXPECT_TRUE(at::allclose(at_once.step(continued(rows, 3), false).scores,
                             one_by_one.step(continued(rows, 3), false).scores, 0, 1e-4));
  }
}

TEST(CacheHistory, GivesOutAgainTheRowsOfHypothesesThatHaveDied) {
  transformer::CacheHistory history;
  transformer::CacheRows cached;
  for (int step = 0; step < 100; ++step) {
    cached = history.extend(std::vector<Row>(4, {0, 0, 7}));
    EXPECT_EQ(std::get<0>(at::_unique(cached.history)).numel(), step + 4);
  }
  EXPECT_LT(cached.capacity, 150);
}

/// Each result's score, computed again by the forward pass of training, which has no cache.
void expect_scores_of_training(const transformer::EncoderDecoder& network, const std::vector<Tokens>& sources,
                               const std::vector<std::vector<Hypothesis>>& results) {
  const auto sequence = [](const Tokens& tokens) {
    return transformer::Sequences{at::tensor(tokens), ops::Ragged(std::vector{std::ssize(tokens)})};
  };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Tokens before = results[i].at(0).tokens;
    Tokens after = before;
    before.insert(before.begin(), 1);
    after.push_back(0);
    const at::Tensor losses =
        network.decoder()
            .loss(sequence(before), at::tensor(after), network.encode(sequence(sources[i])), 0)
            .token_loss;
    const double beside_end = (-results[i][0].score * static_cast<double>(after.size())) -
                              losses.slice(0, 0, -1).sum().item<double>();
    // One that was cut off where the end was unlikely is scored without it.
    if (results[i][0].is_cut && std::abs(beside_end) < 1e-3) continue;
    EXPECT_NEAR(beside_end, losses[-1].item<double>(), 1e-3) << "input " << i;
  }
}

TEST(BatchedSearch, InputsThatJoinLateOrOnAnotherThreadGetWhatTheyGetAlone) {
  using transformer::Positions;
  const at::NoGradGuard no_gradients;
  std::vector<Tokens> sources;
  std::vector<Input> inputs;
  for (std::int64_t i = 0; i < 40; ++i) {
    sources.emplace_back(1 + (i * 7 % 11), 2 + (i % 9));
    inputs.push_back({.max_length = 1 + (i * 5 % 13)});
  }
  // In float64 the operators are libtorch's, as on a GPU.
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    for (const Positions positions : {Positions::Sinusoids, Positions::Relative, Positions::Buckets}) {
      transformer::EncoderDecoder network({{.width = 16,
                                            .heads = 2,
                                            .feed_forward = 24,
                                            .positions = positions,
                                            .max_distance = 6,
                                            .buckets = 8},
                                           1,
                                           2,
                                           11,
                                           11});
      network.to(type);
      network.eval();
      const auto run = [&](int threads, std::int64_t batch_size) {
        at::set_num_threads(threads);
        return batched_search(
            [&] { return std::make_unique<transformer::EncoderDecoderSteps>(network, sources); }, inputs,
            batch_size, {.beam_size = 11, .min_length = 1, .start = 1});
      };
      const auto alone = run(1, 1);
      for (const auto& results : {run(1, 5), run(3, 4)}) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          EXPECT_EQ(results[i].at(0).tokens, alone[i].at(0).tokens);
        }
        expect_scores_of_training(network, sources, results);
      }
    }
  }
}

TEST(BatchedSearch, AFailureOnOneThreadEndsAll) {
  struct Failing : StepModel {
    Step step(std::span<const Row> rows, bool /*with_attention*/) override {
      if (rows[0].input == 5) throw std::range_error("input 5");
      return {at::arange(3, at::kFloat).expand({std::ssize(rows), 3})};
    }
  };
  at::set_num_threads(2);
  std::vector<Input> inputs(16, {.max_length = 2});
  inputs[0].max_length = INT32_MAX;  // It would never end by itself.
  EXPECT_THROW(batched_search([] { return std::make_unique<Failing>(); }, inputs, 1, {.beam_size = 1}),
               std::range_error);
}

TEST(BeamSearch, AWideBeamFindsWhatTryingEverythingFinds) {
  const auto results = search(
      {.beam_size = 120, .n_best = 6, .length_penalty = 0.6, .length_offset = 5, .coverage_penalty = 0.2}, 3);
  for (std::int64_t input = 0; input < std::ssize(results); ++input) {
    std::vector<Hypothesis> all;
    enumerate(input, {}, 0, at::zeros({3}), all);
    std::ranges::sort(all, std::greater(), &Hypothesis::score);
    ASSERT_EQ(results[input].size(), 6);
    for (std::size_t rank = 0; rank < 6; ++rank) {
      EXPECT_EQ(results[input][rank].tokens, all[rank].tokens);
      EXPECT_NEAR(results[input][rank].score, all[rank].score, 1e-5);
    }
  }
}

TEST(BeamSearch, ABeamOfOneIsGreedyAndSaysWhenItWasCut) {
  const auto results = search({.beam_size = 1}, 4, 30);
  std::set<bool> endings;
  for (std::int64_t input = 0; input < std::ssize(results); ++input) {
    Tokens greedy;
    const auto next = [&] {
      return RandomModel::draw(input, greedy, RandomModel::vocabulary).argmax().item<Token>();
    };
    while (next() != 0 && greedy.size() < 4) greedy.push_back(next());
    EXPECT_EQ(results[input].at(0).tokens, greedy);
    EXPECT_EQ(results[input][0].is_cut, next() != 0);
    endings.insert(results[input][0].is_cut);
  }
  EXPECT_EQ(endings.size(), 2);
}

TEST(BeamSearch, HoldsRequiredPhrasesOnceAndInOrder) {
  for (const std::int64_t beam_size : {1, 4}) {
    RandomModel model;
    const std::vector<Input> inputs(8, {.max_length = 3, .required = {{3, 2}, {3, 1}}});
    for (const auto& found : beam_search(model, inputs, {.beam_size = beam_size, .opening = {1}})) {
      const Tokens& tokens = found.at(0).tokens;
      const auto first = std::ranges::search(tokens, Tokens{3, 2});
      EXPECT_EQ(tokens.at(0), 1);
      EXPECT_EQ(std::ranges::count(tokens, 3), 2);
      EXPECT_FALSE(std::ranges::search(std::span(first.end(), tokens.end()), Tokens{3, 1}).empty());
      EXPECT_LE(tokens.size(), 8U);
    }
  }
}

TEST(BeamSearch, KeepsToItsGuideAndScoresAsTheModelDoes) {
  /// Wants a 2 and a 3 in any order, and no 1 before the end.
  struct TwoAndThree : Guide {
    std::span<const Token> opening() const override { return {}; }
    std::size_t goal() const override { return 2; }
    std::size_t progress(std::span<const Token> tokens) const override { return 2 - wishes(tokens).size(); }
    Tokens wishes(std::span<const Token> tokens) const override {
      Tokens missing{2, 3};
      std::erase_if(missing, [&](Token token) { return std::ranges::count(tokens, token) > 0; });
      return missing;
    }
    bool allows(std::span<const Token> tokens) const override {
      return tokens.back() != 0 || tokens.end()[-2] != 1;
    }
  };
  at::set_num_threads(1);
  const TwoAndThree guide{};
  const std::vector<Input> inputs(12, {.max_length = 1, .source_length = 3});
  const Options options{.beam_size = 8, .length_penalty = 0.6, .length_offset = 5, .coverage_penalty = 0.2};
  const auto results = batched_search([] { return std::make_unique<RandomModel>(); }, inputs, 12, options,
                                      std::vector<const Guide*>(12, &guide));
  int ended = 0;
  for (std::int64_t input = 0; input < std::ssize(results); ++input) {
    const Hypothesis& found = results[input].at(0);
    if (found.is_cut) continue;
    std::vector<Hypothesis> all;
    enumerate(input, {}, 0, at::zeros({3}), all);
    const auto same = std::ranges::find(all, found.tokens, &Hypothesis::tokens);
    ASSERT_NE(same, all.end());
    EXPECT_EQ(guide.progress(found.tokens), 2U);
    EXPECT_NE(found.tokens.back(), 1);
    EXPECT_NEAR(found.score, same->score, 1e-5);
    ++ended;
  }
  EXPECT_GT(ended, 0);
}

TEST(ForcedSteps, GiveEachTokensLogProbability) {
  const std::vector<Tokens> targets{{1}, {3, 2, 1}, {2, 0}};
  RandomModel model;
  const auto found = forced_steps(model, targets, 0, 3);
  for (std::int64_t input = 0; input < std::ssize(targets); ++input) {
    ASSERT_EQ(found[input].size(), targets[input].size());
    for (Tokens before; const Token token : targets[input]) {
      EXPECT_NEAR(found[input][before.size()],
                  RandomModel::draw(input, before, RandomModel::vocabulary)[token].item<float>(), 1e-5);
      before.push_back(token);
    }
  }
}

TEST(BeamSearch, KeepsToItsRestrictions) {
  for (const auto& result : search({.no_repeat_ngram = 3, .min_length = 7, .banned = {2}}, 20)) {
    const Tokens& tokens = result.at(0).tokens;
    std::set<Tokens> ngrams;
    for (auto first = tokens.begin(); first + 3 <= tokens.end(); ++first) ngrams.emplace(first, first + 3);
    EXPECT_GE(tokens.size(), 7);
    EXPECT_EQ(ngrams.size(), tokens.size() - 2);
    EXPECT_EQ(std::ranges::count(tokens, 2), 0);
  }
  for (const auto& result : search({.repetition_penalty = 1000, .min_length = 3}, 3)) {
    EXPECT_EQ(std::set(result.at(0).tokens.begin(), result[0].tokens.end()).size(), 3);
  }
}

}  // namespace
}  // namespace zoo::search
