#include "plugins/asr/align/timing.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>

#include "plugins/asr/align/matching.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double pause_inside_word = 0.3;  // At most.
constexpr double pause_ending_phrase = 1;
constexpr double short_phrase = 5;
constexpr double long_phrase = 30;

constexpr double least_heard_probability = 0.001;

/// A passage is a stretch of this many keys in which no more than a few match.
constexpr std::size_t passage_keys = 20;
constexpr std::ptrdiff_t chance_matches = 3;

/// A word of either text, or a part of one. See keys_of.
struct Key {
  Interval time;
  double probability = 0;
  std::string_view speaker;
  std::string_view word;  // Only in its first key.
  double bytes = 0;
  bool ends_sentence = false;
  bool is_matched = false;
};

struct Keys {
  std::vector<Key> list;
  std::vector<std::uint32_t> numbers;  // Equal for equal keys.

  /// Returns the new ones.
  std::span<Key> add(std::string_view word, std::unordered_map<std::string, std::uint32_t>& known) {
    const std::size_t before = list.size();
    for (const std::string& key : keys_of(word)) {
      list.push_back({.word = list.size() == before ? word : "", .bytes = static_cast<double>(key.size())});
      numbers.push_back(known.try_emplace(key, known.size()).first->second);
    }
    return std::span(list).subspan(before);
  }
};

double length_of(const Interval& time) {
  return time.end - time.begin;
}

double bytes_of(std::span<const Key> keys) {
  double bytes = 0;
  for (const Key& key : keys) bytes += key.bytes;
  return bytes;
}

double length_of(std::span<const Interval> runs) {
  double seconds = 0;
  for (const Interval& run : runs) seconds += length_of(run);
  return seconds;
}

/// Each gets a share of the runs by its length, and none reaches over a pause between them.
void spread_over(std::span<const Interval> runs, std::span<Key> keys) {
  const double pace = length_of(runs) / bytes_of(keys);
  double into_run = 0;
  for (Key& key : keys) {
    const double length = pace * key.bytes;
    for (; runs.size() > 1 && into_run + (length / 2) > length_of(runs[0]); runs = runs.subspan(1)) {
      into_run -= length_of(runs[0]);
    }
    const auto time_at = [&](double offset) {
      return runs[0].begin + std::min(std::max(offset, 0.0), length_of(runs[0]));
    };
    key.time = {time_at(into_run), time_at(into_run + length)};
    into_run += length;
  }
}

void spread_over(const Interval& run, std::span<Key> keys) {
  spread_over(std::span(&run, 1), keys);
}

/// Times the given keys between two matches.
class GapFiller {
 public:
  /// `pace` is in seconds for each byte.
  GapFiller(double pace, double duration) : _pace(pace), _duration(duration) {}

  /// `before` and `after` are null at the text's ends.
  void operator()(Key* before, std::span<Key> given, Key* after, std::span<const Key> heard) const {
    if (given.empty()) return;
    const double needed = _pace * bytes_of(given);
    std::vector<Interval> runs;
    for (const Key& key : heard) {
      if (runs.empty() || key.time.begin > runs.back().end + pause_inside_word) runs.push_back(key.time);
      runs.back().end = std::max(runs.back().end, key.time.end);
    }
    const double spoken = length_of(runs);
    // The lower bound is loose, since a model times a number in figures as one short word.
    const bool is_misheard = 8 * spoken >= needed && spoken <= (2 * needed) + 1 && !heard.empty();
    if (!is_misheard) {
      put_beside_neighbours(before, given, after);
    } else if (heard.size() == given.size()) {
      for (std::size_t i = 0; i < given.size(); ++i) given[i].time = heard[i].time;
    } else {
      spread_over(runs, given);
    }
    for (std::size_t i = 0; is_misheard && i < given.size(); ++i) {
      given[i].speaker = heard[i * heard.size() / given.size()].speaker;
    }
  }

 private:
  /// The rest of a sentence follows the word before, and the others lead up to the word after.
  void put_beside_neighbours(Key* before, std::span<Key> given, Key* after) const {
    const auto room = [&] {
      const double begin = before != nullptr ? before->time.end : 0;
      return Interval{begin, std::max(after != nullptr ? after->time.begin : _duration, begin)};
    };
    const double needed = _pace * bytes_of(given);
    // A model that passes over a word gives its time to the neighbours.
    if (const double lacking = needed - length_of(room()); lacking > 0) {
      if (before != nullptr) before->time.end -= std::min(lacking / 2, length_of(before->time) / 3);
      if (after != nullptr) after->time.begin += std::min(lacking / 2, length_of(after->time) / 3);
    }
    const auto [begin, end] = room();
    const double pace = _pace * std::min((end - begin) / needed, 1.0);

    std::size_t count = after == nullptr ? given.size() : 0;
    for (const Key* last = before; last != nullptr && !last->ends_sentence && count < given.size();) {
      last = &given[count++];
    }
    spread_over(Interval{begin, begin + (pace * bytes_of(given.first(count)))}, given.first(count));
    spread_over(Interval{end - (pace * bytes_of(given.subspan(count))), end}, given.subspan(count));
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (const Key* nearer = i < count ? before : after) given[i].speaker = nearer->speaker;
    }
  }

  double _pace;
  double _duration;
};

