#pragma once

#include <torch/nn/module.h>

#include <span>
#include <vector>

namespace zoo::tables {

/// Decision trees whose leaves add up. They are kept as buffers, and walked on the CPU.
class Forest : public torch::nn::Module {
 public:
  /// A row goes to `left` if its feature is at most the threshold, and else to the node behind that. A leaf
  /// leads to itself.
  struct Node {
    std::int32_t feature;
    float threshold;
    std::int32_t left;  ///< Counted from the tree's root.
    float value;
  };

  struct Tree {
    std::vector<Node> nodes;
    std::int32_t output;
  };

  Forest();

  std::int64_t size() const { return _trees.size(0); }
  std::int64_t node_count() const { return _nodes.size(0); }
  void add(const std::vector<Tree>& trees);
  /// They must be sound.
  std::vector<Tree> trees() const;

  /// Adds the leaves of the trees from `first` on to `sums` [rows, outputs]. `inputs` is [rows, features].
  void add_leaves(const at::Tensor& inputs, const at::Tensor& sums, std::int64_t first = 0) const;

  /// Whether every walk stays within such inputs and sums, and ends. Stored trees may be damaged.
  bool is_sound(std::int64_t features, std::int64_t outputs) const;

 private:
  at::Tensor _nodes;  // [nodes, 4]: the bits of each Node.
  at::Tensor _trees;  // [trees, 2]: its root and its output.
};

}  // namespace zoo::tables
