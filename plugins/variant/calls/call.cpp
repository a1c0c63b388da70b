#include "plugins/variant/calls/call.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "plugins/variant/truth/haplotypes.h"

namespace zoo::variant {
namespace {

constexpr double least_probability = 1.25e-10;
constexpr double least_quality = 1;
constexpr std::size_t max_joint_calls = 12;
constexpr int max_joint_steps = 100'000;

/// The reference, and each alternative that its own image makes likely enough, or else the best.
std::vector<int> kept_alleles(const Site& site, std::span<const ScoredImage> images) {
  std::vector<double> qualities(site.alleles.size(), -1);
  for (const ScoredImage& image : images) {
    if (image.asked.size() == 1) {
      qualities[image.asked[0]] = phred(1 - image.probabilities[1] - image.probabilities[2]);
    }
  }
  const auto best = std::max_element(qualities.begin() + 1, qualities.end()) - qualities.begin();
  std::vector<int> kept{0};
  for (int allele = 1; allele < std::ssize(qualities); ++allele) {
    if (qualities[allele] >= least_quality || allele == best) kept.push_back(allele);
  }
  return kept;
}

Site with_alleles(const Site& site, const std::vector<int>& kept) {
  Site result{site.contig, site.position, {}, {}, site.depth};
  for (const int allele : kept) {
    result.alleles.push_back(site.alleles[allele]);
    result.counts.push_back(site.counts[allele]);
  }
  const auto shares_end = [&](const std::string& allele) {
    return allele.size() > 1 && allele.back() == result.alleles[0].back();
  };
  while (std::ranges::all_of(result.alleles, shares_end)) {
    for (std::string& allele : result.alleles) allele.pop_back();
  }
  return result;
}

/// `site` has the `kept` alleles of the one whose images these are.
Call merge_kept(Site site, const std::vector<int>& kept, std::span<const ScoredImage> images,
                MergeRule rule) {
  Call call{std::move(site), std::vector<double>(kept.size() * (kept.size() + 1) / 2, 1)};
  for (const auto& [asked, probabilities] : images) {
    if (std::ranges::any_of(asked, [&](int allele) { return std::ranges::count(kept, allele) == 0; })) {
      continue;
    }
    for (std::size_t index = 0; index < call.probabilities.size(); ++index) {
      const auto [first, second] = Call::genotype_at(index);
      const auto copies = std::ranges::count(asked, kept[first]) + std::ranges::count(asked, kept[second]);
      const bool has_other = copies < (first > 0 ? 1 : 0) + (second > 0 ? 1 : 0);
      if (rule == MergeRule::DeepVariant && has_other) continue;
      call.probabilities[index] = std::min(call.probabilities[index], probabilities[copies]);
    }
  }
  // One image's probabilities already sum to 1, and dividing again would only add rounding.
  if (images.size() > 1) call.normalise();
  return call;
}

/// Whether the genotypes chosen so far fit on two haplotypes. Intervals do if no three of them collide.
bool fit_together(std::span<const Call> calls, std::span<const Genotype> genotypes) {
  std::vector<Change> changes;
  for (std::size_t i = 0; i < genotypes.size(); ++i) {
    const Site& site = calls[i].site;
    for (const int allele : genotypes[i]) {
      if (allele > 0) {
        changes.push_back(Change::from_alleles(site.position, site.alleles[0], site.alleles[allele], 1));
      }
    }
  }
  return std::ranges::all_of(changes, [&](const Change& change) {
    return std::ranges::count_if(changes, [&](const Change& other) {
             return other.span.begin <= change.span.begin && !other.precedes(change) &&
                    !change.precedes(other);
           }) <= 2;
  });
}

std::vector<Genotype> likeliest_together(std::span<const Call> calls) {
  std::vector<Genotype> best(calls.size());
  std::vector<Genotype> chosen;
  double best_cost = HUGE_VAL;
  int steps = 0;
  const std::function<void(double)> extend = [&](double cost) {
    if (cost >= best_cost || ++steps > max_joint_steps || !fit_together(calls, chosen)) return;
    if (chosen.size() == calls.size()) {
      best = chosen;
      best_cost = cost;
      return;
    }
    const Call& call = calls[chosen.size()];
    std::vector<std::size_t> order(call.probabilities.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return call.probabilities[i]; });
    for (const std::size_t index : order) {
      if (index > 0 && call.probabilities[index] == 0) continue;
      chosen.push_back(Call::genotype_at(index));
      extend(cost + phred(call.probabilities[index]) - phred(call.probabilities[order[0]]));
      chosen.pop_back();
    }
  };
  extend(0);
  return best;
}

void resolve_cluster(std::span<Call> calls) {
  for (std::size_t first = 0; first + 1 < calls.size(); first += max_joint_calls - 1) {
    // Each stretch starts with the first call, since it is usually a deletion that covers the others.
    std::vector<Call> group{calls[0]};
    const auto rest = calls.subspan(first + 1, std::min(max_joint_calls - 1, calls.size() - first - 1));
    group.insert(group.end(), rest.begin(), rest.end());
    std::vector<Genotype> joint = likeliest_together(group);
    for (std::size_t i = 0; i < group.size(); ++i) {
      Call& call = i == 0 ? calls[0] : rest[i - 1];
      if (call.genotype() == joint[i]) continue;
      call.restrict_to([&](Genotype genotype) {
        std::vector<Genotype> trial = joint;
        trial[i] = genotype;
        return fit_together(group, trial);
      });
    }
  }
}

}  // namespace

