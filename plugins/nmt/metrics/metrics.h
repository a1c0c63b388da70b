#pragma once

// Scores of the texts "hypothesis" against "reference", equal to sacreBLEU's.

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "zoo/metric.h"

namespace zoo::nmt {

std::vector<MetricSpec> bleu_metrics();
std::vector<MetricSpec> chrf_metrics();
std::vector<MetricSpec> ter_metrics();

struct NgramCounts {
  double hypothesis = 0;
  double reference = 0;
  double matches = 0;  ///< Each of the reference's n-grams matches once at most.
};

/// For sequences of characters or of words. Of several references, an n-gram matches as often as the one with
/// the most has it.
template <typename Sequence>
NgramCounts count_ngrams(const Sequence& hypothesis, std::span<const Sequence> references,
                         std::size_t order) {
  using Ngram = decltype(hypothesis.data());
  const auto precedes = [order](Ngram a, Ngram b) {
    return std::lexicographical_compare(a, a + order, b, b + order);
  };
  const auto sorted_ngrams = [&](const Sequence& items) {
    std::vector<Ngram> ngrams;
    for (std::size_t i = 0; i + order <= items.size(); ++i) ngrams.push_back(items.data() + i);
    std::ranges::sort(ngrams, precedes);
    return ngrams;
  };
  const std::vector<Ngram> found = sorted_ngrams(hypothesis);
  std::vector<Ngram> wanted = sorted_ngrams(references.front());
  for (const Sequence& reference : references.subspan(1)) {
    const std::vector<Ngram> before = std::exchange(wanted, {});
    std::ranges::set_union(before, sorted_ngrams(reference), std::back_inserter(wanted), precedes);
  }
  std::vector<Ngram> shared;
  std::ranges::set_intersection(found, wanted, std::back_inserter(shared), precedes);
  return {static_cast<double>(found.size()), static_cast<double>(wanted.size()),
          static_cast<double>(shared.size())};
}

template <typename Sequence>
NgramCounts count_ngrams(const Sequence& hypothesis, const Sequence& reference, std::size_t order) {
  return count_ngrams(hypothesis, std::span<const Sequence>(&reference, 1), order);
}

inline bool is_ascii_punctuation(char32_t c) {
  return std::u32string_view(U"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~").find(c) != std::u32string_view::npos;
}

}  // namespace zoo::nmt
