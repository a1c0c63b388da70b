#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/variant/cohort/track.h"

namespace zoo::variant {

/// One column of a cohort's record. What is empty is not known.
struct JointGenotype {
  std::vector<int> alleles;
  std::size_t ploidy = 0;  ///< 0, and nothing else is set, if the sample has no record here.
  int quality = 0;
  int depth = 0;
  std::vector<int> counts;
  std::vector<int> likelihoods;
  std::optional<Position> phase_set;
};

/// The alleles that any sample has at one position, and every sample's genotype.
struct JointSite {
  Position position = 0;
  std::vector<std::string> alleles;  ///< REF first; "*" last, if a sample has a deletion over the position.
  double quality = 0;                ///< The best sample's.
  std::vector<JointGenotype> genotypes;
};

/// Gives a span's first position in the regions, if that lies in the window at hand.
using FirstWanted = std::function<std::optional<Position>(Interval)>;

/// Visits the sites of a window in order.
void for_each_joint_site(std::span<const Track> tracks, const FirstWanted& first_wanted,
                         const std::function<void(const JointSite&)>& visit);

}  // namespace zoo::variant
