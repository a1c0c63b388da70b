#include "plugins/nmt/stand_ins.h"

#include <algorithm>
#include <utility>

#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// One that the text lacks, or 0. Q1 would be translated, as the first quarter.
char choose_letter(std::u32string_view text, const Vocabulary& source, const Vocabulary& target) {
  for (const char letter : {'X', 'Z', 'Y', 'V', 'J'}) {
    const auto spells = [&](const Vocabulary& vocabulary) {
      return std::ranges::count(vocabulary.encode(cat(letter, "1234567890")), vocabulary.unknown()) == 0;
    };
    if (text.find(static_cast<char32_t>(letter)) == std::u32string_view::npos && spells(source) &&
        spells(target)) {
      return letter;
    }
  }
  return 0;
}

/// Whether a blank parts a span from what is `now` beside it, given what was there in the source.
bool is_parted(char32_t was, char32_t now, bool has_blank) {
  if (is_unspaced(now)) return false;
  if (was != U' ' && !is_unspaced(was) &&
      (was == now || (is_word_character(was) && is_word_character(now)))) {
    return false;
  }
  return has_blank || is_word_character(now);
}

}  // namespace

StandIns::StandIns(const Passage& passage, const Vocabulary& source, const Vocabulary& target)
    : _target(target), _letter(choose_letter(passage.text(), source, target)) {
  const auto is_spoken = [&](char32_t c) {
    return passage.span(c) != nullptr ? !passage.span(c)->is_silent() : c != U' ';
  };
  const std::u32string_view all = passage.text();
  const auto* const first = std::ranges::find_if(all, is_spoken);
  const auto* const last = std::find_if(all.rbegin(), std::reverse_iterator(first), is_spoken).base();
  _head = passage.written({all.begin(), first});
  _tail = passage.written({last, all.end()});

  const std::u32string_view text(first, last);
  const auto is_span = [&](std::size_t at) { return at < text.size() && passage.span(text[at]) != nullptr; };
  for (std::size_t at = 0, end = 1; at < text.size(); at = end++) {
    if (!is_span(at)) {
      _text += to_utf8(text.substr(at, 1));
      continue;
    }
    while (is_span(end) || (is_span(end + 1) && text[end] == U' ')) ++end;
    const Group& group =
        _groups.emplace_back(Group{passage.written(text.substr(at, end - at)), at > 0 ? text[at - 1] : U' ',
                                   end < text.size() ? text[end] : U' '});
    const auto pad = [&](char32_t c) { return are_unknown_tokens() || is_word_character(c) ? " " : ""; };
    _text += pad(group.before) + name(_groups.size() - 1) + pad(group.after);
  }
  _text = tidy(_text);
}

bool StandIns::Group::takes_hyphen() const {
  const bool is_address = text.find_first_of("/@-") != std::string::npos && !text.ends_with('>');
  return after == U'-' || (!is_address && !is_word_character(after));
}

std::string StandIns::name(std::size_t group) const {
  return are_unknown_tokens() ? std::string(unknown_text) : cat(_letter, group + 1);
}

std::string StandIns::hide(std::string start) {
  if (start.starts_with(_head)) start.erase(0, _head.size());
  for (std::size_t group = 0; group < _groups.size(); ++group) {
    const std::size_t at = start.find(_groups[group].text);
    if (at == std::string::npos) continue;
    start.replace(at, _groups[group].text.size(), name(group));
    _groups[group].is_in_start = true;
  }
  return start;
}

std::vector<std::vector<Token>> StandIns::phrases() const {
  std::vector<std::vector<Token>> result;
  for (std::size_t group = 0; group < _groups.size(); ++group) {
    if (_groups[group].is_in_start) continue;
    std::vector<Token>& phrase = result.emplace_back(are_unknown_tokens() ? std::vector{_target.unknown()}
                                                                          : _target.encode(name(group)));
    // Whether a blank comes first is the model's choice.
    if (_target.spelling(phrase[0]) == " ") phrase.erase(phrase.begin());
  }
  return result;
}

std::optional<std::string> StandIns::restore(std::string_view translation, bool needs_each_once) const {
  static const Pattern names(R"([XZYVJ][1-9][0-9]{0,5}|<unk>|\x{2047})");
  std::string result = _head;
  std::vector<std::size_t> uses(_groups.size());
  std::size_t found = 0;
  const Group* previous = nullptr;
  const char* done = translation.data();
  // Adds the model's words between two groups, either of which may be null.
  const auto add_words = [&](const char* end, const Group* next) {
    std::u32string words = to_code_points({done, end});
    if (previous != nullptr && words.starts_with(U'-') && !previous->takes_hyphen()) words[0] = U' ';
    const std::size_t first = words.find_first_not_of(U' ');
    if (first == std::u32string::npos) {
      if (previous != nullptr && next != nullptr) result += ' ';
      return;
    }
    const std::size_t last = words.find_last_not_of(U' ');
    if (previous != nullptr && is_parted(previous->after, words[first], first > 0)) result += ' ';
    result += to_utf8(words.substr(first, last + 1 - first));
    if (next != nullptr && is_parted(next->before, words[last], last + 1 < words.size())) result += ' ';
  };
  for (const std::string_view shown : names.find_all(translation)) {
    if (are_unknown_tokens() ? shown != unknown_mark(_target) : shown[0] != _letter) continue;
    const std::size_t index = are_unknown_tokens() ? found : std::stoul(std::string(shown.substr(1))) - 1;
    ++found;
    if (index >= _groups.size()) continue;
    ++uses[index];
    add_words(shown.data(), &_groups[index]);
    previous = &_groups[index];
    result += previous->text;
    done = shown.data() + shown.size();
  }
  add_words(translation.data() + translation.size(), nullptr);
  if (needs_each_once && (found != uses.size() || std::ranges::count(uses, 0) > 0)) return std::nullopt;
  return result + _tail;
}

std::string_view unknown_mark(const Vocabulary& vocabulary) {
  // SentencePiece's own sign. Within a word, "<unk>" would pass for a tag.
  return vocabulary.spelling(vocabulary.unknown()).empty() ? "\u2047" : "<unk>";
}

std::string spell_out(std::span<const Token> tokens, const Vocabulary& vocabulary) {
  std::string text;
  for (const Token token : tokens) {
    const std::string& spelling = vocabulary.spelling(token);
    text += token == vocabulary.unknown() && spelling.empty() ? unknown_mark(vocabulary) : spelling;
  }
  return tidy(text);
}

}  // namespace zoo::nmt
