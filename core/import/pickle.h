#pragma once

#include <cstdint>
#include <deque>
#include <istream>
#include <string>
#include <vector>

namespace zoo {

/// A pickle as a description of data. Nothing in it is ever called.
class Pickle {
 public:
  struct Node {
    enum class Kind : std::uint8_t { Other, Integer, Text, Global, Sequence, Call, Persistent };

    Kind kind = Kind::Other;
    std::int64_t integer = 0;
    std::string text;                ///< Of a Global: "module.name".
    std::vector<Node*> arguments;    ///< Of a Call: what is called, and with what. Of a Persistent: its id.
    std::vector<const Node*> items;  ///< A dictionary's keys and values alternate.
  };

  /// Reads one of protocol 2, as torch.save writes them. Throws std::out_of_range if it is anything else.
  explicit Pickle(std::istream& in);

  const Node& root() const { return *_stack.back(); }

 private:
  bool run(char code);
  std::string take_bytes(std::uint64_t count);
  std::int64_t take_number(std::size_t bytes);
  Node& push(Node::Kind kind);
  Node* pop();
  std::vector<const Node*> pop_many(std::size_t count);
  std::vector<const Node*> pop_marked();
  void extend_top(const std::vector<const Node*>& more);

  std::istream& _in;
  std::deque<Node> _nodes;
  std::vector<Node*> _stack;
  std::vector<std::size_t> _marks;
  std::vector<Node*> _memo;
};

}  // namespace zoo
