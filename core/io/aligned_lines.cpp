#include "zoo/aligned_lines.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {

AlignedLines::AlignedLines(std::vector<InputFile> files) : _files(std::move(files)), _lines(_files.size()) {
  for (const InputFile& file : _files) _readers.emplace_back(file);
}

bool AlignedLines::is_ready() {
  return std::ranges::all_of(_readers, &LineReader::is_ready);
}

bool AlignedLines::next() {
  if (_has_ended) return false;
  std::optional<std::size_t> ended;
  for (std::size_t file = 0; file < _files.size(); ++file) {
    const std::optional<std::string_view> line = _readers[file].next();
    _lines[file] = line.value_or("");
    if (!line) ended = file;
  }
  if (!ended) return true;

  _has_ended = true;
  const std::int64_t shared = _readers[*ended].line_number();
  for (std::size_t file = 0; file < _files.size(); ++file) {
    // Blank lines at the end of one file put nothing out of step.
    bool is_blank = trim(_lines[file]).empty();
    while (const std::optional<std::string_view> line = _readers[file].next()) {
      is_blank = is_blank && trim(*line).empty();
    }
    if (is_blank) {
      const std::int64_t surplus = _readers[file].line_number() - shared;
      if (surplus > 0) {
        Account(_files[file].name, "lines")
            .leave_out("blank, past the end of another file", static_cast<double>(surplus));
      }
      continue;
    }
    const auto [first, second] = std::minmax(file, *ended);
    throw InputError(cat(_files[first].name, " has ", count_of(_readers[first].line_number(), "line"),
                         " and ", _files[second].name, " has ", with_commas(_readers[second].line_number()),
                         ". Their lines belong together, so the counts must be equal."));
  }
  return false;
}

LineAccounts::LineAccounts(const Corpus& corpus) {
  for (const auto& [name, file] : corpus) {
    // One file may serve as two inputs.
    const auto is_same = [&](const auto& other) { return other.second.name == file.name; };
    if (std::ranges::find_if(corpus, is_same)->first == name) _accounts.emplace_back(file.name, "lines");
  }
}

void LineAccounts::use() const {
  for (const Account& account : _accounts) account.use();
}

void LineAccounts::leave_out(std::string_view reason) const {
  for (const Account& account : _accounts) account.leave_out(reason);
}

}  // namespace zoo
