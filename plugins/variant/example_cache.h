#pragma once

#include "plugins/variant/examples.h"
#include "zoo/record_cache.h"

namespace zoo::variant {

/// What training needs of an example. It refers to the record that it was read from.
struct CachedExample {
  static CachedExample from_record(std::string_view record);

  std::string_view place;
  std::string_view pileup;
};

/// A record's tag holds its label, and the stretch of the genome that it comes from.
constexpr std::uint32_t label_of(RecordCache::Summary summary) {
  return summary.tag % 4;
}

constexpr std::uint32_t stretch_of(RecordCache::Summary summary) {
  return summary.tag / 4;
}

struct ExampleOptions {
  /// They then come at each of `data.depth_shares`, and their truth must fit their reads.
  bool is_for_training = false;
  /// Whether "20" has the stretches of "chr20". A run must keep those that it began with.
  bool joins_contig_names = true;
};

/// Makes or reads a corpus's labelled examples, or finds them made.
RecordCache cache_examples(const Corpus& corpus, const Settings& settings, const ImageFormat& format,
                           ExampleOptions options, const std::filesystem::path& cache_dir);

}  // namespace zoo::variant
