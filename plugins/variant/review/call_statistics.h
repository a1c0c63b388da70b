#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::variant {

/// How often each whole number comes.
struct Histogram {
  std::map<std::int64_t, std::int64_t> counts;

  void add(double value);
  void merge(const Histogram& other);
  std::int64_t total() const;
  /// The least value that this share of all do not exceed; 0 if there are none.
  std::int64_t quantile(double share) const;
};

/// Of the genotypes that have a variant. An MNP counts as its SNPs.
struct SampleStatistics {
  std::string name;
  std::int64_t snps = 0;
  std::int64_t transitions = 0;
  std::int64_t transversions = 0;
  std::int64_t heterozygous = 0;
  std::int64_t homozygous = 0;  ///< Or haploid.
  Histogram insertions;         ///< By length.
  Histogram deletions;
  Histogram depths;
  Histogram genotype_qualities;
};

/// What a lab checks in the records of a VCF or BCF file that pass their filters.
struct CallStatistics {
  static constexpr int balance_steps = 20;

  explicit CallStatistics(const InputFile& file);

  /// All samples' together.
  Histogram pooled(Histogram SampleStatistics::* part) const;

  std::int64_t records = 0;
  std::int64_t filtered = 0;
  std::int64_t with_variant = 0;  ///< Of those that pass.
  std::vector<SampleStatistics> samples;
  std::map<std::string, std::int64_t> substitutions;  ///< By "A>G".
  Histogram heterozygous_balance;                     ///< An allele's share of the reads, in `balance_steps`.
  Histogram homozygous_balance;
};

}  // namespace zoo::variant
