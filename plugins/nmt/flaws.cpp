#include "plugins/nmt/flaws.h"

#include <algorithm>
#include <array>
#include <span>

#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

// A translation is far too short under this share of the usual length. That says little of a short source, or
// of a model that shortens everything.
constexpr double short_share = 0.55;
constexpr double least_judged_extent = 40;
constexpr double least_judged_ratio = 0.4;
constexpr double most_added_repetition = 0.35;

/// The share of its runs of four tokens that came before.
double repetition_in(std::span<const Token> tokens) {
  constexpr std::size_t run = 4;
  if (tokens.size() < 4 * run) return 0;
  std::vector<std::array<Token, run>> runs(tokens.size() + 1 - run);
  for (std::size_t i = 0; i < runs.size(); ++i) std::ranges::copy(tokens.subspan(i, run), runs[i].begin());
  std::ranges::sort(runs);
  return static_cast<double>(std::ranges::unique(runs).size()) / static_cast<double>(runs.size());
}

/// Small numbers may be spelt out and a currency named, and the marks within a number differ by language.
bool changes_figures(std::string_view source, std::string_view target) {
  static const Pattern number(R"([0-9](?:[.,]?[0-9]){2,})");
  static const Pattern others("[^0-9]+");
  static const Pattern currency(R"(\p{Sc})");
  const auto is_lost = [&](std::string_view found) {
    return others.replace(target, "").find(others.replace(found, "")) == std::string::npos;
  };
  const std::vector<std::string_view> given = currency.find_all(source);
  const std::vector<std::string_view> written = given.empty() ? given : currency.find_all(target);
  return std::ranges::any_of(number.find_all(source), is_lost) ||
         (written.size() >= given.size() && !std::ranges::all_of(given, [&](std::string_view sign) {
            return std::ranges::count(written, sign) > 0;
          }));
}

double extent_of_spans(const Passage& passage) {
  double extent = 0;
  for (const Span& span : passage.spans()) extent += extent_of(span.text);
  return extent;
}

}  // namespace

void flag_flaws(const Segment& segment, double length_ratio, Translation& translation) {
  if (segment.is_part) translation.flags.insert(Flag::InParts);
  if (!segment.prompt.is_translation) return;
  static const Pattern letter(R"(\p{L})");
  for (const Span& span : segment.passage.spans()) {
    if (span.kind == Span::Kind::Word && !letter.find_all(span.text).empty()) {
      translation.flags.insert(Flag::Copied);
    }
  }
  if (changes_figures(segment.passage.written(), translation.candidates[0].text)) {
    translation.flags.insert(Flag::Figures);
  }
  const double copied = extent_of_spans(segment.passage);
  const double source = extent_of(segment.passage.written()) - copied;
  const double target = extent_of(translation.candidates[0].text) - copied;
  const bool is_judged = source >= least_judged_extent && length_ratio >= least_judged_ratio;
  if (!segment.is_copied() && (is_judged ? target < short_share * length_ratio * source : target <= 0)) {
    translation.flags.insert(Flag::Short);
  }
  if (const double repetition = repetition_in(translation.candidates[0].tokens);
      repetition > most_added_repetition &&
      repetition > most_added_repetition + repetition_in(segment.tokens)) {
    translation.flags.insert(Flag::Repeats);
  }
}

bool is_partial(const Translation& translation) {
  return translation.flags.contains(Flag::Short) || translation.flags.contains(Flag::Repeats) ||
         translation.flags.contains(Flag::Cut);
}

bool has_remains(std::string_view text, std::string_view marked) {
  static const Pattern word(R"([\w\x{2047}]+)");
  static const Pattern mark(R"(\x{2047})");
  const std::vector<std::string_view> words = word.find_all(text);
  return std::ranges::any_of(word.find_all(marked), [&](std::string_view damaged) {
    const std::string remains = fold(mark.replace(damaged, ""));
    const auto is_remains = [&](std::string_view other) {
      // It may be inflected otherwise.
      return remains.size() > 3 ? fold(other).starts_with(remains.substr(0, 4)) : fold(other) == remains;
    };
    return !mark.find_all(damaged).empty() && std::ranges::any_of(words, is_remains);
  });
}

}  // namespace zoo::nmt
