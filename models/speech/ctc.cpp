#include "models/speech/ctc.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/teams/operators.h"
#include "zoo/parallel.h"

namespace zoo::speech {
namespace {

using search::Token;

/// Finite, so that a difference of two is a number.
constexpr float never = -1e10F;

float log_add(float a, float b) {
  const auto [low, high] = std::minmax(a, b);
  return low < high - 16 ? high : high + std::log1p(std::exp(low - high));
}

/// libtorch's own waits for the GPU several times, pads the frames, and sums in no fixed order.
at::Tensor ctc_loss_by_teams(const transformer::Sequences& frames, const transformer::Sequences& targets,
                             Token blank) {
  const at::Device device = frames.rows.device();
  const at::Tensor tokens = targets.spans.pad(targets.rows);
  const at::Tensor labels = at::stack({at::full_like(tokens, blank), tokens}, 2).flatten(1);
  return teams::ctc_loss(frames.rows.gather(1, labels.index_select(0, frames.spans.owners(device))), labels,
                         frames.spans.bounds(device).to(at::kLong),
                         (2 * targets.spans.is_real(device).sum(1)) - 1);
}

/// Stands in for a decoder, only to propose the tokens that CTC scores.
class FixedProposals : public search::StepModel {
 public:
  explicit FixedProposals(at::Tensor scores) : _scores(std::move(scores)) {}

  search::Step step(std::span<const search::Row> rows, bool /*with_attention*/) override {
    return {_scores.expand({std::ssize(rows), -1})};
  }

 private:
  at::Tensor _scores;
};

}  // namespace

std::int64_t ctc_frames_needed(std::span<const Token> tokens) {
  std::int64_t frames = std::ssize(tokens);
  for (std::size_t i = 1; i < tokens.size(); ++i) frames += tokens[i] == tokens[i - 1] ? 1 : 0;
  return frames;
}

at::Tensor ctc_loss(const transformer::Sequences& frames, const transformer::Sequences& targets,
                    Token blank) {
  if (teams::supports(frames.rows)) return ctc_loss_by_teams(frames, targets, blank);
  std::vector<std::int64_t> lengths = targets.spans.lengths();
  for (std::int64_t& length : lengths) --length;
  return at::ctc_loss(frames.spans.pad(frames.rows).transpose(0, 1), targets.spans.pad(targets.rows),
                      frames.spans.lengths(), lengths, blank, at::Reduction::Sum, /*zero_infinity=*/true);
}

std::vector<search::Hypothesis> ctc_greedy(const transformer::Sequences& frames, Token blank) {
  const auto [scores, tokens] = frames.rows.cpu().max(1);
  std::vector<search::Hypothesis> results;
  for (const auto [begin, size] : frames.spans) {
    search::Hypothesis& result = results.emplace_back();
    const Token* best = tokens.const_data_ptr<Token>() + begin;
    std::unique_copy(best, best + size, std::back_inserter(result.tokens));
    std::erase(result.tokens, blank);
    result.score = scores.narrow(0, begin, size).sum().item<double>();
  }
  return results;
}

search::Hypothesis ctc_beam_search(const at::Tensor& frames, Token blank, search::Options options,
                                   const search::PhraseBias& bias) {
  // Scoring a token takes a pass over the frames, which is spared for those that are unlikely in all of them.
  constexpr double least_peak = -10;
  const at::Tensor peaks = frames.amax(0);
  FixedProposals proposals(peaks);
  JointSteps steps(proposals, {frames, ops::Ragged(std::vector{frames.size(0)})}, blank, /*ctc_weight=*/1,
                   std::max<std::int64_t>((peaks > least_peak).sum().item<std::int64_t>(), 1));
  options.start = options.end = blank;
  return search::biased_search(steps, std::array{search::Input{frames.size(0)}}, options, bias).at(0);
}

JointSteps::JointSteps(search::StepModel& decoder, const transformer::Sequences& frames, Token blank,
                       float ctc_weight, std::int64_t candidates)
    : _decoder(decoder),
      _by_token(frames.rows.t().to(at::kCPU, at::kFloat).contiguous()),
      _spans(frames.spans),
      _blank(blank),
      _weight(ctc_weight),
      _candidates(std::min(candidates, frames.rows.size(1))) {}

const float* JointSteps::frames_of(std::int64_t input, Token token) const {
  return _by_token.const_data_ptr<float>() + (token * _by_token.size(1)) + _spans[input].begin;
}

JointSteps::Prefix JointSteps::empty_prefix(std::int64_t input) const {
  const std::int64_t count = _spans[input].size;
  Prefix prefix{std::vector(count + 1, never), std::vector(count + 1, 0.0F), _blank};
  const float* blanks = frames_of(input, _blank);
  for (std::int64_t t = 0; t < count; ++t) prefix.by_blank[t + 1] = prefix.by_blank[t] + blanks[t];
  return prefix;
}

JointSteps::Prefix JointSteps::extend(const Prefix& prefix, std::int64_t input, Token token) const {
  const std::int64_t count = _spans[input].size;
  Prefix longer{std::vector(count + 1, never), std::vector(count + 1, never), token,
                score(prefix, input, token)};
  const float* own = frames_of(input, token);
  const float* blanks = frames_of(input, _blank);
  for (std::int64_t t = 0; t < count; ++t) {
    const float entering =
        token == prefix.last ? prefix.by_blank[t] : log_add(prefix.by_blank[t], prefix.by_token[t]);
    longer.by_token[t + 1] = log_add(longer.by_token[t], entering) + own[t];
    longer.by_blank[t + 1] = log_add(longer.by_blank[t], longer.by_token[t]) + blanks[t];
  }
  return longer;
}

float JointSteps::score(const Prefix& prefix, std::int64_t input, Token token) const {
  if (token == _blank) return log_add(prefix.by_token.back(), prefix.by_blank.back());
  const float* own = frames_of(input, token);
  float sum = never;
  for (std::int64_t t = 0; t < _spans[input].size; ++t) {
    sum = log_add(sum, prefix.by_blank[t] + own[t]);
    if (token != prefix.last) sum = log_add(sum, prefix.by_token[t] + own[t]);
  }
  return sum;
}

search::Step JointSteps::step(std::span<const search::Row> rows, bool with_attention) {
  search::Step result = _decoder.step(rows, with_attention);
  const at::Tensor own = result.scores.log_softmax(1, at::kFloat).cpu();
  result.is_final = true;
  const at::Tensor best = std::get<1>(own.topk(_candidates));
  result.scores = at::full_like(own, -INFINITY);
  const auto decoders = own.accessor<float, 2>();
  auto joint = result.scores.accessor<float, 2>();

  std::vector<Prefix> prefixes(rows.size());
  parallel_parts(
      rows.size(), part_count(rows.size(), 4), [&](std::size_t, std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
          const auto [input, parent, last] = rows[i];
          prefixes[i] = _prefixes.empty() ? empty_prefix(input) : extend(_prefixes[parent], input, last);
          const auto mix = [&](Token token) {
            joint[i][token] = std::lerp(
                decoders[i][token], score(prefixes[i], rows[i].input, token) - prefixes[i].score, _weight);
          };
          std::ranges::for_each(std::span(best.const_data_ptr<Token>() + (i * _candidates), _candidates),
                                mix);
          mix(_blank);
        }
      });
  _prefixes = std::move(prefixes);
  return result;
}

}  // namespace zoo::speech
