// A decoder's steps on the device, against the same weights on the CPU.

#include <ATen/record_function.h>
#include <gtest/gtest.h>

#include "core/device/device.h"
#include "models/speech/log_mel.h"
#include "models/transformer/decoder_steps.h"
#include "zoo/random.h"

namespace zoo::testing {
namespace {

using search::Row;
using transformer::Positions;

constexpr std::int64_t vocabulary_size = 37;

struct DecoderPair {
  explicit DecoderPair(const transformer::LayerConfig& config) {
    for (auto* decoder : {&host, &placed}) {
      device().seed(1);
      auto embedding = std::make_shared<transformer::Embedding>(vocabulary_size, config);
      *decoder = std::make_shared<transformer::Decoder>(config, 2, embedding, /*ties_output=*/true);
      (*decoder)->register_module("embedding", embedding);
      for (const at::Tensor& weight : (*decoder)->parameters()) {
        weight.detach().add_(at::randn_like(weight) / 20);
      }
      (*decoder)->eval();
    }
    placed->to(compute_device());
    const PrecisionScope scope;
    transformer::pack_weights(*placed);
  }

  std::shared_ptr<transformer::Decoder> host;
  std::shared_ptr<transformer::Decoder> placed;
};

/// One search, in which hypotheses are reordered at random, and inputs come and go.
class TwinSearch {
 public:
  explicit TwinSearch(const DecoderPair& decoders) : _host(*decoders.host), _placed(*decoders.placed) {}

  void admit(const std::vector<std::int64_t>& lengths) {
    const ops::Ragged spans(lengths);
    const at::Tensor memory = at::randn({spans.rows(), 32});
    _host.add_memory(_inputs, {memory, spans});
    _placed.add_memory(_inputs, {to_device(memory), spans});
    for (std::size_t i = 0; i < lengths.size(); ++i) _rows.push_back({_inputs++, Row::none, 1});
  }

  void drop(std::int64_t input) {
    std::erase_if(_rows, [&](const Row& row) { return row.input == input; });
  }

  void prefill(const std::vector<search::Token>& more) {
    _placed.prefill(_rows, more);
    _host.StepModel::prefill(_rows, more);
    branch();
  }

  void expect_same_steps(int count, bool with_attention = false) {
    const double tolerance = precision() == at::kFloat ? 2e-3 : 0.15;
    for (int step = 0; step < count; ++step) {
      const search::Step expected = _host.step(_rows, with_attention);
      const search::Step found = on_device(with_attention);
      ASSERT_EQ(found.scores.scalar_type(), at::kFloat);
      ASSERT_LT((found.scores.cpu() - expected.scores).abs().max().item<double>(), tolerance)
          << "step " << step;
      if (!with_attention) continue;
      ASSERT_LT((found.attention.cpu() - expected.attention).abs().max().item<double>(), tolerance / 4);
    }
  }

  search::Step on_device(bool with_attention = false) {
    search::Step step = _placed.step(_rows, with_attention);
    branch();
    return step;
  }

 private:
  /// Each input gets three rows, with any of its own as their parents.
  void branch() {
    std::vector<Row> next;
    for (std::size_t first = 0, end = 0; first < _rows.size(); first = end) {
      while (end < _rows.size() && _rows[end].input == _rows[first].input) ++end;
      for (int i = 0; i < 3; ++i) {
        next.push_back({_rows[first].input,
                        static_cast<std::int64_t>(first + (_random.next() % (end - first))),
                        static_cast<search::Token>(_random.next() % vocabulary_size)});
      }
    }
    _rows = std::move(next);
  }

  const PrecisionScope _precision;
  transformer::DecoderSteps _host;
  transformer::DecoderSteps _placed;
  std::vector<Row> _rows;
  std::int64_t _inputs = 0;
  Random _random{3};
};

class Decoding : public ::testing::Test {
 protected:
  static constexpr transformer::LayerConfig small{.width = 32, .heads = 2, .feed_forward = 40};

