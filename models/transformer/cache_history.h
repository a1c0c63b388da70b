#pragma once

#include <span>
#include <vector>

#include "models/ops/workspace.h"
#include "models/search/beam_search.h"

namespace zoo::transformer {

/// Where a step of decoding finds its queries' pasts among the rows of a cache.
struct CacheRows {
  std::int64_t capacity = 0;
  at::Tensor added;    ///< [queries]: for the keys and values of this step.
  at::Tensor history;  ///< [queries, longest], ending with `added`. See ops::cached_attention.
};

/// Knows which rows of the caches hold each hypothesis's past. Hypotheses share what they have in common, so
/// nothing is copied when they are reordered, and a row that none needs any more is given out again.
class CacheHistory {
 public:
  /// Gives each hypothesis of the next step so many queries, each with a row. The tensors are on the CPU.
  CacheRows extend(std::span<const search::Row> rows, std::int64_t tokens = 1);

  /// Of the last step's tokens, each within its own hypothesis.
  const std::vector<std::int64_t>& positions() const { return _positions; }

 private:
  /// The rows of its parent's tokens.
  std::span<const std::int64_t> past_of(const search::Row& row) const;

  ops::Workspace _workspace;
  at::Tensor _history;       // See CacheRows.
  std::int64_t _tokens = 1;  // Of each hypothesis, in the last step.
  std::vector<std::int64_t> _positions;
  std::vector<bool> _is_needed;  // By row of the caches.
};

}  // namespace zoo::transformer
