#pragma once

// Which of a file's languages or columns are the source and the target.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/corpora/pair_file.h"

namespace zoo::nmt {

struct Sides {
  std::size_t source = 0;
  std::size_t target = 1;
  bool are_named = false;  ///< Else the table's first row is no header.
};

/// Those that `wanted` stands for: its own spelling, or else for "de" each "de-AT", "deu" or "German".
std::vector<std::size_t> find_side(const std::vector<std::string>& names, const std::string& wanted);

/// By data.pair, or else by a header with source and target or two languages, or else as the only two
/// columns. Keys are a header in any case.
Sides sides_of_table(PairFile& pairs, const std::vector<std::string>& first_row, bool are_keys);

/// For a format that says which side is the source: whether data.pair asks for the other way. A language is
/// empty if the file does not tell it.
bool is_reversed(PairFile& pairs, const std::string& source_language, const std::string& target_language);

}  // namespace zoo::nmt
