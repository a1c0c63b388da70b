#pragma once

#include <unordered_map>

#include "plugins/qe/segment.h"

namespace zoo::qe {

/// Numbers whole words, since those are what the tags belong to. A rare word goes by its last two letters.
class WordList {
 public:
  static constexpr std::int64_t unknown = 0;
  static constexpr std::int64_t start = 1;
  static constexpr std::int64_t end = 2;

  /// From what WordCounter::finish gives.
  explicit WordList(std::string_view asset);

  std::int64_t size() const { return std::ssize(_ids) + end + 1; }
  std::int64_t id_of(const std::string& word) const;

 private:
  std::unordered_map<std::string, std::int64_t> _ids;
};

class WordCounter {
 public:
  void add(const Words& words);
  /// A line for each of the commonest words and endings. It logs how much they cover, and throws an
  /// InputError if the text has no words to speak of.
  std::string finish(std::size_t most_words, const char* side) const;

 private:
  std::unordered_map<std::string, std::int64_t> _counts;
  std::int64_t _all = 0;
  std::int64_t _bytes = 0;
  std::int64_t _forgotten = 0;  // Words as rare as this have been dropped, to bound the memory.
};

}  // namespace zoo::qe
