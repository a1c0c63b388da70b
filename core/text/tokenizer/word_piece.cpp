#include <algorithm>

#include "core/text/tokenizer/models.h"

namespace zoo::tokenizer {
namespace {

/// Takes the longest token again and again. If that fails anywhere, the whole word is unknown.
class WordPiece final : public Model {
 public:
  WordPiece(const Field& field, Tables& tables)
      : Model(tables),
        _continuation(trie().follow(field["continuing_subword_prefix"].text("##"))),
        _max_characters(field["max_input_chars_per_word"].count(100)) {
    set_unknown(find(field["unk_token"].text("[UNK]")));
  }

 private:
  void search(std::string_view word, std::vector<Piece>& pieces) const override {
    const bool is_too_long =
        std::ssize(word) - std::ranges::count_if(word, continues_character) > _max_characters;
    for (std::size_t at = 0; at < word.size(); at = pieces.back().range.end) {
      Piece longest;
      if (const auto from = at == 0 ? Trie::root : _continuation; from && !is_too_long) {
        trie().for_each_prefix(word.substr(at), *from,
                               [&](Token id, std::size_t size) { longest = {id, {at, at + size}}; });
      }
      if (longest.range.size() == 0) {
        pieces = {{required_unknown(word), {0, word.size()}}};
        return;
      }
      pieces.push_back(longest);
    }
  }

  std::optional<Trie::Node> _continuation;  // Below it are the tokens that do not start a word.
  std::int64_t _max_characters;
};

}  // namespace

std::unique_ptr<Model> read_word_piece(const Field& field, Tables& tables) {
  return std::make_unique<WordPiece>(field, tables);
}

}  // namespace zoo::tokenizer
