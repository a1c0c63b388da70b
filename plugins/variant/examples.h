#pragma once

#include <functional>

#include "plugins/variant/sample.h"

namespace zoo::variant {

/// One image, with what it asks about.
struct Example {
  Site site;
  AlleleSet asked;
  Pileup pileup;
  std::optional<int> label;  ///< How many copies of the asked alleles the sample has.
};

/// How many of the truth's SNPs have enough reads to show, and how many of those are in no read.
struct Concordance {
  std::int64_t covered = 0;
  std::int64_t absent = 0;

  /// Throws an InputError if the truth is another individual's, whatever it is named.
  void require(const Corpus& corpus) const;
};

/// Passes on a whole sample's examples in order. With a truth set they are labelled, and only those in the
/// confident regions. Each of `depth_shares` gives those of that share of the reads.
Concordance for_each_example(const Sample& sample, const ImageFormat& format,
                             const std::vector<double>& depth_shares,
                             const std::function<void(const Example&)>& take);

}  // namespace zoo::variant
