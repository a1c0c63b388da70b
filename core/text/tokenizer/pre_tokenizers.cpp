#include "core/text/tokenizer/pre_tokenizers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/text/tokenizer/finder.h"

namespace zoo::tokenizer {
namespace {

/// What becomes of a match.
enum class Behavior : std::uint8_t { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

Behavior read_behavior(const Field& field) {
  constexpr std::array<std::string_view, 5> names{"Removed", "Isolated", "MergedWithPrevious",
                                                  "MergedWithNext", "Contiguous"};
  const std::string name = field.text("Isolated");
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) field.refuse(name);
  return static_cast<Behavior>(found - names.begin());
}

bool joins_previous(Behavior behavior, bool was_match, bool is_match) {
  return (behavior == Behavior::MergedWithPrevious && is_match && !was_match) ||
         (behavior == Behavior::MergedWithNext && was_match && !is_match) ||
         (behavior == Behavior::Contiguous && was_match == is_match);
}

auto splitting(Finder find, Behavior behavior, bool is_inverted = false) {
  return [find = std::move(find), behavior, is_inverted](Words& words) {
    std::vector<Range> parts;
    std::vector<Range> matches;
    parts.reserve(words.text.size() / 4);
    for (const Range word : words.ranges) {
      std::size_t at = word.begin;
      bool was_match = false;
      const auto take_until = [&](std::size_t end, bool is_match) {
        if (end == at) return;
        if (at > word.begin && joins_previous(behavior, was_match, is_match)) {
          parts.back().end = end;
        } else if (!is_match || behavior != Behavior::Removed) {
          parts.push_back({at, end});
        }
        at = end;
        was_match = is_match;
      };
      matches.clear();
      find(word.of(words.text.bytes()), matches);
      for (const Range match : matches) {
        take_until(word.begin + match.begin, is_inverted);
        take_until(word.begin + match.end, !is_inverted);
      }
      take_until(word.end, is_inverted);
    }
    words.ranges = std::move(parts);
  };
}

auto splitting_at_blanks() {
  return splitting(find_characters<is_white_space>, Behavior::Removed);
}

/// `write(text, word, result)` appends what becomes of a word.
template <typename Write>
auto rewriting(Write write) {
  return [write = std::move(write)](Words& words) {
    AlignedText result(2 * words.text.size());
    for (Range& word : words.ranges) {
      const std::size_t begin = result.size();
      write(words.text, word, result);
      word = {begin, result.size()};
    }
    words.text = std::move(result);
  };
}

auto marking_blanks(Metaspace settings) {
  const bool always = settings.prepends == "always";
  return rewriting([settings = std::move(settings), always](const AlignedText& text, Range word,
                                                            AlignedText& result) {
    const std::string_view bytes = text.bytes().substr(0, word.end);
    const bool needs_mark = always || (text.origin(word.begin).begin == 0 && settings.prepends == "first");
    if (needs_mark && bytes[word.begin] != ' ' && !word.of(bytes).starts_with(settings.mark)) {
      result.append(settings.mark, text.origin(word.begin));
    }
    for (std::size_t blank = 0; (blank = bytes.find(' ', word.begin)) != std::string_view::npos;) {
      result.append(text, {word.begin, blank});
      result.append(settings.mark, text.origin(blank));
      word.begin = blank + 1;
    }
    result.append(text, word);
  });
}

void write_after_blank(const AlignedText& text, Range word, AlignedText& result) {
  if (text.bytes()[word.begin] != ' ') result.append(U' ', text.origin(word.begin));
  result.append(text, word);
}

void write_byte_letters(const AlignedText& text, Range word, AlignedText& result) {
  for (std::size_t at = word.begin; at < word.end; ++at) {
    result.append(letter_of_byte(text.bytes()[at]), text.origin(at));
  }
}

/// PCRE2's \s takes in U+180E, which Unicode no longer does.
Finder gpt2_words() {
  std::string expression = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^_\p{L}\p{N}]+|[_]+(?![^_])|[_]+)";
  replace_all(expression, "_", R"(\t-\r\x{85}\p{Z})");
  return expression_finder(expression);
}

}  // namespace

