#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/tokenizer.h"

namespace zoo::tokenizer {

/// Finds the keys that a text starts with. Its nodes lie in breadth-first order, at nine bytes each.
class Trie {
 public:
  using Node = std::uint32_t;
  static constexpr Node root = 0;

  /// A key's id is its place. Empty keys are left out, and of equal ones the last counts.
  explicit Trie(std::span<const std::string_view> keys = {});

  std::optional<Node> follow(std::string_view text, Node node = root) const {
    for (const char byte : text) {
      node = child(node, byte);
      if (node == root) return std::nullopt;
    }
    return node;
  }

  std::optional<Token> find(std::string_view key) const {
    const std::optional<Node> node = follow(key);
    return node && _nodes[*node].id >= 0 ? std::optional<Token>(_nodes[*node].id) : std::nullopt;
  }

  /// Calls `visit(id, length)` for each key that leads from `node` along the start of `text`, shortest first.
  template <typename Visit>
  void for_each_prefix(std::string_view text, Node node, const Visit& visit) const {
    for (std::size_t i = 0; i < text.size(); ++i) {
      node = child(node, text[i]);
      if (node == root) return;
      if (_nodes[node].id >= 0) visit(Token{_nodes[node].id}, i + 1);
    }
  }

  void erase(std::string_view key);

 private:
  struct Entry {
    Node first_child = 0;  // Its children end where the next node's begin.
    std::int32_t id = -1;
  };

  /// The root if there is none.
  Node child(Node node, char byte) const {
    const Node first = _nodes[node].first_child;
    const std::size_t at = std::string_view(&_labels[first], _nodes[node + 1].first_child - first).find(byte);
    return at == std::string_view::npos ? root : first + static_cast<Node>(at);
  }

  std::vector<Entry> _nodes;
  std::string _labels;  // The byte that leads to each node.
};

}  // namespace zoo::tokenizer