double phred(double probability) {
  return std::max(-10 * std::log10(std::max(probability, least_probability)), 0.0) + 0.0;
}

Genotype Call::genotype_at(std::size_t index) {
  int second = 0;
  for (; std::cmp_greater(index, second); ++second) index -= second + 1;
  return {static_cast<int>(index), second};
}

Genotype Call::genotype() const {
  return genotype_at(std::ranges::max_element(probabilities) - probabilities.begin());
}

double Call::quality() const {
  return phred(1 - std::reduce(probabilities.begin() + 1, probabilities.end()));
}

int Call::genotype_quality() const {
  return static_cast<int>(std::lround(phred(1 - std::ranges::max(probabilities))));
}

std::vector<int> Call::likelihoods() const {
  const double best = phred(std::ranges::max(probabilities));
  std::vector<int> scaled;
  scaled.reserve(probabilities.size());
  for (std::size_t index = 0; index < probabilities.size(); ++index) {
    const auto [first, second] = genotype_at(index);
    if (ploidy == 2 || first == second) {
      scaled.push_back(static_cast<int>(phred(probabilities[index]) - best));
    }
  }
  return scaled;
}

CopyProbabilities Call::copies_of(int allele) const {
  CopyProbabilities copies{};
  for (std::size_t index = 0; index < probabilities.size(); ++index) {
    copies[std::ranges::count(genotype_at(index), allele)] += probabilities[index];
  }
  return copies;
}

bool Call::passes() const {
  return genotype()[1] > 0 && quality() >= least_quality;
}

void Call::make_haploid() {
  ploidy = 1;
  restrict_to([](Genotype genotype) { return genotype[0] == genotype[1]; });
}

void Call::normalise() {
  const double sum = std::reduce(probabilities.begin(), probabilities.end());
  if (sum == 0) probabilities[0] = 1;
  for (double& probability : probabilities) probability /= sum == 0 ? 1 : sum;
}

Call merge_images(const Site& site, std::span<const ScoredImage> images, MergeRule rule) {
  std::vector<int> all(site.alleles.size());
  std::iota(all.begin(), all.end(), 0);
  return merge_kept(site, all, images, rule);
}

Call make_call(const Site& site, std::span<const ScoredImage> images, MergeRule rule) {
  const std::vector<int> kept = kept_alleles(site, images);
  return merge_kept(with_alleles(site, kept), kept, images, rule);
}

void resolve_overlaps(std::span<Call> calls) {
  for_each_cluster(calls, resolve_cluster);
}

}  // namespace zoo::variant
