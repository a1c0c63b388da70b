#include "zoo/vocabulary.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "core/text/tokenizer/conversions.h"
#include "core/text/tokenizer/pipeline.h"
#include "core/text/vocabulary_kinds.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

constexpr std::uint64_t max_vocabulary_bytes = std::uint64_t{64} << 20U;
constexpr const char* gpt2_end = "<|endoftext|>";

std::string imported_asset(const Json& description) {
  std::string asset(imported_mark);
  Json::to_cbor(description, asset);
  return asset;
}

Json as_binary(std::string_view bytes) {
  return Json::binary({bytes.begin(), bytes.end()});
}

std::string_view binary_at(const Json& description, const char* key) {
  return as_chars(std::as_bytes(std::span(description.at(key).get_binary())));
}

Json tokenizer_description(std::string_view json, const Vocabulary::Roles& roles) {
  Json description{{"tokenizer", as_binary(json)},
                   {"size", roles.size},
                   {"end", roles.end},
                   {"added", roles.added},
                   {"puts_blank_first", roles.puts_blank_first}};
  if (roles.start) description["start"] = *roles.start;
  return description;
}

Json byte_pairs_description(const std::vector<std::string>& tokens, std::int64_t size) {
  return tokenizer_description(tokenizer::json_of_byte_pairs(tokens, gpt2_end),
                               {.size = size, .end = gpt2_end, .puts_blank_first = true});
}

/// Release 0.1 stored T5's SentencePiece model, and the bytes of Whisper's tokens.
Json upgraded(Json description) {
  if (description.contains("added") && description.contains("pieces")) {
    return tokenizer_description(tokenizer::json_of_sentencepiece(binary_at(description, "pieces")),
                                 {.size = description.at("size"),
                                  .start = description.at("start").get<Token>(),
                                  .added = description["added"].get<std::map<std::string, Token>>()});
  }
  if (description.contains("tokenizer") || description.contains("pieces")) return description;
  std::vector<std::string> tokens = description.at("tokens");
  std::ranges::transform(tokens, tokens.begin(), tokenizer::letters_of_bytes);
  return byte_pairs_description(tokens, description.at("size"));
}

std::string with_blanks(std::string piece) {
  tokenizer::replace_all(piece, tokenizer::word_mark, " ");
  return piece;
}

/// The token of a line that may also give its count.
std::optional<std::string> listed_token(const std::string& line) {
  const std::vector<std::string> fields = split(line, ' ');
  if (fields.size() == 1 || (fields.size() == 2 && parse_plain_number(fields[1]))) return fields[0];
  return std::nullopt;
}

std::string read_token_list(const InputFile& file) {
  std::unordered_set<std::string> seen;
  std::string list;
  Tally unusable;
  Tally repeated;
  LineReader lines(file);
  while (const auto line = lines.next()) {
    const std::string text = tidy(*line);
    const std::optional<std::string> token = text.empty() ? std::nullopt : listed_token(text);
    const auto where = [&] { return cat(quote(*line), " on line ", lines.line_number()); };
    if (seen.empty() && text.starts_with("###")) continue;  // nmt-wizard's lists start with comments.
    if (lines.line_number() == 1 && *line == "<unk>\t0" && file.path.extension() == ".vocab") {
      throw InputError(file.name +
                       " only lists a SentencePiece model's pieces. Give the .model file beside it.");
    }
    if (!token) {
      unusable.add(where);
    } else if (!seen.insert(*token).second) {
      repeated.add(where);
    } else if (*token != "<blank>" && *token != "<s>" && *token != "</s>" && *token != "<unk>") {
      list += *token + '\n';
    }
    if (list.size() > max_vocabulary_bytes) {
      throw InputError(
          cat(file.name, " is over ", format_bytes(max_vocabulary_bytes), ", the limit for a vocabulary."));
    }
  }
  if (list.empty() || unusable.count() > std::ssize(seen)) {
    throw InputError(
        cat(file.name, " is neither a SentencePiece model nor a list with one token on each line."));
  }
  unusable.report(file.name, "left out, as blank or more than one token", "line");
  repeated.report(file.name, "left out, as repeated", "line");
  return list;
}

}  // namespace

