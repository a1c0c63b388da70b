#pragma once

#include <vector>

#include "zoo/dataset.h"
#include "zoo/record_cache.h"

namespace zoo {

/// A dataset whose examples are the records of one cache for each corpus.
class CachedDataset : public Dataset {
 public:
  explicit CachedDataset(std::vector<RecordCache> corpora);

  std::size_t size() const final { return _starts.back(); }
  std::size_t corpus(ExampleId example) const final;
  double cost(ExampleId example) const final { return summary(example).cost; }

 protected:
  RecordCache::Summary summary(ExampleId example) const;
  /// Calls `require_memory` as it goes, so a batch may hold many.
  std::string record(ExampleId example) const;
  double sum_of_tags(std::span<const ExampleId> examples) const;

 private:
  std::vector<RecordCache> _corpora;
  std::vector<std::size_t> _starts{0};
};

}  // namespace zoo
