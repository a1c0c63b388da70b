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

/// The images of the window's wanted candidates. If `labelled`, only of those in the confident regions.
std::vector<Example> make_examples(const Sample& sample, const Evidence& evidence, const ImageFormat& format,
                                   bool labelled);

/// Passes on a whole sample's examples in order, labelled if it has a truth set. Each of `depth_shares` gives
/// those of that share of the reads.
void for_each_example(const Sample& sample, const ImageFormat& format,
                      const std::vector<double>& depth_shares,
                      const std::function<void(const Example&)>& take);

}  // namespace zoo::variant
