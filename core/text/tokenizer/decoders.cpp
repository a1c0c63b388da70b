#include "core/text/tokenizer/decoders.h"

#include <charconv>
#include <cstdint>
#include <utility>

#include "core/text/tokenizer/finder.h"
#include "core/text/tokenizer/pre_tokenizers.h"
#include "zoo/unicode.h"

namespace zoo::tokenizer {
namespace {

using Place = Decoder::Place;

void make_valid(std::string& text) {
  if (valid_prefix(text) < text.size()) text = to_utf8(to_code_points(text));
}

auto joining_word_pieces(std::string prefix, bool cleans_up) {
  return [prefix = std::move(prefix), cleans_up](std::string& token, Place place) {
    if (!place.is_first) token = token.starts_with(prefix) ? token.substr(prefix.size()) : ' ' + token;
    if (!cleans_up) return;
    for (const std::string_view part : {" .", " ?", " !", " ,", " n't", " 'm", " 's", " 've", " 're"}) {
      replace_all(token, part, part.substr(1));
    }
    replace_all(token, " ' ", "'");
    replace_all(token, " do not", " don't");
  };
}

void decode_letters(std::string& token, Place /*place*/) {
  if (valid_prefix(token) == token.size()) token = bytes_of_letters(token).value_or(token);
}

/// From "<0xE2>".
void decode_named_byte(std::string& token, Place /*place*/) {
  if (token.size() != 6 || !token.starts_with("<0x") || !token.ends_with('>')) return;
  std::uint8_t byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5]) {
    token.assign(1, static_cast<char>(byte));
  }
}

auto replacing_matches(Finder find, std::string content) {
  return [find = std::move(find), content = std::move(content)](std::string& token, Place /*place*/) {
    if (valid_prefix(token) < token.size()) return;
    std::vector<Range> matches;
    find(token, matches);
    std::string result;
    std::size_t copied = 0;
    for (const Range match : matches) {
      result.append(token, copied, match.begin - copied).append(content);
      copied = match.end;
    }
    token = result.append(token, copied);
  };
}

auto stripping_ends(std::string content, std::int64_t leading, std::int64_t trailing) {
  return [content = std::move(content), leading, trailing](std::string& token, Place /*place*/) {
    for (std::int64_t i = 0; i < leading && token.starts_with(content); ++i) token.erase(0, content.size());
    for (std::int64_t i = 0; i < trailing && token.ends_with(content); ++i) {
      token.resize(token.size() - content.size());
    }
  };
}

}  // namespace

Decoder::Decoder(const Field& field) {
  if (field) {
    read(field);
    return;
  }
  _token_steps.emplace_back([](std::string& token, Place place) {
    if (!place.is_first) token.insert(0, 1, ' ');
  });
}

void Decoder::read(const Field& field) {
  const std::string type = field["type"].text();
  std::vector<Step>& steps = _is_fused ? _text_steps : _token_steps;
  if (type == "Sequence") {
    for (const Field& step : field["decoders"].items()) read(step);
  } else if (type == "WordPiece") {
    steps.emplace_back(joining_word_pieces(field["prefix"].text("##"), field["cleanup"].flag(true)));
  } else if (type == "ByteLevel") {
    steps.emplace_back(decode_letters);
    _is_fused = true;
    for (const char* key : {"add_prefix_space", "trim_offsets", "use_regex"}) field[key].pass_over();
  } else if (type == "Metaspace") {
    steps.emplace_back([settings = Metaspace(field)](std::string& token, Place place) {
      replace_all(token, settings.mark, place.is_first && settings.prepends != "never" ? "" : " ");
    });
  } else if (type == "BPEDecoder") {
    const std::string suffix = field["suffix"].text("</w>");
    if (suffix.empty()) field["suffix"].refuse(suffix);
    steps.emplace_back(
        [suffix](std::string& token, Place place) { replace_all(token, suffix, place.is_last ? "" : " "); });
  } else if (type == "ByteFallback") {
    steps.emplace_back(decode_named_byte);
  } else if (type == "Replace") {
    steps.emplace_back(replacing_matches(read_finder(field["pattern"]), field["content"].text()));
  } else if (type == "Strip") {
    steps.emplace_back(
        stripping_ends(field["content"].character(), field["start"].count(0), field["stop"].count(0)));
  } else if (type == "Fuse") {
    _is_fused = true;
  } else {
    field.refuse(type);
  }
}

std::string Decoder::spell(std::string_view token, Place place) const {
  std::string bytes(token);
  for (const Step& step : _token_steps) step(bytes, place);
  return bytes;
}

std::string Decoder::operator()(std::span<const std::string_view> tokens) const {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) text += spell(tokens[i], {i == 0, i + 1 == tokens.size()});
  make_valid(text);
  for (const Step& step : _text_steps) step(text, {true, true});
  make_valid(text);
  return text;
}

}  // namespace zoo::tokenizer
