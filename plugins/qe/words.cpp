#include "plugins/qe/words.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/unicode.h"

namespace zoo::qe {
namespace {

constexpr std::size_t most_counted_words = 1'000'000;
constexpr std::size_t words_per_ending = 16;
constexpr std::int64_t longest_mean_word = 24;  // In bytes.

/// It starts with a blank, as no word does.
std::string ending_of(const std::string& word) {
  const std::u32string letters = to_code_points(word);
  const bool is_number = word[0] >= '0' && word[0] <= '9';
  return ' ' + (is_number
                    ? "0"
                    : to_utf8(letters.substr(letters.size() - std::min<std::size_t>(letters.size(), 2))));
}

/// Those seen twice or more, the commonest first.
std::vector<std::string> commonest(const std::unordered_map<std::string, std::int64_t>& counts,
                                   std::size_t most) {
  std::vector<std::pair<std::int64_t, std::string>> ranked;
  for (const auto& [word, count] : counts) {
    if (count > 1) ranked.emplace_back(-count, word);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> words(std::min(ranked.size(), most));
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = ranked[i].second;
  return words;
}

}  // namespace

WordList::WordList(std::string_view asset) {
  for (const std::string& word : split(asset, '\n')) {
    if (!word.empty()) _ids.emplace(word, size());
  }
}

std::int64_t WordList::id_of(const std::string& word) const {
  auto found = _ids.find(word);
  if (found == _ids.end()) found = _ids.find(ending_of(word));
  return found == _ids.end() ? unknown : found->second;
}

void WordCounter::add(const Words& words) {
  for (const std::string& word : words) {
    _bytes += std::ssize(word);
    if (++_counts[word] == 1 && _counts.size() % 4096 == 0) require_memory(0);
  }
  _all += std::ssize(words);
  while (_counts.size() > most_counted_words) {
    std::erase_if(_counts, [least = ++_forgotten](const auto& entry) { return entry.second <= least; });
  }
}

std::string WordCounter::finish(std::size_t most_words, const char* side) const {
  std::unordered_map<std::string, std::int64_t> rare = _counts;
  const std::vector<std::string> words = commonest(_counts, most_words);
  std::int64_t covered = 0;
  for (const std::string& word : words) covered += rare.extract(word).mapped();
  std::unordered_map<std::string, std::int64_t> endings;
  for (const auto& [word, count] : rare) endings[ending_of(word)] += count;

  const std::int64_t percent = 100 * covered / std::max<std::int64_t>(_all, 1);
  if (percent < 50 && _bytes > longest_mean_word * _all) {
    throw InputError(cat(
        "the ", side, " text is not cut into words: the stretches between its blanks average ", _bytes / _all,
        " bytes, and few come twice. Give --text.form raw, or tokenise it as its tags count."));
  }
  inform("The ", side, " vocabulary has ", count_of(std::ssize(words), "word"), ", which cover ", percent,
         "% of the text; the rest go by their endings.");
  return join(words, "\n") + '\n' + join(commonest(endings, most_words / words_per_ending), "\n") + '\n';
}

}  // namespace zoo::qe
