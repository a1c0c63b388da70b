#include "core/text/tokenizer/added_tokens.h"

#include <algorithm>
#include <utility>

namespace zoo::tokenizer {
namespace {

bool stands_alone(std::string_view text, Range range) {
  return (range.begin == 0 || !is_part_of_word(character_before(text, range.begin).code)) &&
         (range.end == text.size() || !is_part_of_word(character_at(text, range.end).code));
}

}  // namespace

std::vector<AddedToken> read_added_tokens(const Field& field, const Model& model) {
  std::vector<AddedToken> tokens;
  for (const Field& item : field.items()) {
    AddedToken token{.id = item["id"].count(),
                     .content = item["content"].text(),
                     .is_special = item["special"].flag(false),
                     .is_single_word = item["single_word"].flag(false),
                     .strips_left = item["lstrip"].flag(false),
                     .strips_right = item["rstrip"].flag(false)};
    token.is_normalized = item["normalized"].flag(!token.is_special);
    token.id = model.find(token.content).value_or(token.id);
    if (item["control"].flag(false)) item["control"].refuse("true");
    if (!token.content.empty()) tokens.push_back(std::move(token));
  }
  return tokens;
}

AddedTokenFinder::AddedTokenFinder(const std::vector<AddedToken>& tokens, const Normalizer* normalizer) {
  for (const AddedToken& token : tokens) {
    if (token.is_normalized != (normalizer != nullptr)) continue;
    std::string& content = _tokens.emplace_back(token).content;
    if (normalizer != nullptr) content = (*normalizer)(AlignedText::of_raw(content)).bytes();
    _is_initial[static_cast<unsigned char>(content[0])] = true;
  }
  std::vector<std::string_view> keys(_tokens.size());
  std::ranges::transform(_tokens, keys.begin(), &AddedToken::content);
  _trie = Trie(keys);
}

std::vector<Piece> AddedTokenFinder::operator()(std::string_view text) const {
  std::vector<Piece> found;
  if (_tokens.empty()) return found;
  std::size_t taken = 0;
  for (std::size_t at = 0; at < text.size();) {
    const AddedToken* token = nullptr;
    if (_is_initial[static_cast<unsigned char>(text[at])]) {
      _trie.for_each_prefix(text.substr(at), Trie::root, [&](Token i, std::size_t) { token = &_tokens[i]; });
    }
    if (token == nullptr) {
      ++at;
      continue;
    }
    Range range{at, at + token->content.size()};
    at = range.end;
    if (token->is_single_word && !stands_alone(text, range)) continue;
    range.begin = stripped(text, {taken, range.begin}, false, token->strips_left).end;
    range.end = stripped(text, {range.end, text.size()}, token->strips_right, false).begin;
    found.push_back({token->id, range});
    at = taken = range.end;
  }
  return found;
}

}  // namespace zoo::tokenizer
