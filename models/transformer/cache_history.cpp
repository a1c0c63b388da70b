#include "models/transformer/cache_history.h"

#include <algorithm>

namespace zoo::transformer {

CacheRows CacheHistory::extend(std::span<const search::Row> rows, std::int64_t tokens) {
  constexpr std::int64_t first_steps = 8;
  const std::int64_t count = std::ssize(rows) * tokens;
  std::vector<std::int64_t> positions;
  positions.reserve(count);
  _is_needed.assign(_is_needed.size(), false);
  std::int64_t needed = count;
  for (const search::Row& row : rows) {
    const std::span<const std::int64_t> past = past_of(row);
    for (std::int64_t i = 0; i < tokens; ++i) positions.push_back(std::ssize(past) + i);
    for (const std::int64_t kept : past) {
      needed += _is_needed[kept] ? 0 : 1;
      _is_needed[kept] = true;
    }
  }
  if (needed > std::ssize(_is_needed)) {
    _is_needed.resize(std::max(needed + (needed / 3), first_steps * std::ssize(rows)));
  }

  const std::int64_t longest = std::ranges::max(positions) + 1;
  const ops::Workspace::Use use(_workspace);
  CacheRows next{std::ssize(_is_needed), ops::scratch({count}, at::kLong),
                 ops::scratch({count, longest}, at::kLong)};
  auto* added = next.added.data_ptr<std::int64_t>();
  auto* history = next.history.data_ptr<std::int64_t>();
  for (std::int64_t i = 0, free = 0; i < count; ++i, history += longest) {
    const std::span<const std::int64_t> past =
        i % tokens == 0 ? past_of(rows[i / tokens])
                        : std::span<const std::int64_t>(history - positions[i], history);
    std::ranges::copy(past, std::fill_n(history, longest - 1 - positions[i], -1));
    while (_is_needed[free]) ++free;
    history[longest - 1] = added[i] = free++;
  }
  _history = next.history;
  _positions = std::move(positions);
  _tokens = tokens;
  return next;
}

std::span<const std::int64_t> CacheHistory::past_of(const search::Row& row) const {
  if (_positions.empty() || row.parent == search::Row::none) return {};
  const std::int64_t last = ((row.parent + 1) * _tokens) - 1;
  const std::int64_t* end = _history.const_data_ptr<std::int64_t>() + ((last + 1) * _history.size(1));
  return {end - _positions[last] - 1, end};
}

}  // namespace zoo::transformer
