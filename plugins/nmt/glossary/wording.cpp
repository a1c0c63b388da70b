#include "plugins/nmt/glossary/wording.h"

#include <algorithm>
#include <utility>

#include "plugins/nmt/stand_ins.h"
#include "plugins/nmt/unspellable.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

// An inflected word loses up to two letters, and is up to three longer than it was.
constexpr std::size_t most_lost = 2;
constexpr std::size_t most_gained = 3;
constexpr std::size_t shortest_stem = 3;
constexpr std::size_t most_open_tokens = 3;

/// Where the form ends, if it stands at `at` with any endings.
std::optional<std::size_t> end_of_inflected(std::u32string_view form, std::u32string_view text,
                                            std::size_t at) {
  for (const std::u32string_view word : words_of(form)) {
    if (word.data() != form.data() && !text.substr(at++).starts_with(U' ')) return std::nullopt;
    const bool has_endings = word.size() >= shortest_stem && !is_word_edge(word, word.size() - 1);
    const std::u32string_view stem =
        word.substr(0, has_endings ? std::max(shortest_stem, word.size() - most_lost) : word.size());
    if (!text.substr(at).starts_with(stem)) return std::nullopt;
    const std::size_t limit = at + word.size() + most_gained;
    for (at += stem.size(); !is_word_edge(text, at); ++at) {
      if (at == limit) return std::nullopt;
    }
  }
  return at;
}

std::optional<std::size_t> end_of_given(std::u32string_view form, std::u32string_view text, std::size_t at) {
  const std::size_t end = at + form.size();
  return text.substr(at).starts_with(form) && is_word_edge(text, end) ? std::optional(end) : std::nullopt;
}

/// How many of the phrase's first tokens, but not all, the hypothesis ends with.
std::size_t tokens_begun(std::span<const Token> phrase, std::span<const Token> tokens) {
  std::size_t length = std::min(phrase.size() - 1, tokens.size());
  while (length > 0 && !std::ranges::equal(phrase.first(length), tokens.last(length))) --length;
  return length;
}

/// A vocabulary puts a blank before any text, which Chinese must not have.
std::vector<Token> tokens_within_text(const Vocabulary& vocabulary, const std::string& form) {
  std::vector<Token> tokens = vocabulary.encode(form);
  const std::string& first = vocabulary.spelling(tokens[0]);
  if (!is_unspaced(to_code_points(form)[0]) || !first.starts_with(' ')) return tokens;
  if (first == " ") {
    tokens.erase(tokens.begin());
  } else {
    tokens[0] = vocabulary.find(first.substr(1)).value_or(tokens[0]);
  }
  return tokens;
}

}  // namespace

Wording::Wording(const Rules& rules, std::span<const Term> terms, const std::string& start) : _rules(rules) {
  for (const Term& term : terms) {
    auto need = std::ranges::find_if(
        _needs, [&](const Need& one) { return one.entry->targets == term.entry->targets; });
    if (need == _needs.end()) need = _needs.insert(need, need_for(*term.entry));
    ++need->times;
    _goal += need->weight;
  }
  if (!trim(start).empty()) take_start(start);
}

Wording::Need Wording::need_for(const GlossaryEntry& entry) const {
  Need need{.entry = &entry};
  const auto add = [&](const std::string& form, bool only_opens) {
    if (!can_spell(_rules.vocabulary, form)) return;
    need.forms.push_back({to_code_points(form), tokens_within_text(_rules.vocabulary, form), only_opens});
    need.weight = std::max(need.weight, need.forms.back().tokens.size());
  };
  for (const std::string& target : entry.targets) {
    add(target, false);
    if (const std::string capital = capitalised(target); capital != target) add(capital, true);
  }
  return need;
}

void Wording::take_start(const std::string& start) {
  const Vocabulary& vocabulary = _rules.vocabulary;
  _start = trim(start);
  _opening = vocabulary.encode(_start);
  _spelt_start = spell_out(_opening, vocabulary);
  _open_end = start.ends_with(' ') ? " " : "";
  for (std::size_t open = 0; open < most_open_tokens && !_open_end.starts_with(' '); ++open) {
    if (_opening.empty() || _opening.back() == vocabulary.unknown()) break;
    _open_end.insert(0, vocabulary.spelling(_opening.back()));
    _opening.pop_back();
  }
  ++_goal;
}

