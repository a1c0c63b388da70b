#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/characters.h"
#include "core/text/tokenizer/description.h"
#include "core/text/tokenizer/trie.h"

namespace zoo::tokenizer {

/// A token, and the bytes of a word that it stands for.
struct Piece {
  Token id = 0;
  Range range;
};

/// A vocabulary, and its way to cut a word.
class Model {
 public:
  /// Takes `tables.tokens`.
  explicit Model(Tables& tables);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  std::int64_t size() const { return std::ssize(_spellings); }
  /// Empty for an id that it lacks.
  std::string_view spelling(Token id) const { return id >= 0 && id < size() ? _spellings[id] : ""; }
  std::optional<Token> find(std::string_view token) const { return _trie.find(token); }
  std::optional<Token> unknown() const { return _unknown; }

  /// Replaces `pieces`.
  void cut(std::string_view word, std::vector<Piece>& pieces) const;

  /// From now on, a text that spells this token is cut like any other.
  void withhold(std::string_view token) { _trie.erase(token); }

 protected:
  const Trie& trie() const { return _trie; }
  void set_unknown(std::optional<Token> id) { _unknown = id; }
  /// Throws an InputError if there is none.
  Token required_unknown(std::string_view text) const;
  /// Finds the tokens <0x00> to <0xFF>.
  void allow_byte_fallback();
  /// Appends those of `range`, if it has them all.
  bool fall_back_on_bytes(std::string_view word, Range range, std::vector<Piece>& pieces) const;

 private:
  /// `pieces` is empty.
  virtual void search(std::string_view word, std::vector<Piece>& pieces) const = 0;

  TextList _texts;
  std::vector<std::string_view> _spellings;
  Trie _trie;
  std::optional<Token> _unknown;
  std::vector<Token> _byte_ids;  // -1 for one that it lacks.
  // Most words are one token. Once a search has shown that, it is not repeated.
  mutable std::vector<std::atomic<bool>> _is_whole_word;
};

std::unique_ptr<Model> read_model(const Field& field, Tables tables);
std::unique_ptr<Model> read_word_piece(const Field& field, Tables& tables);
std::unique_ptr<Model> read_byte_pairs(const Field& field, Tables& tables);
std::unique_ptr<Model> read_unigram(const Field& field, Tables& tables);

}  // namespace zoo::tokenizer
