#include "models/ops/scores.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "models/ops/device_kernels.h"
#include "models/ops/fused.h"
#include "models/teams/launch.h"
#include "zoo/device.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

/// The kernel takes them one at a time, and libtorch's sorts.
constexpr std::int64_t most_best_by_kernel = 64;

bool has_plain_rows(const at::Tensor& scores) {
  return scores.scalar_type() == at::kFloat && scores.stride(1) == 1;
}

teams::ScoreRows score_rows(const at::Tensor& scores) {
  return {{}, teams::floats(scores), scores.stride(0), scores.size(1)};
}

void restrict_row(std::span<float> scores, const AllowedTokens& allowed, const std::int64_t* banned) {
  const auto forbid = [&](std::int64_t begin, std::int64_t end) {
    std::ranges::fill(scores.subspan(begin, end - begin), -INFINITY);
  };
  for (const std::int64_t token : std::span(banned, allowed.banned)) scores[token] = -INFINITY;
  forbid(0, allowed.begin);
  if (allowed.rivals_begin >= allowed.rivals_end) {
    forbid(allowed.end, std::ssize(scores));
    return;
  }
  forbid(allowed.end, allowed.rivals_begin);
  forbid(allowed.rivals_end, std::ssize(scores));
  const kernels::Kernels kernels = kernels::best_kernels();
  const float rivals =
      kernels.log_sum_exp(&scores[allowed.rivals_begin], allowed.rivals_end - allowed.rivals_begin);
  if (kernels.next_above(scores.data(), allowed.begin, allowed.end, rivals) == allowed.end) {
    forbid(0, allowed.end);
  }
}

}  // namespace

void pick_best(std::span<const float> scores, std::span<ScoredToken> best) {
  const auto next_above = kernels::best_kernels().next_above;
  const std::int64_t end = std::ssize(scores);
  for (std::int64_t token = 0; (token = next_above(scores.data(), token, end, best.back().score)) < end;
       ++token) {
    const auto place = std::ranges::upper_bound(best, scores[token], std::greater(), &ScoredToken::score);
    std::shift_right(place, best.end(), 1);
    *place = {token, scores[token]};
  }
}

at::Tensor best_scores(const at::Tensor& scores, std::int64_t count, bool normalises) {
  if (has_plain_rows(scores) && count <= most_best_by_kernel &&
      scores.size(1) <= teams::BestScores::most_tokens && serves(DeviceKernel::BestScores, scores)) {
    at::Tensor best = scores.new_empty({scores.size(0), count, 2}, at::kDouble);
    teams::launch(scores, teams::BestScores{score_rows(scores), best.data_ptr<double>(), count, normalises},
                  scores.size(0));
    return best;
  }
  const auto [best, tokens] = (normalises ? scores.log_softmax(1, at::kFloat) : scores).topk(count);
  return at::stack({tokens.to(at::kDouble), best.to(at::kDouble)}, 2);
}

void restrict_scores(const at::Tensor& scores, std::span<const AllowedTokens> allowed,
                     const at::Tensor& banned) {
  TORCH_CHECK(has_plain_rows(scores) && std::ssize(allowed) == scores.size(0),
              "these are not the rows' scores");
  if (serves(DeviceKernel::RestrictScores, scores)) {
    const at::Tensor bytes = at::empty({static_cast<std::int64_t>(allowed.size_bytes())}, at::kByte);
    std::ranges::copy(std::as_bytes(allowed), static_cast<std::byte*>(bytes.data_ptr()));
    const at::Tensor rules = to_device(bytes, scores.device());
    teams::launch(
        scores,
        teams::RestrictScores{score_rows(scores), static_cast<const AllowedTokens*>(rules.const_data_ptr()),
                              teams::integers(banned)},
        scores.size(0));
    return;
  }
  const at::Tensor on_host = scores.cpu();
  const at::Tensor list = banned.cpu();
  parallel_parts(allowed.size(), part_count(allowed.size(), 2),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     restrict_row(std::span(rows_of(on_host)[row], on_host.size(1)), allowed[row],
                                  teams::integers(list));
                   }
                 });
  if (!scores.is_cpu()) scores.copy_(on_host);
}

}  // namespace zoo::ops
