#include "core/text/tokenizer/trie.h"

#include <algorithm>
#include <utility>

namespace zoo::tokenizer {

Trie::Trie(std::span<const std::string_view> keys) : _labels(1, '\0') {
  std::vector<std::int32_t> order;
  for (std::int32_t id = 0; id < std::ssize(keys); ++id) {
    if (!keys[id].empty()) order.push_back(id);
  }
  std::ranges::stable_sort(order, {}, [&](std::int32_t id) { return keys[id]; });

  using Below = std::span<const std::int32_t>;  // The keys that pass through a node.
  std::vector<Below> level{order};
  for (std::size_t depth = 0; !level.empty(); ++depth) {
    for (Below below : std::exchange(level, {})) {
      Entry& node = _nodes.emplace_back(Entry{.first_child = static_cast<Node>(_labels.size())});
      for (; !below.empty() && keys[below[0]].size() == depth; below = below.subspan(1)) node.id = below[0];
      while (!below.empty()) {
        const char byte = keys[below[0]][depth];
        const auto end =
            std::ranges::partition_point(below, [&](auto id) { return keys[id][depth] == byte; });
        _labels += byte;
        level.emplace_back(below.begin(), end);
        below = Below(end, below.end());
      }
    }
  }
  _nodes.push_back({.first_child = static_cast<Node>(_labels.size())});
  _nodes.shrink_to_fit();
}

void Trie::erase(std::string_view key) {
  if (const std::optional<Node> node = follow(key)) _nodes[*node].id = -1;
}

}  // namespace zoo::tokenizer
