#include "core/text/tokenizer/conversions.h"

#include <nettle/base64.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <unordered_set>
#include <utility>

#include "core/text/tokenizer/characters.h"
#include "zoo/error.h"

namespace zoo::tokenizer {
namespace {

using nlohmann::json;

/// What matters here of sentencepiece_model.proto, whose field numbers these are.
struct SentencePieceModel {
  enum class Kind : std::uint8_t { Unigram = 1, BytePairs, Words, Characters };
  enum class Role : std::uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };
  struct Entry {
    std::string text;
    float score = 0;
    Role role = Role::Normal;
  };

  std::vector<Entry> pieces;
  Kind kind = Kind::Unigram;
  bool splits_words = true;
  bool marks_word_ends = false;
  bool has_byte_fallback = false;
  std::string rules;
  bool marks_first_word = true;
  bool drops_extra_blanks = true;

  explicit SentencePieceModel(std::string_view bytes) {
    for (protozero::pbf_reader model(bytes.data(), bytes.size()); model.next();) {
      if (model.wire_type() != protozero::pbf_wire_type::length_delimited) throw protozero::exception();
      const protozero::pbf_tag_type part = model.tag();
      if (part == 1) pieces.emplace_back();
      for (protozero::pbf_reader fields = model.get_message(); part <= 3 && fields.next();) {
        read(part, fields);
      }
    }
  }

  void read(protozero::pbf_tag_type part, protozero::pbf_reader& fields) {
    using Wire = protozero::pbf_wire_type;
    const auto is = [&](unsigned in, unsigned tag, Wire wire = Wire::varint) {
      return part == in && fields.tag() == tag && fields.wire_type() == wire;
    };
    if (is(1, 1, Wire::length_delimited)) {
      pieces.back().text = fields.get_string();
    } else if (is(1, 2, Wire::fixed32)) {
      pieces.back().score = fields.get_float();
    } else if (is(1, 3)) {
      pieces.back().role = static_cast<Role>(fields.get_enum());
    } else if (is(2, 3)) {
      kind = static_cast<Kind>(fields.get_enum());
    } else if (is(2, 22)) {
      splits_words = fields.get_bool();
    } else if (is(2, 24)) {
      marks_word_ends = fields.get_bool();
    } else if (is(2, 35)) {
      has_byte_fallback = fields.get_bool();
    } else if (is(3, 2, Wire::length_delimited)) {
      rules = fields.get_bytes();
    } else if (is(3, 3)) {
      marks_first_word = fields.get_bool();
    } else if (is(3, 4)) {
      drops_extra_blanks = fields.get_bool();
    } else {
      fields.skip();
    }
  }
};

std::string in_base64(std::string_view bytes) {
  std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
  base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  return text;
}

json special_token(std::size_t id, std::string_view content) {
  return {{"id", id},        {"content", content}, {"special", true},     {"normalized", false},
          {"lstrip", false}, {"rstrip", false},    {"single_word", false}};
}

/// Two tokens merge whenever they make a third, and the earlier that one is, the sooner.
json byte_pair_model(const std::vector<std::string>& tokens) {
  const std::unordered_set<std::string_view> known(tokens.begin(), tokens.end());
  json ids = json::object();
  json merges = json::array();
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    const std::string_view token = tokens[id];
    if (!token.empty()) ids.emplace(tokens[id], id);
    for (std::size_t at = 1; at < token.size(); ++at) {
      if (!continues_character(token[at]) && known.contains(token.substr(0, at)) &&
          known.contains(token.substr(at))) {
        merges.push_back(json::array({token.substr(0, at), token.substr(at)}));
      }
    }
  }
  return {{"type", "BPE"}, {"vocab", std::move(ids)}, {"merges", std::move(merges)}};
}

json normalizer_of(const SentencePieceModel& model) {
  json steps = json::array();
  if (!model.rules.empty()) {
    steps.push_back({{"type", "Precompiled"}, {"precompiled_charsmap", in_base64(model.rules)}});
  }
  if (model.drops_extra_blanks) {
    steps.push_back({{"type", "Strip"}, {"strip_left", true}, {"strip_right", true}});
    steps.push_back({{"type", "Replace"}, {"pattern", {{"Regex", " {2,}"}}}, {"content", " "}});
  }
  return {{"type", "Sequence"}, {"normalizers", std::move(steps)}};
}

json described(const SentencePieceModel& model) {
  using Kind = SentencePieceModel::Kind;
  using Role = SentencePieceModel::Role;
  if (model.kind == Kind::Words || model.marks_word_ends) {
    throw InputError(
        "its SentencePiece model has whole words or marks their ends, which zoo does not implement.");
  }
  json added = json::array();
  json scored = json::array();
  std::vector<std::string> texts;
  std::size_t unknown = 0;
  texts.reserve(model.pieces.size());
  for (const auto& [text, score, role] : model.pieces) {
    if (role == Role::Unknown) unknown = texts.size();
    if (role == Role::Unknown || role == Role::Control || role == Role::Unused) {
      added.push_back(special_token(texts.size(), text));
    }
    scored.push_back(json::array({text, score}));
    texts.push_back(text);
  }
  json cutter{{"type", "Unigram"}, {"unk_id", unknown}, {"vocab", std::move(scored)}};
  if (model.kind == Kind::BytePairs) {
    cutter = byte_pair_model(texts);
    cutter.update({{"unk_token", texts.at(unknown)}, {"fuse_unk", true}});
  }
  cutter["byte_fallback"] = model.has_byte_fallback;
  const json blanks{{"type", "Metaspace"},
                    {"replacement", word_mark},
                    {"prepend_scheme", model.marks_first_word ? "always" : "never"},
                    {"split", model.splits_words}};
  json decoders = json::array({blanks});
  if (model.has_byte_fallback) decoders.push_back({{"type", "ByteFallback"}});
  return {{"version", "1.0"},
          {"added_tokens", std::move(added)},
          {"normalizer", normalizer_of(model)},
          {"pre_tokenizer", blanks},
          {"decoder", {{"type", "Sequence"}, {"decoders", std::move(decoders)}}},
          {"model", std::move(cutter)}};
}

}  // namespace

std::string json_of_sentencepiece(std::string_view model) {
  try {
    if (const SentencePieceModel parsed(model); !parsed.pieces.empty()) return described(parsed).dump();
  } catch (const protozero::exception&) {
    throw InputError("the SentencePiece model is damaged.");
  }
  throw InputError("the SentencePiece model is empty.");
}

std::string json_of_byte_pairs(const std::vector<std::string>& tokens, std::string_view end) {
  const json bytes{
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}, {"use_regex", true}};
  return json{{"version", "1.0"},
              {"added_tokens", json::array({special_token(tokens.size(), end)})},
              {"pre_tokenizer", bytes},
              {"decoder", bytes},
              {"model", byte_pair_model(tokens)}}
      .dump();
}

}  // namespace zoo::tokenizer
