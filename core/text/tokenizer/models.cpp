#include "core/text/tokenizer/models.h"

#include <algorithm>
#include <utility>

#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::tokenizer {
namespace {

std::vector<std::string_view> spellings_by_id(const TextList& texts, const std::vector<Token>& ids) {
  const std::size_t size = ids.empty() ? texts.size() : std::ranges::max(ids) + 1;
  require_memory(size * sizeof(std::string_view));
  std::vector<std::string_view> spellings(size);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::size_t id = ids.empty() ? i : ids[i];
    if (!spellings[id].empty()) throw InputError(cat("tokenizer.json gives the id ", id, " to two tokens."));
    spellings[id] = texts[i];
  }
  return spellings;
}

/// Old files name no type.
std::string_view implied_type(const Field& field, const Tables& tables) {
  if (!tables.scores.empty()) return "Unigram";
  if (field["max_input_chars_per_word"]) return "WordPiece";
  return tables.merged.size() > 0 ? "BPE" : "WordLevel";
}

}  // namespace

Model::Model(Tables& tables)
    : _texts(std::move(tables.tokens)),
      _spellings(spellings_by_id(_texts, tables.ids)),
      _trie(_spellings),
      _is_whole_word(_spellings.size()) {}

void Model::cut(std::string_view word, std::vector<Piece>& pieces) const {
  pieces.clear();
  const std::optional<Token> id = find(word);
  if (id && _is_whole_word[*id].load(std::memory_order_relaxed)) {
    pieces.push_back({*id, {0, word.size()}});
    return;
  }
  search(word, pieces);
  if (id && pieces.size() == 1 && pieces[0].id == *id) {
    _is_whole_word[*id].store(true, std::memory_order_relaxed);
  }
}

Token Model::required_unknown(std::string_view text) const {
  if (!_unknown) {
    throw InputError(cat("tokenizer.json can neither spell ", quote(text), " nor mark it as unknown."));
  }
  return *_unknown;
}

void Model::allow_byte_fallback() {
  constexpr std::string_view digits = "0123456789ABCDEF";
  _byte_ids.resize(256);
  for (std::size_t byte = 0; byte < _byte_ids.size(); ++byte) {
    _byte_ids[byte] = find(cat("<0x", digits[byte / 16], digits[byte % 16], '>')).value_or(-1);
  }
}

bool Model::fall_back_on_bytes(std::string_view word, Range range, std::vector<Piece>& pieces) const {
  const auto is_missing = [&](unsigned char byte) { return _byte_ids[byte] < 0; };
  if (_byte_ids.empty() || std::ranges::any_of(range.of(word), is_missing)) return false;
  for (const unsigned char byte : range.of(word)) pieces.push_back({_byte_ids[byte], range});
  return true;
}

std::unique_ptr<Model> read_model(const Field& field, Tables tables) {
  const std::string type = field["type"].text(implied_type(field, tables));
  if (type != "Unigram" && type != "WordPiece" && type != "BPE") field.refuse(type);
  if (tables.scores.empty() == (type == "Unigram") || (tables.merged.size() > 0 && type != "BPE")) {
    field.fail(cat("has lists that are not those of ", type));
  }
  if (type == "Unigram") return read_unigram(field, tables);
  return type == "BPE" ? read_byte_pairs(field, tables) : read_word_piece(field, tables);
}

}  // namespace zoo::tokenizer
