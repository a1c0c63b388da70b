#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "zoo/account.h"
#include "zoo/line_reader.h"

namespace zoo {

/// Reads files whose lines belong together, such as sentences and their translations.
class AlignedLines {
 public:
  explicit AlignedLines(std::vector<InputFile> files);

  /// Moves on to the next line of each; false at the end. Throws an InputError with both counts if one file
  /// ends before another, unless only blank lines are left, which it accounts for.
  bool next();
  /// False if `next` would wait for a pipe.
  bool is_ready();

  /// It stays valid until either of those is called.
  std::string_view operator[](std::size_t file) const { return _lines[file]; }
  std::int64_t line_number() const { return _readers.front().line_number(); }

 private:
  std::vector<InputFile> _files;
  std::deque<LineReader> _readers;
  std::vector<std::string_view> _lines;
  bool _has_ended = false;
};

/// Counts a line of each of a corpus's files at once.
class LineAccounts {
 public:
  explicit LineAccounts(const Corpus& corpus);

  void use() const;
  void leave_out(std::string_view reason) const;

 private:
  std::vector<Account> _accounts;
};

}  // namespace zoo