struct Vocabulary::Impl {
  std::optional<sentencepiece::SentencePieceProcessor> pieces;
  std::optional<tokenizer::Pipeline> pipeline;
  std::unordered_map<std::string, Token> words;
  std::vector<std::string> spellings;  // With a blank in front if the token starts a word.
  bool puts_blank_first = false;
  std::optional<Token> start;
  Token end = 0;
  Token unknown = 1;
  std::vector<Token> markers;

  void load_words(std::string_view list) {
    spellings = {"", " <unk>"};
    for (const std::string& word : split(list, '\n')) {
      if (word.empty()) continue;
      words.emplace(word, std::ssize(spellings));
      spellings.push_back(' ' + word);
    }
  }

  void load_pieces(std::string_view bytes) {
    sentencepiece::SentencePieceProcessor& model = pieces.emplace();
    if (!model.LoadFromSerializedProto(bytes).ok()) throw InputError("the SentencePiece model is damaged.");
    unknown = model.unk_id();
    end = model.eos_id() >= 0 ? model.eos_id() : model.GetPieceSize();
    spellings.resize(std::max<Token>(model.GetPieceSize(), end + 1));
    for (int id = 0; id < model.GetPieceSize(); ++id) {
      std::string piece = model.IdToPiece(id);
      if (model.IsByte(id)) {
        spellings[id] = static_cast<char>(std::stoi(piece.substr(1), nullptr, 16));  // <0xE2>
      } else if (model.IsControl(id) || model.IsUnknown(id) || model.IsUnused(id)) {
        if (id != end) markers.push_back(id);
      } else {
        spellings[id] = with_blanks(std::move(piece));
      }
    }
  }

  void load_renumbered(const Json& description) {
    load_pieces(binary_at(description, "pieces"));
    spellings.clear();
    words.reserve(description.at("tokens").size());
    for (const Json& listed : description["tokens"]) {
      const auto& token = listed.get_ref<const std::string&>();
      if (!token.empty()) words.emplace(token, std::ssize(spellings));
      spellings.push_back(with_blanks(token));
    }
    end = description.at("end");
    unknown = description.at("unknown");
  }

  void load_tokenizer(const Json& description) {
    tokenizer::Pipeline& stages = pipeline.emplace(binary_at(description, "tokenizer"));
    const auto size = description.at("size").get<std::size_t>();
    spellings = stages.spellings();
    while (spellings.size() > size && spellings.back().empty()) spellings.pop_back();
    if (spellings.size() > size) throw InputError("the tokenizer has more ids than the network.");
    spellings.resize(size);
    end = stages.find(description.at("end")).value_or(-1);
    unknown = stages.unknown().value_or(stages.find("<unk>").value_or(-1));
    puts_blank_first = description.at("puts_blank_first");
    const auto added = description.at("added").get<std::map<std::string, Token>>();
    stages.limit_added_tokens(added);
    for (const auto& token : added) {
      const Token id = stages.find(token.first).value_or(-1);
      if (token.first.empty() || !is_id(id)) {
        throw InputError("the model has an added token outside the vocabulary.");
      }
      spellings[id] = ' ' + token.first;
    }
  }

  void load_imported(const Json& description) {
    if (description.contains("tokenizer")) {
      load_tokenizer(description);
    } else {
      load_renumbered(description);
    }
    start = description.value("start", end);
    if (!is_id(*start) || !is_id(end) || (!is_id(unknown) && (!pipeline || unknown >= 0))) {
      throw InputError("the model has a special token outside the vocabulary.");
    }
    // Its makers' decoders may give any other id, and so must ours to agree with them.
    markers = start == end ? std::vector<Token>() : std::vector{*start};
  }

  bool is_id(Token token) const { return token >= 0 && token < std::ssize(spellings); }
};

