#include "plugins/variant/realign/de_bruijn.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "plugins/variant/genome/reference.h"

namespace zoo::variant {
namespace {

constexpr std::size_t max_detour_length = 400;
constexpr int max_paths = 6;  // That are followed from one fork of the reference.
constexpr std::string_view letters = "ACTG";

/// A word is known by its rolling hash.
using Word = std::uint64_t;
constexpr Word multiplier = 0x9E3779B97F4A7C15;

class Graph {
 public:
  Graph(std::string_view reference, std::span<const std::string_view> reads, std::size_t k, int min_reads)
      : _reference(reference), _k(k), _min_reads(min_reads) {
    for (std::size_t i = 0; i < k; ++i) _oldest_weight *= multiplier;
    std::size_t words = reference.size();
    for (const std::string_view read : reads) words += read.size();
    _nodes.resize(std::bit_ceil(words + 1));
    for_each_word(reference, [&](Word word, std::size_t end) {
      Node& node = (*this)[word];
      node.reference_end = node.reference_end == absent ? static_cast<std::int16_t>(end) : repeated;
    });
    for (const std::string_view read : reads) {
      for_each_word(read, [&](Word word, std::size_t end) {
        if (end == read.size() || !is_plain_base(read[end])) return;
        std::uint8_t& count = (*this)[word].followers[index_of(read[end])];
        count += count < UINT8_MAX ? 1 : 0;
      });
    }
  }

  std::set<std::string> detours() && {
    for_each_word(_reference, [&](Word word, std::size_t end) {
      if ((*this)[word].reference_end == repeated || end == _reference.size()) return;
      for (const char base : letters) {
        if (base == _reference[end] || std::cmp_less((*this)[word].followers[index_of(base)], _min_reads)) {
          continue;
        }
        _path = _reference.substr(0, end);
        _longest_path = end + max_detour_length;
        _paths_left = max_paths;
        follow(word, base);
      }
    });
    return std::move(_detours);
  }

 private:
  static constexpr std::int16_t absent = -1;
  static constexpr std::int16_t repeated = -2;

  struct Node {
    Word word = 0;
    std::array<std::uint8_t, 4> followers{};  // How many reads go on with each of `letters`.
    std::int16_t reference_end = absent;
    bool is_on_path = false;
  };

  static std::size_t index_of(char base) { return static_cast<std::size_t>(base / 2) % 4; }

  /// The table has room for every word, and is never grown.
  Node& operator[](Word word) {
    std::size_t slot = (word * multiplier) >> (64 - std::countr_zero(_nodes.size()));
    while (_nodes[slot].word != word && _nodes[slot].word != 0) slot = (slot + 1) & (_nodes.size() - 1);
    _nodes[slot].word = word;
    return _nodes[slot];
  }

  Word roll(Word word, char oldest, char newest) const {
    return (word * multiplier) + static_cast<Word>(newest) - (static_cast<Word>(oldest) * _oldest_weight);
  }

  template <typename Visit>
  void for_each_word(std::string_view text, const Visit& visit) const {
    Word word = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      word = roll(word, i < _k ? '\0' : text[i - _k], text[i]);
      if (i + 1 >= _k) visit(word, i + 1);
    }
  }

  /// Depth first, and the likeliest base first.
  void follow(Word from, char base) {
    const Word word = roll(from, _path[_path.size() - _k], base);
    Node& node = (*this)[word];
    _path += base;
    std::array<char, 4> ranked{'A', 'C', 'G', 'T'};
    const auto reads_with = [&](char next) -> int { return node.followers[index_of(next)]; };
    std::ranges::sort(ranked, std::greater(), [&](char next) { return std::pair(reads_with(next), next); });
    if (node.reference_end >= 0) {
      _detours.insert(_path + std::string(_reference.substr(node.reference_end)));
      --_paths_left;
    } else if (node.is_on_path || _path.size() == _longest_path || reads_with(ranked[0]) == 0) {
      --_paths_left;
    } else {
      node.is_on_path = true;
      // One read may bridge a thin stretch, but does not open a fork.
      for (const char next : ranked) {
        if (_paths_left > 0 && (next == ranked[0] || reads_with(next) >= _min_reads)) follow(word, next);
      }
      node.is_on_path = false;
    }
    _path.pop_back();
  }

  std::string_view _reference;
  std::size_t _k;
  int _min_reads;
  Word _oldest_weight = 1;
  std::vector<Node> _nodes;

  std::string _path;
  std::size_t _longest_path = 0;
  int _paths_left = 0;
  std::set<std::string> _detours;
};

}  // namespace

std::set<std::string> find_detours(std::string_view reference, std::span<const std::string_view> reads,
                                   std::size_t k, int min_reads) {
  return Graph(reference, reads, k, min_reads).detours();
}

}  // namespace zoo::variant
