#include "models/search/shortlist.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>

#include "models/ops/kernels/kernels.h"
#include "models/ops/scores.h"
#include "zoo/parallel.h"

namespace zoo::search {
namespace {

constexpr std::int64_t longest_by_insertion = 256;

void pick_likeliest(std::span<const float> scores, bool is_final, std::span<Choice> choices) {
  std::array<ops::ScoredToken, longest_by_insertion> best;
  ops::pick_best(scores, std::span(best).first(choices.size()));
  const float normaliser =
      is_final ? 0 : ops::kernels::best_kernels().log_sum_exp(scores.data(), std::ssize(scores));
  for (std::size_t i = 0; i < choices.size(); ++i) choices[i] = {best[i].token, best[i].score - normaliser};
}

}  // namespace

Shortlists::Shortlists(const at::Tensor& scores, bool is_final, std::int64_t length)
    : _length(std::min(length, scores.size(1))), _choices(scores.size(0) * _length) {
  if (!scores.is_cpu() || _length > longest_by_insertion) {
    const at::Tensor both = ops::best_scores(scores, _length, /*normalises=*/!is_final).cpu();
    const double* next = both.const_data_ptr<double>();
    for (Choice& choice : _choices) {
      choice = {static_cast<Token>(next[0]), static_cast<float>(next[1])};
      next += 2;
    }
    return;
  }
  const at::Tensor plain = scores.to(at::kFloat).contiguous();
  const std::int64_t vocabulary = plain.size(1);
  parallel_parts(plain.size(0), part_count(plain.numel(), 1U << 15U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     pick_likeliest(std::span(plain.const_data_ptr<float>() + (row * vocabulary), vocabulary),
                                    is_final, (*this)[row]);
                   }
                 });
}

}  // namespace zoo::search
