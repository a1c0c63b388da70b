#include "models/search/shortlist.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "zoo/parallel.h"

namespace zoo::search {
namespace {

constexpr std::int64_t longest_by_insertion = 256;

/// Of equals, the lowest token comes first.
void pick_best(std::span<const float> scores, std::span<Choice> best) {
  float least = -INFINITY;
  for (Token token = 0; token < std::ssize(scores); ++token) {
    if (scores[token] > least) [[unlikely]] {
      const auto place =
          std::ranges::upper_bound(best, scores[token], std::greater(), &Choice::log_probability);
      std::shift_right(place, best.end(), 1);
      *place = {token, scores[token]};
      least = best.back().log_probability;
    }
  }
}

}  // namespace

Shortlists::Shortlists(const at::Tensor& log_probabilities, std::int64_t length)
    : _length(std::min(length, log_probabilities.size(1))),
      _choices(log_probabilities.size(0) * _length, {0, -INFINITY}) {
  if (!log_probabilities.is_cpu() || _length > longest_by_insertion) {
    const auto [best, tokens] = log_probabilities.topk(_length);
    const at::Tensor both = at::stack({tokens.to(at::kDouble), best.to(at::kDouble)}, 2).cpu();
    const double* next = both.const_data_ptr<double>();
    for (Choice& choice : _choices) {
      choice = {static_cast<Token>(next[0]), static_cast<float>(next[1])};
      next += 2;
    }
    return;
  }
  const at::Tensor scores = log_probabilities.to(at::kFloat).contiguous();
  const std::int64_t vocabulary = scores.size(1);
  parallel_parts(scores.size(0), part_count(scores.numel(), 1U << 15U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     pick_best(std::span(scores.const_data_ptr<float>() + (row * vocabulary), vocabulary),
                               (*this)[row]);
                   }
                 });
}

}  // namespace zoo::search
