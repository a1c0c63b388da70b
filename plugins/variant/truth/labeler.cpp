#include "plugins/variant/truth/labeler.h"

#include <bit>
#include <map>
#include <optional>

namespace zoo::variant {
namespace {

constexpr std::size_t max_true_changes = 8;
constexpr std::size_t max_offered_changes = 48;
constexpr int max_spelling_steps = 20'000;

struct Offer {
  std::size_t site;
  std::size_t allele;
  double share;  // Of the site's reads.
};

struct Spelling {
  std::vector<std::size_t> offers;
  double merit = 0;
};

/// Finds the candidates' alleles that turn the reference into a given haplotype.
class Speller {
 public:
  Speller(const ChangeGroup& group, std::span<const Change> changes, std::span<const Offer> offers,
          const Bases& reference)
      : _group(group), _changes(changes), _offers(offers), _reference(reference) {}

  const std::optional<Spelling>& spell(const std::string& haplotype) {
    const auto [known, is_new] = _spellings.try_emplace(haplotype);
    _steps = 0;
    if (is_new) extend(haplotype, _group.span.begin, 0, {}, known->second);
    return known->second;
  }

 private:
  void extend(std::string_view rest, Position position, std::size_t next, const Spelling& so_far,
              std::optional<Spelling>& best) {
    if (rest == _reference.slice({position, _group.span.end}) && (!best || so_far.merit > best->merit)) {
      best = so_far;
    }
    for (; next < _group.second.size() && ++_steps < max_spelling_steps; ++next) {
      const std::size_t index = _group.second[next];
      const Change& change = _changes[index];
      if (!so_far.offers.empty() && (!_changes[so_far.offers.back()].precedes(change) ||
                                     _offers[so_far.offers.back()].site == _offers[index].site)) {
        continue;
      }
      const std::string spelt = _reference.slice({position, change.span.begin}) + change.bases;
      if (!rest.starts_with(spelt)) continue;
      Spelling longer = so_far;
      longer.offers.push_back(index);
      // Of two spellings, the one that the reads use wins.
      longer.merit += _offers[index].share - 0.25;
      extend(rest.substr(spelt.size()), change.span.end, next + 1, longer, best);
    }
  }

  const ChangeGroup& _group;
  std::span<const Change> _changes;
  std::span<const Offer> _offers;
  const Bases& _reference;
  std::map<std::string, std::optional<Spelling>> _spellings;
  int _steps = 0;
};

}  // namespace

std::vector<std::vector<int>> label_sites(std::span<const Candidate> candidates,
                                          std::span<const Change> truth, const Bases& reference) {
  std::vector<std::vector<int>> copies;
  std::vector<Change> changes;
  std::vector<Offer> offers;
  for (const Candidate& candidate : candidates) {
    const Site& site = candidate.site;
    for (std::size_t allele = 1; allele < site.alleles.size(); ++allele) {
      changes.push_back(Change::from_alleles(site.position, site.alleles[0], site.alleles[allele], 1));
      offers.push_back({copies.size(), allele, static_cast<double>(site.counts[allele]) / site.depth});
    }
    copies.emplace_back(site.alleles.size());
  }

  for (const ChangeGroup& group :
       group_changes(truth, changes, reference, max_true_changes, max_offered_changes)) {
    if (group.first.empty() || group.second.empty()) continue;
    Speller speller(group, changes, offers, reference);
    std::pair best_rank{0, 0.0};
    std::vector<std::size_t> best;
    for_each_phasing(truth, group.first, group.span, reference,
                     [&](unsigned kept, const std::string& one, const std::string& other) {
                       if (std::popcount(kept) < best_rank.first) return;
                       const std::optional<Spelling>& first = speller.spell(one);
                       const std::optional<Spelling>& second = speller.spell(other);
                       if (!first || !second ||
                           std::pair(std::popcount(kept), first->merit + second->merit) <= best_rank) {
                         return;
                       }
                       best_rank = {std::popcount(kept), first->merit + second->merit};
                       best = first->offers;
                       best.insert(best.end(), second->offers.begin(), second->offers.end());
                     });
    for (const std::size_t index : best) ++copies[offers[index].site][offers[index].allele];
  }
  return copies;
}

}  // namespace zoo::variant
