#include "core/text/tokenizer/post_processors.h"

#include <map>
#include <string>
#include <utility>

#include "core/text/tokenizer/characters.h"

namespace zoo::tokenizer {
namespace {

/// From ["</s>", 2].
Token read_marker(const Field& field) {
  const std::vector<Field> parts = field.items();
  if (parts.size() != 2) field.fail("must be a token and its id");
  parts[0].pass_over();
  return parts[1].count();
}

std::vector<Token> read_ids(const Field& field) {
  if (!field) field.fail("is missing");
  const std::vector<Field> items = field.items();
  std::vector<Token> ids;
  ids.reserve(items.size());
  for (const Field& item : items) ids.push_back(item.count());
  return ids;
}

bool is_blank_letter(char32_t c) {
  return c == U'\u0120' || is_white_space(c);  // The first is the blank of GPT-2's alphabet.
}

}  // namespace

PostProcessor::PostProcessor(const Field& field, std::int64_t size) {
  read(field);
  for (const Template* slots : {&_single, &_pair}) {
    for (const Slot& slot : *slots) {
      if (slot.marker >= size) field.fail("has a marker outside the vocabulary");
    }
  }
}

void PostProcessor::read(const Field& field) {
  if (!field) return;
  const std::string type = field["type"].text();
  if (type == "Sequence") {
    for (const Field& step : field["processors"].items()) read(step);
    return;
  }
  if (type == "ByteLevel" || type == "RobertaProcessing") {
    _trims = field["trim_offsets"].flag(true);
    _keeps_first_blank = field["add_prefix_space"].flag(true);
    field["use_regex"].pass_over();
    if (type == "ByteLevel") return;
  }
  if (std::exchange(_has_template, true)) field.refuse("a second " + type);
  if (type == "TemplateProcessing") {
    read_templates(field);
  } else if (type == "BertProcessing" || type == "RobertaProcessing") {
    const Token separator = read_marker(field["sep"]);
    _pair = _single = {{.marker = read_marker(field["cls"])}, {.text = 0}, {.marker = separator}};
    const Template rest = type == "BertProcessing"
                              ? Template{{.text = 1, .type = 1}, {.type = 1, .marker = separator}}
                              : Template{{.marker = separator}, {.text = 1}, {.marker = separator}};
    _pair.insert(_pair.end(), rest.begin(), rest.end());
  } else {
    field.refuse(type);
  }
}

/// The first format wraps each slot and names its markers; the second gives their ids.
void PostProcessor::read_templates(const Field& field) {
  std::map<std::string, std::vector<Token>> named;
  const auto markers_of = [&](const Field& slot) {
    if (!slot["id"]) return read_ids(slot["ids"]);
    const std::string name = slot["id"].text();
    if (!named.contains(name)) named[name] = read_ids(field["special_tokens"][name]["ids"]);
    return named[name];
  };
  for (const bool is_pair : {false, true}) {
    Template slots;
    for (const Field& item : field[is_pair ? "pair" : "single"].items()) {
      const Field wrapped = item[item["Sequence"] ? "Sequence" : "SpecialToken"];
      const Field& slot = wrapped ? wrapped : item;
      const std::int64_t type = slot["type_id"].count(0);
      if (type > INT8_MAX) slot["type_id"].refuse(std::to_string(type));
      if (const Field text = item["Sequence"] ? slot["id"] : slot["seq"]) {
        const std::string name = text.text();
        if (name != "A" && (name != "B" || !is_pair)) text.refuse(name);
        slots.push_back({static_cast<std::int8_t>(name == "B"), static_cast<std::int8_t>(type)});
      } else {
        for (const Token id : markers_of(slot)) slots.push_back({-1, static_cast<std::int8_t>(type), id});
      }
    }
    if (!slots.empty()) (is_pair ? _pair : _single) = std::move(slots);
  }
  field["special_tokens"].pass_over();
}

Encoding PostProcessor::frame(const Encoding& first, const Encoding* second) const {
  Encoding result;
  for (const Slot& slot : second == nullptr ? _single : _pair) {
    if (slot.text < 0) {
      result.tokens.push_back(slot.marker);
      result.spans.emplace_back();
    } else {
      const Encoding& text = slot.text == 0 || second == nullptr ? first : *second;
      result.tokens.insert(result.tokens.end(), text.tokens.begin(), text.tokens.end());
      result.spans.insert(result.spans.end(), text.spans.begin(), text.spans.end());
    }
    result.texts.resize(result.tokens.size(), slot.text);
    result.types.resize(result.tokens.size(), slot.type);
  }
  return result;
}

Encoding::Span PostProcessor::trimmed(Encoding::Span span, std::string_view raw, std::string_view piece,
                                      bool is_first) const {
  if (!_trims) return span;
  std::size_t leading = 0;
  std::size_t trailing = 0;
  std::size_t characters = 0;
  for (std::size_t at = 0; at < piece.size(); ++characters) {
    const Character character = character_at(piece, at);
    trailing = is_blank_letter(character.code) ? trailing + 1 : 0;
    if (trailing == characters + 1) leading = trailing;
    at += character.size;
  }
  if (_keeps_first_blank && leading == 1 && (is_first || span.begin == 0)) leading = 0;
  for (; leading > 0 && span.begin < span.end; --leading) {
    ++span.begin;
    while (span.begin < span.end && continues_character(raw[span.begin])) ++span.begin;
  }
  for (; trailing > 0 && span.begin < span.end; --trailing) {
    --span.end;
    while (span.end > span.begin && continues_character(raw[span.end])) --span.end;
  }
  return span;
}

}  // namespace zoo::tokenizer
