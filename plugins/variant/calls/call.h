#pragma once

#include <array>
#include <optional>
#include <span>

#include "plugins/variant/pileup/site.h"

namespace zoo::variant {

/// Of no, one and two copies of the alleles asked about.
using CopyProbabilities = std::array<double, 3>;

struct ScoredImage {
  AlleleSet asked;
  CopyProbabilities probabilities;
};

/// A genotype takes the lowest probability that an image gives it. DeepVariant asks only the images whose
/// alleles make up the genotype, which favours 1/2 over 1/1 whenever a second allele is at all likely.
enum class MergeRule : std::uint8_t { AllImages, DeepVariant };

/// The lower allele first. A haploid one has its allele twice.
using Genotype = std::array<int, 2>;

/// Which haplotype has which allele, as a VCF's `1|0` and PS say.
struct Phase {
  Genotype alleles{};  ///< The first haplotype's, then the second's.
  Position set = 0;    ///< Where the block's first call is, counted from 0. PS is one more.
};

/// A site with a probability for each diploid genotype, in a VCF's order: 0/0, 0/1, 1/1, 0/2...
struct Call {
  Site site;
  std::vector<double> probabilities;
  int ploidy = 2;  ///< Or 1, and then no heterozygous genotype has any probability.
  std::optional<Phase> phase;
  /// At a given site: the genotype's 0s are written as `.`, for want of reads or since they show another
  /// allele.
  bool is_missing = false;

  static Genotype genotype_at(std::size_t index);

  Genotype genotype() const;
  double quality() const;
  int genotype_quality() const;
  /// A VCF's PL: one for each genotype, or for each allele of a haploid call.
  std::vector<int> likelihoods() const;
  /// That the sample has no, one and two copies of the allele.
  CopyProbabilities copies_of(int allele) const;
  /// Not the reference's genotype, and above the lowest quality.
  bool passes() const;

  /// Rules out the genotypes that are not `allowed`.
  template <typename Allowed>
  void restrict_to(const Allowed& allowed) {
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
      probabilities[i] *= allowed(genotype_at(i)) ? 1 : 0;
    }
    normalise();
  }

  void make_haploid();
  void normalise();
};

/// Keeps all of the site's alternatives.
Call merge_images(const Site& site, std::span<const ScoredImage> images, MergeRule rule);

/// Drops the alternatives that their own images speak against, and merges the rest.
Call make_call(const Site& site, std::span<const ScoredImage> images, MergeRule rule);

/// Gives calls that overlap the likeliest genotypes that two haplotypes can carry. They are of one contig, in
/// order.
void resolve_overlaps(std::span<Call> calls);

/// -10 log10, up to 99.
double phred(double probability);

}  // namespace zoo::variant
