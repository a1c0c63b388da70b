#include "core/text/tokenizer/pipeline.h"

#include <algorithm>
#include <utility>

#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo {

Tokenizer::~Tokenizer() = default;

namespace tokenizer {
namespace {

constexpr std::size_t max_text_bytes = std::size_t{64} << 20U;
constexpr std::size_t small_text_bytes = std::size_t{16} << 10U;
constexpr std::size_t memory_per_text_byte = 100;

const Field& checked_root(const Field& root) {
  if (const std::string version = root["version"].text("1.0"); version != "1.0" && version != "2.0") {
    root["version"].refuse(version);
  }
  // The first two shape batches, which is the caller's business.
  for (const char* key : {"truncation", "padding", "role_to_token"}) root[key].pass_over();
  return root;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller keeps it.
}

std::int64_t size_with(const Model& model, const std::vector<AddedToken>& added) {
  std::int64_t size = model.size();
  for (const AddedToken& token : added) size = std::max(size, token.id + 1);
  return size;
}

/// Calls `on_token` for each of `found`, and `on_rest` for each stretch around them, in order.
template <typename OnToken, typename OnRest>
void walk_around(const std::vector<Piece>& found, AlignedText text, const OnToken& on_token,
                 const OnRest& on_rest) {
  if (found.empty()) {
    on_rest(std::move(text));
    return;
  }
  std::size_t at = 0;
  for (const Piece& token : found) {
    if (at < token.range.begin) on_rest(text.part({at, token.range.begin}));
    on_token(token, text);
    at = token.range.end;
  }
  if (at < text.size()) on_rest(text.part({at, text.size()}));
}

}  // namespace

Pipeline::Pipeline(Description description)
    : _model(read_model(checked_root(description.root())["model"], std::move(description.tables))),
      _added(read_added_tokens(description.root()["added_tokens"], *_model)),
      _size(size_with(*_model, _added)),
      _normalizer(description.root()["normalizer"]),
      _pre_tokenizer(description.root()),
      _post_processor(description.root()["post_processor"], _size),
      _decoder(description.root()["decoder"]) {
  description.root().refuse_unread();
  for (const AddedToken& token : _added) {
    _added_ids[token.content] = token.id;
    std::string& spelling = _added_spellings[token.id] = token.is_special ? "" : token.content;
    if (token.is_normalized) spelling = _normalizer(AlignedText::of_raw(spelling)).bytes();
    // A Unigram model may list its unknown token twice.
    if (const auto id = _model->unknown(); id && _model->spelling(*id) == token.content) {
      _added_spellings[*id] = spelling;
    }
  }
  look_for(_added);
}

void Pipeline::look_for(const std::vector<AddedToken>& tokens) {
  _find_raw = AddedTokenFinder(tokens, nullptr);
  _find_normalized = AddedTokenFinder(tokens, &_normalizer);
}

void Pipeline::limit_added_tokens(const std::map<std::string, Token>& kept) {
  std::vector<AddedToken> tokens;
  for (const AddedToken& token : _added) {
    if (kept.contains(token.content)) {
      tokens.push_back(token);
    } else {
      _model->withhold(token.content);
    }
  }
  for (const auto& [content, id] : kept) {
    if (_added_ids.emplace(content, id).second) tokens.push_back({id, content});
  }
  look_for(tokens);
}

Encoding Pipeline::encode(std::string_view text) const {
  if (text.size() > max_text_bytes) {
    throw InputError(
        cat("a text is over ", format_bytes(max_text_bytes), ", the tokenizer's limit. Split it."));
  }
  if (text.size() > small_text_bytes) require_memory(memory_per_text_byte * text.size());
  Encoding result;
  result.tokens.reserve(text.size() / 3);
  result.spans.reserve(text.size() / 3);
  AlignedText aligned = AlignedText::of_raw(text);
  const std::vector<Piece> found = _find_raw(aligned.bytes());
  walk_around(
      found, std::move(aligned),
      [&](const Piece& token, const AlignedText& in) { append(token, in, text, result); },
      [&](AlignedText rest) { cut_normalized(_normalizer(std::move(rest)), text, result); });
  result.texts.resize(result.tokens.size());
  result.types.resize(result.tokens.size());
  return result;
}

void Pipeline::cut_normalized(AlignedText text, std::string_view raw, Encoding& result) const {
  const std::vector<Piece> found = _find_normalized(text.bytes());
  walk_around(
      found, std::move(text),
      [&](const Piece& token, const AlignedText& in) { append(token, in, raw, result); },
      [&](AlignedText rest) { cut_words(_pre_tokenizer(std::move(rest)), raw, result); });
}

void Pipeline::cut_words(const Words& words, std::string_view raw, Encoding& result) const {
  std::vector<Piece> pieces;
  for (const Range word : words.ranges) {
    _model->cut(word.of(words.text.bytes()), pieces);
    for (const Piece& piece : pieces) {
      append({piece.id, {word.begin + piece.range.begin, word.begin + piece.range.end}}, words.text, raw,
             result);
    }
  }
}

void Pipeline::append(const Piece& piece, const AlignedText& text, std::string_view raw,
                      Encoding& result) const {
  const Encoding::Span span{text.origin(piece.range.begin).begin, text.origin(piece.range.end - 1).end};
  result.spans.push_back(
      _post_processor.trimmed(span, raw, piece.range.of(text.bytes()), result.tokens.empty()));
  result.tokens.push_back(piece.id);
}

Encoding Pipeline::frame(const Encoding& first, const Encoding* second) const {
  return _post_processor.frame(first, second);
}

std::string Pipeline::decode(std::span<const Token> tokens) const {
  std::vector<std::string_view> spelt;
  for (const Token token : tokens) {
    const auto added = _added_spellings.find(token);
    const std::string_view spelling =
        added == _added_spellings.end() ? _model->spelling(token) : added->second;
    if (!spelling.empty()) spelt.push_back(spelling);
  }
  return _decoder(spelt);
}

std::optional<Token> Pipeline::find(const std::string& token) const {
  const auto added = _added_ids.find(token);
  return added == _added_ids.end() ? _model->find(token) : added->second;
}

std::vector<std::string> Pipeline::spellings() const {
  require_memory(_model->size() * sizeof(std::string));
  std::vector<std::string> result(_model->size());
  for (Token id = 0; id < _model->size(); ++id) {
    const std::string_view token = _model->spelling(id);
    if (!token.empty() && !_added_spellings.contains(id)) result[id] = _decoder.spell(token, {});
  }
  return result;
}

}  // namespace tokenizer
}  // namespace zoo