void transfer_times(std::span<Key> given, std::span<Key> heard, std::span<const Match> matches,
                    double duration) {
  double seconds = 0;
  double bytes = 0;
  for (const Match match : matches) {
    Key& key = given[match.given];
    Key& source = heard[match.heard];
    key.time = source.time;
    key.probability = std::max(source.probability, least_heard_probability);
    key.speaker = source.speaker;
    key.is_matched = source.is_matched = true;
    seconds += length_of(key.time);
    bytes += key.bytes;
  }
  // With one usual letter, should none match.
  const GapFiller fill((seconds + 0.07) / (bytes + 1), duration);
  Match from;
  for (std::size_t i = 0; i <= matches.size(); ++i) {
    const bool is_last = i == matches.size();
    const Match to =
        is_last ? Match{static_cast<int>(given.size()), static_cast<int>(heard.size())} : matches[i];
    fill(i > 0 ? &given[from.given - 1] : nullptr, given.subspan(from.given, to.given - from.given),
         is_last ? nullptr : &given[to.given], heard.subspan(from.heard, to.heard - from.heard));
    from = {to.given + 1, to.heard + 1};
  }
}

std::vector<Phrase> unmatched_passages(std::span<const Key> keys) {
  std::vector<bool> is_inside(keys.size());
  for (std::size_t first = 0; first + passage_keys <= keys.size(); ++first) {
    if (std::ranges::count_if(keys.subspan(first, passage_keys), &Key::is_matched) > chance_matches) continue;
    for (std::size_t i = first; i < first + passage_keys; ++i) is_inside[i] = true;
  }
  std::vector<Phrase> passages;
  bool is_open = false;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    is_open = is_open && is_inside[i];
    if (!is_inside[i] || (!is_open && keys[i].is_matched)) continue;
    if (!is_open) passages.push_back({keys[i].time.begin});
    is_open = true;
    passages.back().text += keys[i].word;
    if (!keys[i].is_matched) passages.back().end = keys[i].time.end;
  }
  return passages;
}

/// The word whose keys these are.
Word word_of(std::span<const Key> keys) {
  Word word{keys[0].time.begin, keys[0].time.end, std::string(keys[0].word)};
  for (const Key& key : keys) {
    word.end = std::max(word.end, key.time.end);
    word.probability = std::max(word.probability, key.probability);
  }
  return word;
}

bool ends_before(const Phrase& phrase, const GivenWord& last, const Word& next) {
  const double length = phrase.end - phrase.begin;
  return last.ends_line || next.begin - phrase.end >= pause_ending_phrase || length >= long_phrase ||
         (length >= short_phrase && last.ends_sentence());
}

}  // namespace

TimedWords time_words(std::span<const GivenWord> given, std::span<const Phrase> heard, double duration) {
  std::unordered_map<std::string, std::uint32_t> known;
  Keys written;
  Keys spoken;
  for (const GivenWord& word : given) {
    written.add(word.text, known).back().ends_sentence = word.ends_sentence();
  }
  for (const Phrase& phrase : heard) {
    for (const Word& word : phrase.words) {
      const std::span<Key> keys = spoken.add(word.text, known);
      spread_over(Interval{word.begin, word.end}, keys);
      for (Key& key : keys) {
        key.probability = word.probability;
        key.speaker = phrase.speaker;
      }
    }
  }
  transfer_times(written.list, spoken.list, match_words(written.numbers, spoken.numbers), duration);

  TimedWords timed{.unspoken = unmatched_passages(written.list),
                   .unwritten = unmatched_passages(spoken.list)};
  std::span<const Key> rest = written.list;
  for (std::size_t i = 0; i < given.size(); ++i) {
    std::size_t count = 1;
    while (count < rest.size() && rest[count].word.empty()) ++count;
    Word word = word_of(rest.first(count));
    timed.heard += word.probability > 0 ? 1 : 0;
    if (i == 0 || timed.phrases.back().speaker != rest[0].speaker ||
        ends_before(timed.phrases.back(), given[i - 1], word)) {
      timed.phrases.push_back({.begin = word.begin, .speaker = std::string(rest[0].speaker)});
    }
    Phrase& phrase = timed.phrases.back();
    phrase.end = std::max(phrase.end, word.end);
    phrase.text += phrase.text.empty() ? trim(word.text) : word.text;
    phrase.words.push_back(std::move(word));
    rest = rest.subspan(count);
  }
  return timed;
}

}  // namespace zoo::asr