Metaspace::Metaspace(const Field& field)
    : mark(field["replacement"].character()), splits(field["split"].flag(true)) {
  // Each version of the library has had its own name for it.
  const Field scheme = field[field["prepend"] ? "prepend" : "prepend_scheme"];
  prepends = scheme.text("always");
  if (prepends != "always" && prepends != "first" && prepends != "never") scheme.refuse(prepends);
  if (!field["add_prefix_space"].flag(true)) prepends = "never";
  field["str_rep"].pass_over();
}

PreTokenizer::PreTokenizer(const Field& root) {
  if (const Field field = root["piece_normalizer"]) {
    const std::string type = field["type"].text();
    if (type == "Metaspace") {
      const Metaspace settings(field);
      const std::string blanks = field["whitespace_match"].text("only_space");
      if (blanks == "any_unicode" && settings.prepends == "always") {
        _steps.emplace_back(splitting_at_blanks());
      } else if (blanks != "only_space") {
        field["whitespace_match"].refuse(blanks);
      }
      _steps.emplace_back(marking_blanks(settings));
      _steps.emplace_back([](Words& words) {
        if (!words.ranges.empty()) words.ranges = {{0, words.text.size()}};
      });
    } else if (type == "PrefixSpace") {
      _steps.emplace_back(rewriting(write_after_blank));
    } else {
      field.refuse(type);
    }
  }
  read(root["pre_tokenizer"]);
  if (root["model"]["byte_level"].flag(false)) _steps.emplace_back(rewriting(write_byte_letters));
}

void PreTokenizer::read(const Field& field) {
  if (!field) return;
  const std::string type = field["type"].text();
  if (type == "Sequence") {
    for (const Field& step : field["pretokenizers"].items()) read(step);
  } else if (type == "WhitespaceSplit") {
    _steps.emplace_back(splitting_at_blanks());
  } else if (type == "Whitespace") {
    _steps.emplace_back(splitting_at_blanks());
    _steps.emplace_back(splitting(find_characters<is_part_of_word>, Behavior::Contiguous));
  } else if (type == "BertPreTokenizer") {
    _steps.emplace_back(splitting_at_blanks());
    _steps.emplace_back(splitting(find_characters<is_punctuation>, Behavior::Isolated));
  } else if (type == "Punctuation") {
    _steps.emplace_back(splitting(find_characters<is_punctuation>, read_behavior(field["behavior"])));
  } else if (type == "Digits") {
    const Behavior behavior =
        field["individual_digits"].flag(false) ? Behavior::Isolated : Behavior::Contiguous;
    _steps.emplace_back(splitting(find_characters<is_number>, behavior));
  } else if (type == "CharDelimiterSplit") {
    _steps.emplace_back(splitting(literal_finder(field["delimiter"].character()), Behavior::Removed));
  } else if (type == "Split") {
    _steps.emplace_back(splitting(read_finder(field["pattern"]), read_behavior(field["behavior"]),
                                  field["invert"].flag(false)));
  } else if (type == "Metaspace") {
    const Metaspace settings(field);
    _steps.emplace_back(marking_blanks(settings));
    if (settings.splits) {
      _steps.emplace_back(splitting(literal_finder(settings.mark), Behavior::MergedWithNext));
    }
  } else if (type == "ByteLevel") {
    if (field["add_prefix_space"].flag(true)) _steps.emplace_back(rewriting(write_after_blank));
    if (field["use_regex"].flag(true)) _steps.emplace_back(splitting(gpt2_words(), Behavior::Isolated));
    _steps.emplace_back(rewriting(write_byte_letters));
    field["trim_offsets"].pass_over();  // Only the post-processor's counts.
  } else {
    field.refuse(type);
  }
}

Words PreTokenizer::operator()(AlignedText text) const {
  Words words{std::move(text)};
  if (words.text.size() > 0) words.ranges.push_back({0, words.text.size()});
  for (const auto& step : _steps) step(words);
  return words;
}

}  // namespace zoo::tokenizer
