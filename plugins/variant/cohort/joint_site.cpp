#include "plugins/variant/cohort/joint_site.h"

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <set>

#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr int unseen_allele = -1;
constexpr int ruled_out = 990;

/// An allele without the bases at its end that only another allele of its record needed.
struct Trimmed {
  Trimmed(const Site& site, int allele) : reference(site.alleles[0]), alternative(site.alleles[allele]) {
    while (reference.size() > 1 && alternative.size() > 1 && reference.back() == alternative.back()) {
      reference.pop_back();
      alternative.pop_back();
    }
  }
  auto operator<=>(const Trimmed&) const = default;

  std::string reference;
  std::string alternative;
};

/// What the samples' calls at one position have in their genotypes.
struct Discovery {
  Position judged_at = 0;  ///< The position itself, unless a deletion starts before the regions.
  double quality = 0;
  std::set<Trimmed> alternatives;
};

/// What a sample's earlier calls say of a position that they span.
struct Overhang {
  void add(const SampleCall& call, Position position);

  int copies = 0;  ///< That delete it.
  int reads = 0;
  std::optional<int> quality;                               ///< Nothing if no allele of theirs deletes it.
  std::array<int, 3> likelihoods{0, ruled_out, ruled_out};  ///< By copies.
};

void Overhang::add(const SampleCall& call, Position position) {
  std::vector<bool> deletes(call.site.alleles.size());
  for (int allele = 1; allele < std::ssize(deletes); ++allele) {
    deletes[allele] = position < call.site.position + std::ssize(Trimmed(call.site, allele).reference);
    reads += deletes[allele] ? call.site.counts[allele] : 0;
  }
  if (std::count(deletes.begin(), deletes.end(), true) == 0) return;
  const auto copies_in = [&](const std::vector<int>& genotype) {
    return static_cast<int>(
        std::ranges::count_if(genotype, [&](int allele) -> bool { return deletes[allele]; }));
  };
  std::array together{ruled_out, ruled_out, ruled_out};
  for (auto own = call.likelihoods.begin();
       const auto& genotype : all_genotypes(deletes.size(), call.genotype.size())) {
    for (int before = 0, all = copies_in(genotype); all <= 2; ++before, ++all) {
      together[all] = std::min(together[all], likelihoods[before] + *own);
    }
    ++own;
  }
  likelihoods = together;
  copies += copies_in(call.genotype);
  quality = std::min(quality.value_or(call.genotype_quality), call.genotype_quality);
}

/// A sample at a site.
struct Testimony {
  std::optional<SampleCall> call;  ///< Its own, or one of the reference against any other allele.
  bool is_own = false;
  Overhang overhang;

  /// Whether a deletion takes the place of the reference in its genotype.
  bool has_gap() const {
    return call && overhang.copies > 0 && std::ranges::count(call->genotype, 0) > 0 &&
           (call->is_known || overhang.copies >= std::ssize(call->genotype));
  }
};

SampleCall like_reference(int depth, std::size_t ploidy, std::array<int, 3> by_copies) {
  return {.site = {.counts = {depth, 0}, .depth = depth},
          .genotype = std::vector<int>(ploidy),
          .likelihoods = ploidy == 1 ? std::vector{by_copies[0], by_copies[2]}
                                     : std::vector<int>(by_copies.begin(), by_copies.end())};
}

Testimony testimony_of(const Track& track, Position position, Position judged_at) {
  Testimony testimony;
  const SampleCall* around = nullptr;  // The last to start.
  for (const SampleCall& call : track.calls) {
    if (call.site.position > judged_at) break;
    if (!call.site.span().contains(judged_at)) continue;
    if (call.site.position < position) testimony.overhang.add(call, position);
    if (call.site.position == position) {
      testimony.call = call;
    } else {
      around = &call;
    }
  }
  testimony.is_own = testimony.call.has_value();
  if (testimony.is_own) return testimony;

  const auto block = std::ranges::upper_bound(track.blocks, judged_at, {},
                                              [](const ReferenceBlock& one) { return one.span.end; });
  if (block != track.blocks.end() && block->span.contains(judged_at)) {
    SampleCall& call =
        testimony.call.emplace(like_reference(block->min_depth, block->ploidy, block->likelihoods));
    call.is_known = block->is_reference();
    call.genotype_quality = block->genotype_quality;
  } else if (around != nullptr) {  // No block lies under a call, and another allele would have had a record.
    const int worst = std::ranges::max(around->likelihoods);
    const int depth = std::max(around->site.depth - testimony.overhang.reads, 0);
    SampleCall& call =
        testimony.call.emplace(like_reference(depth, around->genotype.size(), {0, worst, worst}));
    call.is_known = around->is_known;
    call.genotype_quality = around->genotype_quality;
  }
  return testimony;
}

