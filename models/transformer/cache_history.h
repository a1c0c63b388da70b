#pragma once

#include <span>
#include <vector>

#include "models/search/beam_search.h"
#include "models/transformer/attention.h"

namespace zoo::transformer {

/// Knows which rows of the caches hold each hypothesis's past. Hypotheses share what they have in common, so
/// nothing is copied when they are reordered, and a row that none needs any more is given out again.
class CacheHistory {
 public:
  /// Gives each hypothesis of the next step a row. The tensors are on the CPU.
  CacheRows extend(std::span<const search::Row> rows);

  /// Of the last step's tokens, each within its own hypothesis.
  const std::vector<std::int64_t>& positions() const { return _positions; }

 private:
  at::Tensor _history;  // See CacheRows.
  std::vector<std::int64_t> _positions;
  std::vector<bool> _is_needed;  // By row of the caches.
};

}  // namespace zoo::transformer
