#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <functional>

#include "core/text/tokenizer/models.h"
#include "zoo/text.h"

namespace zoo::tokenizer {
namespace {

/// What each pair of tokens merges into, in an open hash table.
class MergeTable {
 public:
  struct Merge {
    std::int32_t left = -1;  // -1 in a free slot.
    std::int32_t right = 0;
    std::uint32_t rank = 0;
    std::int32_t merged = 0;
  };

  explicit MergeTable(std::size_t count) : _slots(std::bit_ceil(count + (count / 2) + 1)) {}

  void add(Token left, Token right, std::size_t rank, Token merged) {
    _slots[slot_of(left, right)] = {static_cast<std::int32_t>(left), static_cast<std::int32_t>(right),
                                    static_cast<std::uint32_t>(rank), static_cast<std::int32_t>(merged)};
  }

  const Merge* find(Token left, Token right) const {
    const Merge& merge = _slots[slot_of(left, right)];
    return merge.left < 0 ? nullptr : &merge;
  }

 private:
  std::size_t slot_of(Token left, Token right) const {
    const std::size_t mask = _slots.size() - 1;
    std::size_t slot =
        (static_cast<std::uint64_t>((left << 22U) | right) * 0x9E3779B97F4A7C15U) >> 36U & mask;
    while (_slots[slot].left >= 0 && (_slots[slot].left != left || _slots[slot].right != right)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  std::vector<Merge> _slots;
};

/// Starts from characters, and merges neighbours in the order in which the merges were learnt.
class BytePairs final : public Model {
 public:
  BytePairs(const Field& field, Tables& tables)
      : Model(tables),
        _prefix(field["continuing_subword_prefix"].text("")),
        _suffix(field["end_of_word_suffix"].text("")),
        _names_unknown(field["unk_token"]),
        _fuses_unknown(field["fuse_unk"].flag(false)),
        _prefers_whole_words(field["ignore_merges"].flag(false)),
        _merges(tables.merged.size() / 2) {
    if (const double dropout = field["dropout"].number(0); dropout != 0) {
      field["dropout"].refuse(cat(dropout));
    }
    if (_names_unknown) set_unknown(find(field["unk_token"].text()));
    if (field["byte_fallback"].flag(false)) allow_byte_fallback();
    const auto id_of = [&](std::string_view token) {
      const std::optional<Token> id = find(token);
      if (!id) field["merges"].fail(cat("need ", quote(token), ", which the vocabulary lacks"));
      return *id;
    };
    for (std::size_t rank = 0; rank < tables.merged.size() / 2; ++rank) {
      const std::string_view left = tables.merged[2 * rank];
      const std::string_view right = tables.merged[(2 * rank) + 1];
      const std::string merged =
          std::string(left).append(right.substr(std::min(_prefix.size(), right.size())));
      _merges.add(id_of(left), id_of(right), rank, id_of(merged));
    }
  }

 private:
  void search(std::string_view word, std::vector<Piece>& pieces) const override {
    if (const std::optional<Token> id = _prefers_whole_words ? find(word) : std::nullopt) {
      pieces.push_back({*id, {0, word.size()}});
      return;
    }
    spell(word, pieces);
    merge(pieces);
  }

  /// A piece for each character. Without an unknown token, one that it lacks is left out.
  void spell(std::string_view word, std::vector<Piece>& pieces) const {
    std::string affixed;
    bool was_unknown = false;
    for (Range range; range.end < word.size();) {
      range = {range.end, range.end + character_at(word, range.end).size};
      std::string_view token = range.of(word);
      if (!_prefix.empty() || !_suffix.empty()) {
        affixed.assign(range.begin > 0 ? _prefix : "")
            .append(token)
            .append(range.end == word.size() ? _suffix : "");
        token = affixed;
      }
      const std::optional<Token> id = find(token);
      if (id) pieces.push_back({*id, range});
      const bool is_unknown = !id && !fall_back_on_bytes(word, range, pieces) && _names_unknown;
      if (is_unknown && was_unknown && _fuses_unknown) {
        pieces.back().range.end = range.end;
      } else if (is_unknown) {
        pieces.push_back({required_unknown(token), range});
      }
      was_unknown = is_unknown;
    }
  }

  /// With a heap of candidates over a linked list, so that a long word takes no more than n log n.
  void merge(std::vector<Piece>& pieces) const {
    struct Links {
      std::uint32_t previous;
      std::uint32_t next;
    };
    constexpr Token merged_away = -1;
    const auto count = static_cast<std::uint32_t>(pieces.size());
    boost::container::small_vector<Links, 64> links(count);
    boost::container::small_vector<std::uint64_t, 128> heap;  // A rank, and then the left piece's place.
    const auto merge_at = [&](std::uint32_t left) {
      const bool is_pair = left < count && pieces[left].id != merged_away && links[left].next < count;
      return is_pair ? _merges.find(pieces[left].id, pieces[links[left].next].id) : nullptr;
    };
    const auto offer = [&](std::uint32_t left) {
      if (const MergeTable::Merge* found = merge_at(left)) {
        heap.push_back((std::uint64_t{found->rank} << 32U) | left);
        std::push_heap(heap.data(), heap.data() + heap.size(), std::greater());
      }
    };
    for (std::uint32_t i = 0; i < count; ++i) {
      links[i] = {i > 0 ? i - 1 : count, i + 1};
      offer(i);
    }
    while (!heap.empty()) {
      std::pop_heap(heap.data(), heap.data() + heap.size(), std::greater());
      const std::uint64_t candidate = heap.back();
      heap.pop_back();
      const auto left = static_cast<std::uint32_t>(candidate);
      const MergeTable::Merge* found = merge_at(left);
      if (found == nullptr || found->rank != candidate >> 32U) continue;  // A neighbour has changed since.
      const std::uint32_t right = links[left].next;
      pieces[left] = {found->merged, {pieces[left].range.begin, pieces[right].range.end}};
      pieces[right].id = merged_away;
      links[left].next = links[right].next;
      if (links[left].next < count) links[links[left].next].previous = left;
      offer(links[left].previous);
      offer(left);
    }
    std::erase_if(pieces, [](const Piece& piece) { return piece.id == merged_away; });
  }

  std::string _prefix;
  std::string _suffix;
  bool _names_unknown;
  bool _fuses_unknown;
  bool _prefers_whole_words;
  MergeTable _merges;
};

}  // namespace

std::unique_ptr<Model> read_byte_pairs(const Field& field, Tables& tables) {
  return std::make_unique<BytePairs>(field, tables);
}

}  // namespace zoo::tokenizer