std::string Wording::spelt(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) text += _rules.vocabulary.spelling(token);
  return text;
}

std::size_t Wording::times_met(const Need& need, std::u32string_view text) const {
  const auto end_of = _rules.inflects ? end_of_inflected : end_of_given;
  std::size_t times = 0;
  for (std::size_t at = 0; at < text.size() && times < need.times; ++at) {
    for (const Form& form : need.forms) {
      if (text[at] != form.text[0] || !is_word_edge(text, at)) continue;
      if (form.only_opens && std::ranges::any_of(text.substr(0, at), is_word_character)) continue;
      if (const std::optional<std::size_t> end = end_of(form.text, text, at)) {
        ++times;
        at = *end - 1;
        break;
      }
    }
  }
  return times;
}

std::string_view Wording::rest_of_start(std::span<const Token> tokens) const {
  if (_open_end.empty() || tokens.size() <= _opening.size()) return _open_end;
  return std::string_view(_open_end).substr(
      std::min(spelt(tokens.subspan(_opening.size())).size(), _open_end.size()));
}

/// What the user has typed is the user's affair.
bool Wording::has_banned(std::u32string_view text) const {
  if (_rules.banned.empty()) return false;
  if (text.starts_with(U' ')) text.remove_prefix(1);
  const std::vector<PhraseFinder::Match> found = _rules.banned.find(text);
  return !found.empty() && found.back().end > to_code_points(_spelt_start).size();
}

std::optional<std::string> Wording::read(std::span<const Token> tokens) const {
  std::string text = spell_out(tokens, _rules.vocabulary);
  if (_goal == 0 && _rules.banned.empty()) return text;
  const std::u32string characters = to_code_points(text);
  const auto is_met = [&](const Need& need) { return times_met(need, characters) == need.times; };
  if (!text.starts_with(_spelt_start) || has_banned(characters) || !std::ranges::all_of(_needs, is_met)) {
    return std::nullopt;
  }
  return _start + text.substr(_spelt_start.size());
}

std::size_t Wording::progress(std::span<const Token> tokens) const {
  std::size_t done = !_start.empty() && trim(rest_of_start(tokens)).empty() ? 1 : 0;
  if (_needs.empty()) return done;
  const std::u32string text = to_code_points(spelt(tokens));
  std::size_t begun = 0;
  for (const Need& need : _needs) {
    const std::size_t times = times_met(need, text);
    done += times * need.weight;
    if (times == need.times) continue;
    for (const Form& form : need.forms) begun = std::max(begun, tokens_begun(form.tokens, tokens));
  }
  return done + begun;
}

std::vector<Token> Wording::wishes(std::span<const Token> tokens) const {
  std::vector<Token> wishes;
  const std::string_view rest = rest_of_start(tokens);
  if (!rest.empty() && rest != " ") {
    for (Token token = 0; token < _rules.vocabulary.size(); ++token) {
      const std::string& spelling = _rules.vocabulary.spelling(token);
      if (!spelling.empty() && (rest.starts_with(spelling) || spelling.starts_with(rest))) {
        wishes.push_back(token);
      }
    }
    return wishes;
  }
  const std::u32string text = to_code_points(spelt(tokens));
  for (const Need& need : _needs) {
    if (times_met(need, text) == need.times) continue;
    for (const Form& form : need.forms) {
      const std::size_t begun = tokens_begun(form.tokens, tokens);
      if (form.only_opens && begun < tokens.size()) continue;
      if (std::ranges::count(wishes, form.tokens[begun]) == 0) wishes.push_back(form.tokens[begun]);
    }
  }
  return wishes;
}

bool Wording::allows(std::span<const Token> tokens) const {
  if (const std::string_view rest = rest_of_start(tokens.first(tokens.size() - 1)); !rest.empty()) {
    const Token last = tokens.back();
    if (rest != " " ||
        (last != _rules.vocabulary.end() && !_rules.vocabulary.spelling(last).starts_with(' '))) {
      return false;
    }
  }
  return _rules.banned.empty() || !has_banned(to_code_points(spelt(tokens)));
}

}  // namespace zoo::nmt
