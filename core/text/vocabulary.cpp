#include "zoo/vocabulary.h"

#include <sentencepiece_processor.h>

#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "core/text/byte_pairs.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

constexpr std::uint64_t max_vocabulary_bytes = std::uint64_t{64} << 20U;
constexpr std::string_view word_mark = "\u2581";

/// An imported vocabulary is CBOR, after that format's own signature.
constexpr std::string_view imported_mark = "\xD9\xD9\xF7";

std::string imported_asset(const Json& description) {
  std::string asset(imported_mark);
  Json::to_cbor(description, asset);
  return asset;
}

Json as_binary(std::string_view bytes) {
  return Json::binary({bytes.begin(), bytes.end()});
}

std::string with_blanks(std::string piece) {
  for (auto at = piece.find(word_mark); at != std::string::npos; at = piece.find(word_mark)) {
    piece.replace(at, word_mark.size(), " ");
  }
  return piece;
}

/// A model's first field is its first piece, whose first field is its text.
bool is_sentencepiece(std::string_view bytes) {
  return bytes.size() > 8 && bytes[0] == '\n' && bytes[1] != '\n' && bytes[1] != '\r' && bytes[2] == '\n' &&
         bytes.substr(0, 64).find('\x15') != std::string_view::npos;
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
  std::unordered_map<std::string, Token> words;
  std::vector<std::string> spellings;  // With a blank in front if the token starts a word.
  std::map<std::string, Token, std::less<>> added;
  std::string added_initials;
  bool has_byte_pairs = false;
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

  void load_imported(const Json& description) {
    if (description.contains("pieces")) {
      load_pieces(as_chars(std::as_bytes(std::span(description["pieces"].get_binary()))));
    } else {
      has_byte_pairs = true;
    }
    if (description.contains("tokens")) {
      spellings.clear();
      words.reserve(description["tokens"].size());
      for (const Json& listed : description["tokens"]) {
        const auto& token = listed.get_ref<const std::string&>();
        if (!token.empty()) words.emplace(token, std::ssize(spellings));
        spellings.push_back(has_byte_pairs ? token : with_blanks(token));
      }
      end = description.at("end");
      unknown = description.at("unknown");
    }
    spellings.resize(std::max(description.at("size").get<std::size_t>(), spellings.size()));
    start = description.value("start", end);
    const auto is_id = [&](Token token) { return token >= 0 && token < std::ssize(spellings); };
    if (!is_id(*start) || !is_id(end) || (!has_byte_pairs && !is_id(unknown))) {
      throw InputError("the model has a special token outside the vocabulary.");
    }
    added = description.value("added", decltype(added)());
    for (const auto& [text, id] : added) {
      if (text.empty() || !is_id(id)) {
        throw InputError("the model has an added token outside the vocabulary.");
      }
      spellings[id] = ' ' + text;
      if (!added_initials.ends_with(text[0])) added_initials += text[0];
    }
    // Its makers' decoders may give any other id, and so must ours to agree with them.
    markers = start == end ? std::vector<Token>() : std::vector{*start};
  }

  /// The longest added token that `text` starts with, or the end of them.
  auto added_at(std::string_view text) const {
    for (auto token = added.upper_bound(text); token != added.begin();) {
      if ((--token)->first[0] != text[0]) break;
      if (text.starts_with(token->first)) return token;
    }
    return added.end();
  }

  std::vector<Token> cut_into_pieces(std::string_view text) const {
    std::vector<Token> tokens;
    const auto cut = [&](std::string_view part) {
      const std::vector<int> ids = pieces->EncodeAsIds(part);
      tokens.insert(tokens.end(), ids.begin(), ids.end());
    };
    for (std::size_t at = 0; (at = text.find_first_of(added_initials, at)) != std::string_view::npos;) {
      const auto token = added_at(text.substr(at));
      if (token == added.end()) {
        ++at;
        continue;
      }
      cut(text.substr(0, at));
      tokens.push_back(token->second);
      text.remove_prefix(std::exchange(at, 0) + token->first.size());
    }
    cut(text);
    return tokens;
  }
};

Vocabulary::Vocabulary(std::string_view asset) {
  auto impl = std::make_shared<Impl>();
  if (asset.starts_with(imported_mark)) {
    impl->load_imported(Json::from_cbor(asset.substr(imported_mark.size())));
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

std::string Vocabulary::widened(std::string_view sentencepiece, std::int64_t size, Token start,
                                const std::map<std::string, Token>& added) {
  return imported_asset(
      {{"pieces", as_binary(sentencepiece)}, {"size", size}, {"start", start}, {"added", added}});
}

std::string Vocabulary::byte_pairs(const std::vector<std::string>& tokens, std::int64_t size) {
  std::vector<std::string> spellings;
  spellings.reserve(tokens.size());
  for (const std::string& token : tokens) spellings.push_back(bytes_of_token(token));
  for (int byte = 0; byte < 256 && tokens.empty(); ++byte) spellings.emplace_back(1, static_cast<char>(byte));
  return imported_asset({{"tokens", spellings}, {"size", size}, {"end", spellings.size()}, {"unknown", -1}});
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
  if (_impl->has_byte_pairs) {
    return text.empty() ? std::vector<Token>() : merge_byte_pairs(cat(' ', text), _impl->words);
  }
  if (_impl->pieces && _impl->words.empty()) return _impl->cut_into_pieces(text);
  std::vector<Token> tokens;
  for (const std::string& word : _impl->pieces ? _impl->pieces->EncodeAsPieces(text) : split(text, ' ')) {
    if (!word.empty()) tokens.push_back(find(word).value_or(unknown()));
  }
  return tokens;
}

std::optional<Token> Vocabulary::find(const std::string& token) const {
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
