#include "zoo/cached_dataset.h"

#include <algorithm>
#include <utility>

#include "zoo/memory.h"

namespace zoo {
namespace {

constexpr std::size_t bytes_between_checks = std::size_t{1} << 20U;

}  // namespace

CachedDataset::CachedDataset(std::vector<RecordCache> corpora) : _corpora(std::move(corpora)) {
  for (const RecordCache& records : _corpora) _starts.push_back(_starts.back() + records.size());
}

std::size_t CachedDataset::corpus(ExampleId example) const {
  return std::ranges::upper_bound(_starts, example) - _starts.begin() - 1;
}

RecordCache::Summary CachedDataset::summary(ExampleId example) const {
  const std::size_t part = corpus(example);
  return _corpora[part].summary(example - _starts[part]);
}

double CachedDataset::sum_of_tags(std::span<const ExampleId> examples) const {
  double sum = 0;
  for (const ExampleId example : examples) sum += summary(example).tag;
  return sum;
}

std::string CachedDataset::record(ExampleId example) const {
  const std::size_t part = corpus(example);
  std::string bytes = _corpora[part].read(example - _starts[part]);
  // A batch may hold thousands of these before it makes a tensor.
  thread_local std::size_t unchecked_bytes = 0;
  unchecked_bytes += bytes.size();
  if (unchecked_bytes > bytes_between_checks) require_memory(std::exchange(unchecked_bytes, 0));
  return bytes;
}

}  // namespace zoo
