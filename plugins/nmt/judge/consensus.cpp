#include "plugins/nmt/judge/consensus.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <string_view>
#include <utility>

#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// For each length, the hashes of a text's runs of characters, sorted once for all comparisons.
using CharacterRuns = std::array<std::vector<std::size_t>, 6>;

CharacterRuns character_runs(std::string_view text) {
  std::u32string characters = to_code_points(text);
  std::erase_if(characters, is_space);
  CharacterRuns runs;
  for (std::size_t length = 1; length <= std::min(runs.size(), characters.size()); ++length) {
    std::vector<std::size_t>& hashes = runs[length - 1];
    hashes.resize(characters.size() + 1 - length);
    for (std::size_t at = 0; at < hashes.size(); ++at) {
      hashes[at] = std::hash<std::u32string_view>()({&characters[at], length});
    }
    std::ranges::sort(hashes);
  }
  return runs;
}

/// The chrF of `a` against `b`, and of `b` against `a`.
std::pair<double, double> mutual_chrf(const CharacterRuns& a, const CharacterRuns& b) {
  double share_of_a = 0;
  double share_of_b = 0;
  std::size_t orders = 0;
  std::vector<std::size_t> common;
  for (; orders < a.size() && !a[orders].empty() && !b[orders].empty(); ++orders) {
    common.clear();
    std::ranges::set_intersection(a[orders], b[orders], std::back_inserter(common));
    share_of_a += static_cast<double>(common.size()) / static_cast<double>(a[orders].size());
    share_of_b += static_cast<double>(common.size()) / static_cast<double>(b[orders].size());
  }
  if (share_of_a == 0) return {0, 0};
  const auto f2 = [&](double precision, double recall) {
    return 5 * precision * recall / (((4 * precision) + recall) * static_cast<double>(orders));
  };
  return {f2(share_of_a, share_of_b), f2(share_of_b, share_of_a)};
}

}  // namespace

std::vector<double> expected_chrf(std::span<const std::string> texts) {
  std::vector<CharacterRuns> runs(texts.size());
  std::ranges::transform(texts, runs.begin(), character_runs);
  std::vector<double> means(texts.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (std::size_t j = i; j < runs.size(); ++j) {
      const auto [forth, back] = mutual_chrf(runs[i], runs[j]);
      means[i] += forth;
      if (j > i) means[j] += back;
    }
    means[i] /= static_cast<double>(runs.size());
  }
  return means;
}

}  // namespace zoo::nmt