/// `own` has the call's index of each allele. One that it lacks is as unlikely as its least likely genotype.
int likelihood_of(const SampleCall& call, std::span<const int> own, const std::vector<int>& genotype) {
  const auto [low, high] = std::minmax(own[genotype.front()], own[genotype.back()]);
  if (low == unseen_allele) return std::ranges::max(call.likelihoods);
  return call.likelihoods[genotype.size() == 1 ? low : (high * (high + 1) / 2) + low];
}

JointGenotype joint_genotype(const Testimony& testimony, const std::set<Trimmed>& alternatives,
                             bool has_star) {
  if (!testimony.call) return {};
  const SampleCall& call = *testimony.call;
  const Overhang& overhang = testimony.overhang;
  const int star = static_cast<int>(alternatives.size()) + 1;
  std::vector<int> own(star + (has_star ? 1 : 0), testimony.is_own ? unseen_allele : 1);
  own[0] = 0;
  for (int allele = 1; allele < std::ssize(call.site.alleles); ++allele) {
    const auto found = alternatives.find(Trimmed(call.site, allele));
    if (found != alternatives.end()) own[1 + std::distance(alternatives.begin(), found)] = allele;
  }

  JointGenotype joint{.ploidy = call.genotype.size(),
                      .quality = call.genotype_quality,
                      .depth = call.site.depth,
                      .phase_set = call.phase_set};
  joint.counts.reserve(own.size());
  for (const int allele : own) joint.counts.push_back(allele == unseen_allele ? 0 : call.site.counts[allele]);
  // To the call, a copy that is deleted here looks like the reference.
  const bool weighs_deletion = has_star && overhang.quality.has_value();
  if (weighs_deletion) {
    own[star] = 0;
    joint.quality = std::min(joint.quality, overhang.quality.value_or(0));
    joint.counts[star] = overhang.reads;
    joint.depth += overhang.reads;
  }
  for (const std::vector<int>& genotype : all_genotypes(own.size(), joint.ploidy)) {
    joint.likelihoods.push_back(
        likelihood_of(call, own, genotype) +
        (weighs_deletion ? overhang.likelihoods[std::ranges::count(genotype, star)] : 0));
  }
  const int best = std::ranges::min(joint.likelihoods);
  for (int& likelihood : joint.likelihoods) likelihood -= best;

  if (!call.is_known && !testimony.has_gap()) {
    if (!testimony.is_own) joint.counts.clear();  // Its reads may show anything.
    return joint;
  }
  joint.alleles.reserve(joint.ploidy);
  for (int gaps = overhang.copies; const int allele : call.genotype) {
    const auto index = static_cast<int>(std::ranges::find(own, allele) - own.begin());
    joint.alleles.push_back(allele == 0 && gaps-- > 0 ? star : index);
  }
  if (!joint.phase_set) std::ranges::sort(joint.alleles);
  return joint;
}

JointSite joint_site(Position position, const Discovery& discovery, std::span<const Track> tracks) {
  const std::string reference = std::ranges::max(discovery.alternatives, {}, [](const Trimmed& allele) {
                                  return allele.reference.size();
                                }).reference;
  JointSite site{position, {reference}, discovery.quality};
  for (const auto& [own_reference, alternative] : discovery.alternatives) {
    site.alleles.push_back(alternative + reference.substr(own_reference.size()));
  }
  std::vector<Testimony> testimonies;
  testimonies.reserve(tracks.size());
  for (const Track& track : tracks) testimonies.push_back(testimony_of(track, position, discovery.judged_at));
  const bool has_star = std::ranges::any_of(testimonies, &Testimony::has_gap);
  if (has_star) site.alleles.emplace_back("*");

  // The PLs, as numbers and as text.
  const std::size_t bytes = 4 * tracks.size() * site.alleles.size() * site.alleles.size();
  if (bytes > std::size_t{1} << 20U) require_memory(bytes);
  site.genotypes.reserve(tracks.size());
  for (const Testimony& testimony : testimonies) {
    site.genotypes.push_back(joint_genotype(testimony, discovery.alternatives, has_star));
  }
  return site;
}

}  // namespace

void for_each_joint_site(std::span<const Track> tracks, const FirstWanted& first_wanted,
                         const std::function<void(const JointSite&)>& visit) {
  std::map<Position, Discovery> discoveries;
  for (const Track& track : tracks) {
    for (const SampleCall& call : track.calls) {
      const std::optional<Position> first = call.passes() ? first_wanted(call.site.span()) : std::nullopt;
      if (!first) continue;
      Discovery& discovery = discoveries[call.site.position];
      discovery.judged_at = *first;
      discovery.quality = std::max(discovery.quality, call.quality);
      for (const int allele : call.genotype) {
        if (allele > 0) discovery.alternatives.emplace(call.site, allele);
      }
    }
  }
  for (const auto& [position, discovery] : discoveries) visit(joint_site(position, discovery, tracks));
}

}  // namespace zoo::variant