Vocabulary::Vocabulary(std::string_view asset) {
  auto impl = std::make_shared<Impl>();
  if (asset.starts_with(imported_mark)) {
    impl->load_imported(upgraded(Json::from_cbor(asset.substr(imported_mark.size()))));
  } else if (is_sentencepiece(asset)) {
    impl->load_pieces(asset);
  } else {
    impl->load_words(asset);
  }
  _impl = std::move(impl);
}

std::string Vocabulary::read(const InputFile& file) {
  if (fs::is_regular_file(file.path) && fs::file_size(file.path) <= max_vocabulary_bytes) {
    if (std::string bytes = read_file(file.path); is_sentencepiece(bytes)) {
      if (sentencepiece::SentencePieceProcessor().LoadFromSerializedProto(bytes).ok()) return bytes;
      throw InputError(cat(file.name, " is a damaged SentencePiece model. Copy it again."));
    }
  }
  return read_token_list(file);
}

std::string Vocabulary::renumbered(std::string_view sentencepiece, const std::vector<std::string>& tokens,
                                   Token start, Token end, Token unknown) {
  return imported_asset({{"pieces", as_binary(sentencepiece)},
                         {"tokens", tokens},
                         {"size", tokens.size()},
                         {"start", start},
                         {"end", end},
                         {"unknown", unknown}});
}

std::string Vocabulary::of_tokenizer(std::string_view json, const Roles& roles) {
  return imported_asset(tokenizer_description(json, roles));
}

std::string Vocabulary::widened(std::string_view sentencepiece, std::int64_t size, Token start,
                                const std::map<std::string, Token>& added) {
  return of_tokenizer(tokenizer::json_of_sentencepiece(sentencepiece),
                      {.size = size, .start = start, .added = added});
}

std::string Vocabulary::byte_pairs(const std::vector<std::string>& tokens, std::int64_t size) {
  if (!tokens.empty()) return imported_asset(byte_pairs_description(tokens, size));
  std::vector<std::string> bytes(256);
  for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
    bytes[byte] = tokenizer::letter_of_byte(static_cast<char>(byte));
  }
  return byte_pairs(bytes, size);
}

std::int64_t Vocabulary::size() const {
  return std::ssize(_impl->spellings);
}

Token Vocabulary::start() const {
  return _impl->start.value_or(_impl->end);
}

Token Vocabulary::end() const {
  return _impl->end;
}

Token Vocabulary::unknown() const {
  return _impl->unknown;
}

const std::vector<Token>& Vocabulary::markers() const {
  return _impl->markers;
}

std::vector<Token> Vocabulary::encode(std::string_view text) const {
  if (_impl->pipeline) {
    const bool needs_blank = _impl->puts_blank_first && !text.empty();
    return (needs_blank ? _impl->pipeline->encode(' ' + std::string(text)) : _impl->pipeline->encode(text))
        .tokens;
  }
  if (_impl->pieces && _impl->words.empty()) {
    const std::vector<int> ids = _impl->pieces->EncodeAsIds(text);
    return {ids.begin(), ids.end()};
  }
  std::vector<Token> tokens;
  for (const std::string& word : _impl->pieces ? _impl->pieces->EncodeAsPieces(text) : split(text, ' ')) {
    if (!word.empty()) tokens.push_back(find(word).value_or(unknown()));
  }
  return tokens;
}

std::optional<Token> Vocabulary::find(const std::string& token) const {
  if (_impl->pipeline) {
    const std::optional<Token> id = _impl->pipeline->find(token);
    return id && _impl->is_id(*id) ? id : std::nullopt;
  }
  const auto found = _impl->words.find(token);
  return found == _impl->words.end() ? std::nullopt : std::optional(found->second);
}

bool Vocabulary::numbers_like(const Vocabulary& other) const {
  return _impl == other._impl || _impl->spellings == other._impl->spellings;
}

std::string Vocabulary::decode(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) text += _impl->spellings.at(token);
  return tidy(text);
}

const std::string& Vocabulary::spelling(Token token) const {
  return _impl->spellings.at(token);
}

}  // namespace zoo
