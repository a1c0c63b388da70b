#include "models/tables/forest.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "zoo/parallel.h"

namespace zoo::tables {
namespace {

struct Root {
  std::int32_t node;
  std::int32_t output;
};

/// Rows go down a tree side by side and without branches, so that their loads overlap.
constexpr std::size_t abreast = 12;
/// So many stay in the cache while all the trees pass by.
constexpr std::size_t block_rows = 20 * abreast;

template <typename Item>
std::span<const Item> items_of(const at::Tensor& buffer) {
  return {static_cast<const Item*>(buffer.const_data_ptr()), static_cast<std::size_t>(buffer.size(0))};
}

template <typename Item>
void append(const at::Tensor& buffer, std::vector<Item>& items) {
  const at::Tensor more = at::from_blob(items.data(), {std::ssize(items), buffer.size(1)}, at::kInt);
  buffer.set_data(at::cat({buffer, more.to(buffer.device())}));
}

/// Moves each row from the root to its leaf.
std::array<std::int32_t, abreast> walk(const Forest::Node* nodes,
                                       const std::array<const float*, abreast>& rows) {
  std::array<std::int32_t, abreast> places{};
  for (std::int32_t moved = 1; moved != 0;) {
    moved = 0;
#pragma GCC unroll 12
    for (std::size_t i = 0; i < abreast; ++i) {
      const Forest::Node& node = nodes[places[i]];
      const std::int32_t next = node.left + static_cast<std::int32_t>(rows[i][node.feature] > node.threshold);
      moved |= next ^ places[i];
      places[i] = next;
    }
  }
  return places;
}

}  // namespace

Forest::Forest()
    : _nodes(register_buffer("nodes", at::zeros({0, 4}, at::kInt))),
      _trees(register_buffer("trees", at::zeros({0, 2}, at::kInt))) {}

void Forest::add(const std::vector<Tree>& trees) {
  if (trees.empty()) return;
  std::vector<Node> nodes;
  std::vector<Root> roots;
  for (const auto& [own, output] : trees) {
    roots.push_back({static_cast<std::int32_t>(_nodes.size(0) + std::ssize(nodes)), output});
    nodes.insert(nodes.end(), own.begin(), own.end());
  }
  append(_nodes, nodes);
  append(_trees, roots);
}

std::vector<Forest::Tree> Forest::trees() const {
  const at::Tensor stored_nodes = _nodes.cpu();
  const at::Tensor stored_trees = _trees.cpu();
  const std::span<const Node> nodes = items_of<Node>(stored_nodes);
  const std::span<const Root> roots = items_of<Root>(stored_trees);
  std::vector<Tree> all;
  all.reserve(roots.size());
  for (std::size_t tree = 0; tree < roots.size(); ++tree) {
    const auto end = tree + 1 < roots.size() ? nodes.begin() + roots[tree + 1].node : nodes.end();
    all.push_back({{nodes.begin() + roots[tree].node, end}, roots[tree].output});
  }
  return all;
}

void Forest::add_leaves(const at::Tensor& inputs, const at::Tensor& sums, std::int64_t first) const {
  const at::Tensor stored_nodes = _nodes.cpu();
  const at::Tensor stored_trees = _trees.cpu();
  const Node* const nodes = items_of<Node>(stored_nodes).data();
  const std::span<const Root> roots = items_of<Root>(stored_trees).subspan(first);
  const auto* in = inputs.const_data_ptr<float>();
  auto* out = sums.data_ptr<double>();
  const std::size_t features = inputs.size(1);
  const std::size_t outputs = sums.size(1);
  const std::size_t count = inputs.size(0);
  parallel_parts(count, part_count(count, block_rows), [&](std::size_t, std::size_t begin, std::size_t end) {
    for (std::size_t block = begin; block < end; block += block_rows) {
      const std::size_t block_end = std::min(block + block_rows, end);
      for (const Root& root : roots) {
        const Node* const tree = nodes + root.node;
        for (std::size_t row = block; row < block_end; row += abreast) {
          std::array<const float*, abreast> rows{};
          for (std::size_t i = 0; i < abreast; ++i) {
            rows[i] = in + (std::min(row + i, block_end - 1) * features);
          }
          const auto leaves = walk(tree, rows);
          for (std::size_t i = 0; i < std::min(abreast, block_end - row); ++i) {
            out[((row + i) * outputs) + root.output] += tree[leaves[i]].value;
          }
        }
      }
    }
  });
}

bool Forest::is_sound(std::int64_t features, std::int64_t outputs) const {
  const at::Tensor stored_nodes = _nodes.cpu();
  const at::Tensor stored_trees = _trees.cpu();
  const std::span<const Node> nodes = items_of<Node>(stored_nodes);
  const std::span<const Root> roots = items_of<Root>(stored_trees);
  for (std::size_t tree = 0; tree < roots.size(); ++tree) {
    const auto [first, output] = roots[tree];
    const std::int64_t end = tree + 1 < roots.size() ? roots[tree + 1].node : std::ssize(nodes);
    if (first < 0 || first >= end || end > std::ssize(nodes) || output < 0 || output >= outputs) return false;
    for (std::int64_t place = 0; const Node& node : nodes.subspan(first, end - first)) {
      const bool is_leaf = node.left == place && node.threshold == INFINITY;
      const bool leads_on = node.left > place++ && node.left < end - first - 1;
      if (node.feature < 0 || node.feature >= features || !(is_leaf || leads_on)) return false;
    }
  }
  return true;
}

}  // namespace zoo::tables
