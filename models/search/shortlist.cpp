#include "models/search/shortlist.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "models/ops/kernels/kernels.h"
#include "models/ops/scores.h"
#include "zoo/parallel.h"

namespace zoo::search {
namespace {

constexpr std::int64_t longest_by_insertion = 256;

/// Of equals, the lowest token comes first.
void pick_best(const float* scores, Token vocabulary, bool is_final, std::span<Choice> best) {
  const ops::kernels::Kernels kernels = ops::kernels::best_kernels();
  for (Token token = 0;
       (token = kernels.next_above(scores, token, vocabulary, best.back().log_probability)) < vocabulary;
       ++token) {
    const auto place =
        std::ranges::upper_bound(best, scores[token], std::greater(), &Choice::log_probability);
    std::shift_right(place, best.end(), 1);
    *place = {token, scores[token]};
  }
  const float normaliser = is_final ? 0 : kernels.log_sum_exp(scores, vocabulary);
  for (Choice& choice : best) choice.log_probability -= normaliser;
}

}  // namespace

Shortlists::Shortlists(const at::Tensor& scores, bool is_final, std::int64_t length)
    : _length(std::min(length, scores.size(1))), _choices(scores.size(0) * _length, {0, -INFINITY}) {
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
                     pick_best(plain.const_data_ptr<float>() + (row * vocabulary), vocabulary, is_final,
                               (*this)[row]);
                   }
                 });
}

}  // namespace zoo::search
