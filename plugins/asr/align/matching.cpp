#include "plugins/asr/align/matching.h"

#include <algorithm>
#include <utility>

#include "zoo/memory.h"

namespace zoo::asr {
namespace {

constexpr int longest_gram = 4;
/// Of a run of words that comes more often, only the places nearest to the expected one are tried.
constexpr std::ptrdiff_t most_places_tried = 32;
constexpr int nearby_words = 3;

std::uint64_t hash_of_gram(std::span<const std::uint32_t> words) {
  std::uint64_t hash = 0;
  for (const std::uint32_t word : words) hash = (hash + word + 1) * 0x9E3779B97F4A7C15;
  return hash;
}

/// Matches runs of four words first, and then ever shorter ones between those.
class WordMatcher {
 public:
  WordMatcher(std::span<const std::uint32_t> given, std::span<const std::uint32_t> heard)
      : _given(given), _heard(heard) {}

  void match_between(Match begin, const Match end, int length) {
    Match stop = end;
    const auto has_room = [&] { return begin.given < stop.given && begin.heard < stop.heard; };
    // The matches on either side go on as far as they can.
    while (begin.given > 0 && has_room() && _given[begin.given] == _heard[begin.heard]) {
      matches.push_back({begin.given++, begin.heard++});
    }
    while (end.given < std::ssize(_given) && has_room() && _given[stop.given - 1] == _heard[stop.heard - 1]) {
      stop = {stop.given - 1, stop.heard - 1};
    }
    if (length > 0 && has_room()) {
      for (const Match anchor : longest_chain(begin, stop, length)) {
        match_between(begin, anchor, length - 1);
        matches.push_back(anchor);
        begin = {anchor.given + 1, anchor.heard + 1};
      }
      match_between(begin, stop, length - 1);
    }
    while (stop.given < end.given) matches.push_back({stop.given++, stop.heard++});
  }

  std::vector<Match> matches;

 private:
  struct Link {
    Match match;
    std::int32_t before = -1;
  };

  /// The most runs of `length` words that both have in the same order, by Hunt and Szymanski's method.
  std::vector<Match> longest_chain(Match begin, Match end, int length) const {
    using Place = std::pair<std::uint64_t, std::int64_t>;
    std::vector<Place> places;
    for (int at = begin.heard; at + length <= end.heard; ++at) {
      places.emplace_back(hash_of_gram(_heard.subspan(at, length)), at);
    }
    std::ranges::sort(places);

    std::vector<Link> links;
    std::vector<std::int32_t> ends;  // For each length of chain, the link that ends one soonest.
    for (int at = begin.given; at + length <= end.given; ++at) {
      const std::uint64_t hash = hash_of_gram(_given.subspan(at, length));
      const auto all = std::ranges::equal_range(places, hash, {}, &Place::first);
      const std::int64_t expected = begin.heard + (std::int64_t{at - begin.given} *
                                                   (end.heard - begin.heard) / (end.given - begin.given));
      const std::ptrdiff_t count = std::min<std::ptrdiff_t>(std::ssize(all), most_places_tried);
      const std::ptrdiff_t nearest =
          std::ranges::lower_bound(all, expected, {}, &Place::second) - all.begin();
      const std::ptrdiff_t first =
          std::clamp<std::ptrdiff_t>(nearest - (count / 2), 0, std::ssize(all) - count);
      for (std::ptrdiff_t i = first + count - 1; i >= first; --i) {
        extend(links, ends, {at, static_cast<std::int32_t>(all[i].second)});
      }
    }

    std::vector<Match> chain(ends.size());
    for (std::int32_t link = ends.empty() ? -1 : ends.back(); link >= 0; link = links[link].before) {
      ends.pop_back();
      chain[ends.size()] = links[link].match;
    }
    return chain;
  }

  static void extend(std::vector<Link>& links, std::vector<std::int32_t>& ends, Match match) {
    const auto heard_of = [&](std::int32_t link) { return links[link].match.heard; };
    const std::size_t length = std::ranges::lower_bound(ends, match.heard, {}, heard_of) - ends.begin();
    if (length < ends.size() && heard_of(ends[length]) == match.heard) return;
    if (length == ends.size()) ends.emplace_back();
    if (links.size() == links.capacity() && links.size() > 65'536) {
      require_memory(2 * links.size() * sizeof(Link));
    }
    ends[length] = static_cast<std::int32_t>(links.size());
    links.push_back({match, length > 0 ? ends[length - 1] : -1});
  }

  std::span<const std::uint32_t> _given;
  std::span<const std::uint32_t> _heard;
};

}  // namespace

std::vector<Match> match_words(std::span<const std::uint32_t> given, std::span<const std::uint32_t> heard) {
  const Match end{static_cast<std::int32_t>(given.size()), static_cast<std::int32_t>(heard.size())};
  WordMatcher matcher(given, heard);
  matcher.matches.push_back({-1, -1});
  matcher.match_between({}, end, longest_gram);
  matcher.matches.push_back(end);

  // A chain takes the earliest of equal places, so the start of a run may have stayed behind.
  std::vector<Match>& all = matcher.matches;
  for (std::size_t i = all.size() - 2; i > 1; --i) {
    const Match joined{all[i].given - 1, all[i].heard - 1};
    if (all[i - 1].given == joined.given && given[joined.given] == heard[joined.heard]) all[i - 1] = joined;
  }
  const auto is_near_next = [&](std::size_t i) {
    return all[i + 1].given - all[i].given <= nearby_words && all[i + 1].heard - all[i].heard <= nearby_words;
  };
  std::vector<Match> kept;
  for (std::size_t i = 1; i + 1 < all.size(); ++i) {
    if (is_near_next(i - 1) || is_near_next(i)) kept.push_back(all[i]);
  }
  return kept;
}

}  // namespace zoo::asr
