#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/asr/timed/formats.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// Praat reads only the numbers and quoted texts that stand alone. The long form's labels are comments.
class PraatValues {
 public:
  explicit PraatValues(const TextFile& file) : _file(file), _content(join(file.lines, "\n")) {
    static const Pattern value(R"re(![^\n]*(*SKIP)(*FAIL)|"(?:[^"]++|"")*+"?|(?<![^\s=])[-+.\d][^\s"!]*)re");
    _values = value.find_all(_content);
  }
  PraatValues(const PraatValues&) = delete;
  PraatValues& operator=(const PraatValues&) = delete;

  bool has_more() const { return _next < _values.size(); }

  double number() {
    const double value = has_more() ? parse_time(std::string(_values[_next])).value_or(NAN) : NAN;
    if (std::isnan(value)) refuse("a number");
    ++_next;
    return value;
  }

  std::string text() {
    static const Pattern quotes(R"re(^"|"("|$))re");
    const std::string_view value = has_more() ? _values[_next] : "";
    if (value.size() < 2 || value.front() != '"' || value.back() != '"') refuse("a text in quotes");
    ++_next;
    return quotes.replace(value, "${1}");
  }

  [[noreturn]] void refuse(const char* expected) const {
    if (!has_more()) throw InputError(_file.name + " is cut short.");
    const auto line =
        std::count(_content.begin(), _content.begin() + (_values[_next].data() - _content.data()), '\n');
    throw InputError(cat(_file.place(line), ": expected ", expected, "; found ", quote(_values[_next]), '.'));
  }

 private:
  const TextFile& _file;
  std::string _content;
  std::vector<std::string_view> _values;
  std::size_t _next = 0;
};

struct PraatTier {
  std::string name;
  std::vector<TimedText> intervals;  // Those with a text. A tier of points has none.
};

PraatTier read_tier(PraatValues& values) {
  static const Pattern pause(R"(^(sil|sp|spn)$)");
  const bool has_intervals = values.text() == "IntervalTier";
  PraatTier tier{values.text()};
  values.number();
  values.number();
  for (auto left = std::llround(values.number()); left > 0; --left) {
    const double begin = values.number();
    const double end = has_intervals ? values.number() : begin;
    if (end < begin) values.refuse("an interval that ends after its start");
    const std::string text = pause.replace(trim(values.text()), "");
    if (has_intervals && !text.empty()) tier.intervals.push_back({std::max(begin, 0.0), end, text});
  }
  return tier;
}

/// Speakers take turns, while a translation or a gloss runs beside what it is of.
bool run_side_by_side(std::vector<TimedText> intervals) {
  std::ranges::sort(intervals, {}, &TimedText::begin);
  double covered = 0;
  double doubled = 0;
  double reached = 0;
  for (const TimedText& interval : intervals) {
    doubled += std::max(std::min(reached, interval.end) - interval.begin, 0.0);
    covered += std::max(interval.end - std::max(reached, interval.begin), 0.0);
    reached = std::max(reached, interval.end);
  }
  return 2 * doubled > covered;
}

}  // namespace

bool looks_like_text_grid(const TextFile& file) {
  const auto first = std::ranges::find_if_not(file.lines, &std::string::empty);
  return first != file.lines.end() && first->find("ooTextFile") != std::string::npos;
}

TimedEntries parse_text_grid(const TextFile& file) {
  if (!looks_like_text_grid(file)) {
    throw InputError(file.name + " does not start with File type = \"ooTextFile\".");
  }
  PraatValues values(file);
  values.text();
  if (values.text() != "TextGrid") {
    throw InputError(file.name + " holds another of Praat's objects than a TextGrid.");
  }
  values.number();
  values.number();
  std::vector<PraatTier> tiers;
  for (auto left = values.has_more() ? std::llround(values.number()) : 0; left > 0; --left) {
    tiers.push_back(read_tier(values));
  }
  if (values.has_more()) values.refuse("the end, by the sizes that the file gives");
  std::erase_if(tiers, [](const PraatTier& tier) { return tier.intervals.empty(); });

  // A tier's name may start with its speaker's: "Ann - words".
  static const Pattern phrases(
      R"((?i)[\s_-]*(?<!\pL)(transcript(ion)?|text|sentence|utterance|phrase|segment|ortho(graphy)?)s?$)");
  static const Pattern words(R"((?i)[\s_-]*(?<!\pL)words?$)");
  static const Pattern others(R"((?i)(?<!\pL)(phone(me)?|syllable|note|comment|translation|gloss)s?$)");
  const auto is_of = [](const Pattern& kind) {
    return [&kind](const PraatTier& tier) { return !kind.find_all(tier.name).empty(); };
  };
  const bool has_phrases = std::ranges::any_of(tiers, is_of(phrases));
  TimedEntries entries{.are_words = !has_phrases && std::ranges::any_of(tiers, is_of(words))};
  const Pattern& kind = has_phrases ? phrases : words;
  std::vector<std::string> used;
  for (PraatTier& tier : tiers) {
    if (has_phrases || entries.are_words ? !is_of(kind)(tier) : is_of(others)(tier)) continue;
    used.push_back(quote(tier.name));
    const std::string speaker = kind.replace(tier.name, "");
    for (TimedText& interval : tier.intervals) {
      interval.speaker = speaker;
      entries.list.push_back(std::move(interval));
    }
  }
  if (used.size() > 1 && run_side_by_side(entries.list)) {
    throw InputError(cat(file.name, ": the tiers ", join(used, ", ", 5),
                         " cover the same times, so they are not speakers. ",
                         "Call the one with the words 'transcript', and no other."));
  }
  return entries;
}

}  // namespace zoo::asr