  const at::NoGradGuard no_gradients;
};

TEST_F(Decoding, EachKindOfLayerGivesTheScoresOfTheCpu) {
  std::vector<transformer::LayerConfig> configs(5, small);
  configs[1].positions = Positions::Relative;
  configs[1].max_distance = 3;
  configs[2].positions = Positions::Buckets;
  configs[2].max_distance = 6;
  configs[2].buckets = 8;
  configs[2].is_rms_norm = configs[2].is_gated = true;
  configs[3].positions = Positions::Learnt;
  configs[3].max_distance = 20;
  configs[3].is_pre_norm = false;
  configs[4].head_size = 12;  // No kernel takes that.
  for (const transformer::LayerConfig& config : configs) {
    SCOPED_TRACE(&config - configs.data());
    const DecoderPair decoders(config);
    TwinSearch search(decoders);
    search.admit({5, 1, 9});
    search.expect_same_steps(8, /*with_attention=*/true);
    search.drop(1);
    search.admit({1, 4});
    search.expect_same_steps(7);
  }
}

TEST_F(Decoding, GraphsFollowTheirTensorsAsTheyGrow) {
  const DecoderPair decoders(small);
  TwinSearch search(decoders);
  search.admit({3});
  search.expect_same_steps(6);
  search.drop(0);
  search.admit({600});  // The same bucket, and more memory than there is room for.
  search.expect_same_steps(6);
  search.prefill(std::vector<search::Token>(54, 2));
  search.expect_same_steps(7);  // Beyond the first room for a past.
  search.admit({2, 2, 2});
  search.prefill(std::vector<search::Token>(60, 3));  // And beyond the first rows of the cache.
  search.expect_same_steps(2);
  search.drop(1);
  search.drop(2);
  search.drop(3);
  search.expect_same_steps(6);
}

TEST_F(Decoding, ALaterSearchReplaysEveryStepWithoutWaiting) {
  if (!device().recorder()) GTEST_SKIP() << "this device has no graphs";
  transformer::LayerConfig config = small;
  config.positions = Positions::Relative;  // Whose tables are cast in each step.
  config.max_distance = 3;
  const DecoderPair decoders(config);
  for (int round = 0; round < 5; ++round) {
    TwinSearch search(decoders);
    search.admit({4 + round, 7});
    search.expect_same_steps(2);
  }

  TwinSearch search(decoders);
  search.admit({11, 2});
  static int launches = 0;
  const at::CallbackHandle counter = at::addThreadLocalCallback(
      at::RecordFunctionCallback([](const at::RecordFunction&) -> std::unique_ptr<at::ObserverContext> {
        ++launches;
        return nullptr;
      }).scopes({at::RecordScope::USER_SCOPE}));
  EXPECT_EQ(device().waits_in([&] {
    search.on_device();
    search.on_device();
  }),
            0);
  EXPECT_EQ(launches, 0);
  search.admit({1, 1, 1});
  search.on_device();
  EXPECT_GT(launches, 0) << "a new bucket has no graph yet";
  at::removeCallback(counter);
}

TEST_F(Decoding, IdleStatesGiveTheirMemoryBack) {
  if (!device().memory()) GTEST_SKIP() << "the CPU keeps none";
  const auto live = [] { return device().memory().value_or(DeviceMemory()).live; };
  const DecoderPair decoders(small);
  TwinSearch(decoders).admit({3});
  const std::size_t kept = live();
  EXPECT_TRUE(IdleStates::drop_all());
  EXPECT_LT(live(), kept);
  EXPECT_FALSE(IdleStates::drop_all());
}

TEST_F(Decoding, LogMelIsThatOfTheCpu) {
  const PrecisionScope scope;
  const at::Tensor samples = ((at::arange(5000) * 0.3).sin() / 2) + (at::randn({5000}) / 300);
  for (const speech::MelConfig& config :
       {speech::MelConfig{.preemphasis = 0.97},
        speech::MelConfig{.bins = 80, .fft_size = 400, .lowest = 0, .highest = 8000, .is_whispers = true}}) {
    const speech::LogMel log_mel(config);
    const at::Tensor found = log_mel(to_device(samples));
    EXPECT_EQ(found.device(), compute_device());
    EXPECT_LT((found.cpu() - log_mel(samples)).abs().max().item<double>(), 5e-3);
  }
}

}  // namespace
}  // namespace zoo::testing
