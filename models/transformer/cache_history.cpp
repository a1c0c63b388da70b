#include "models/transformer/cache_history.h"

#include "models/ops/workspace.h"

namespace zoo::transformer {

CacheRows CacheHistory::extend(std::span<const search::Row> rows) {
  constexpr std::int64_t first_steps = 8;
  std::vector<std::int64_t> positions;
  positions.reserve(rows.size());
  for (const search::Row& row : rows) {
    positions.push_back(_positions.empty() || row.parent == search::Row::none ? 0
                                                                              : _positions[row.parent] + 1);
  }
  const std::int64_t count = std::ssize(rows);
  const std::int64_t longest = std::ranges::max(positions) + 1;
  CacheRows next{0, ops::scratch({count}, at::kLong), ops::scratch({count, longest}, at::kLong)};
  auto* history = next.history.data_ptr<std::int64_t>();

  _is_needed.assign(_is_needed.size(), false);
  std::int64_t needed = count;
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t* past = std::fill_n(history + (i * longest), longest - 1 - positions[i], -1);
    if (positions[i] == 0) continue;
    const std::int64_t* parent_end =
        _history.const_data_ptr<std::int64_t>() + ((rows[i].parent + 1) * _history.size(1));
    for (const std::int64_t row : std::span(parent_end - positions[i], parent_end)) {
      needed += _is_needed[row] ? 0 : 1;
      _is_needed[*past++ = row] = true;
    }
  }
  if (needed > std::ssize(_is_needed)) {
    _is_needed.resize(std::max(needed + (needed / 3), first_steps * count));
  }

  auto* added = next.added.data_ptr<std::int64_t>();
  for (std::int64_t i = 0, row = 0; i < count; ++i) {
    while (_is_needed[row]) ++row;
    history[((i + 1) * longest) - 1] = added[i] = row++;
  }
  next.capacity = std::ssize(_is_needed);
  _history = next.history;
  _positions = std::move(positions);
  return next;
}

}  // namespace zoo::transformer
