#include "zoo/vocabulary_extender.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "core/text/vocabulary_kinds.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

enum class PieceType : std::uint8_t { Normal = 1, Control = 3 };

/// A repeated field of a protocol buffer goes on wherever it comes again.
void append_piece(std::string& model, const std::string& text, PieceType type) {
  constexpr float log_probability = -20;  // That of a rare character.
  std::string piece;
  protozero::pbf_writer fields(piece);
  fields.add_string(1, text);
  fields.add_float(2, log_probability);
  fields.add_enum(3, static_cast<std::int32_t>(type));
  protozero::pbf_writer pieces(model);
  pieces.add_message(1, piece);
}

}  // namespace

VocabularyExtender::VocabularyExtender(std::string asset)
    : _asset(std::move(asset)), _vocabulary(_asset), _is_list(!is_sentencepiece(_asset)) {
  if (_asset.starts_with(imported_mark)) {
    throw InputError("a pretrained model's vocabulary cannot grow. It spells new words in pieces.");
  }
}

void VocabularyExtender::add(std::string_view line) {
  if (_is_list) {
    for (const std::string& word : split(line, ' ')) count(word);
  } else {
    for (const char32_t c : to_code_points(line)) count(to_utf8({&c, 1}));
  }
}

void VocabularyExtender::add_list(const InputFile& file) {
  const std::string list = Vocabulary::read(file);
  if (list == _asset) return;
  if (!_is_list || is_sentencepiece(list)) {
    throw InputError(cat(file.name,
                         " cannot be merged with the model's vocabulary: only two token lists can. ",
                         "Leave it out, to add what the training data needs."));
  }
  // A list that two sides share must keep its order, so nothing is counted twice.
  for (const std::string& word : split(list, '\n')) _seen.try_emplace(word, Sighting{_seen.size(), 1});
}

void VocabularyExtender::count(const std::string& token) {
  constexpr std::size_t tokens_between_checks = 4096;
  constexpr std::size_t bytes_per_token = 256;
  if (_vocabulary.find(token)) return;
  const auto [entry, is_new] = _seen.try_emplace(token, Sighting{_seen.size(), 0});
  ++entry->second.count;
  if (is_new && _seen.size() % tokens_between_checks == 0) {
    require_memory(tokens_between_checks * bytes_per_token);
  }
}

bool VocabularyExtender::lacks(const std::string& token) const {
  if (_is_list) {
    const bool is_marker = token == "<unk>" || token == "<s>" || token == "</s>" || token == "<blank>";
    return !token.empty() && !is_marker && !_vocabulary.find(token);
  }
  return std::ranges::any_of(_vocabulary.encode(token), [&](Token piece) {
    const std::string& spelling = _vocabulary.spelling(piece);
    return piece == _vocabulary.unknown() ||
           (spelling.size() == 1 && static_cast<unsigned char>(spelling[0]) >= 0x80);
  });
}

std::vector<std::string> VocabularyExtender::missing() const {
  std::vector<std::string> tokens;
  for (const auto& [token, sighting] : _seen) {
    if (lacks(token)) tokens.push_back(token);
  }
  std::ranges::sort(tokens, {}, [&](const std::string& token) {
    const Sighting& sighting = _seen.at(token);
    return std::pair(-sighting.count, sighting.order);
  });
  return tokens;
}

std::string VocabularyExtender::extended(const std::vector<std::string>& tokens) const {
  std::string asset = _asset;
  if (tokens.empty()) return asset;
  if (_is_list) return asset + join(tokens, "\n") + '\n';
  sentencepiece::SentencePieceProcessor model;
  // Without an end of its own it has one after its pieces, which must stay there.
  if (model.LoadFromSerializedProto(asset).ok() && model.eos_id() < 0) {
    append_piece(asset, "</s>", PieceType::Control);
  }
  for (const std::string& token : tokens) append_piece(asset, token, PieceType::Normal);
  return asset;
}

}  // namespace zoo
