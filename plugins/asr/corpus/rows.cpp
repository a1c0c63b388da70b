#include <algorithm>
#include <nlohmann/json.hpp>

#include <map>
#include <set>
#include "plugins/asr/corpus/columns.h"
#include "plugins/asr/corpus/layouts.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/table_reader.h"

namespace zoo::asr {
namespace {

using Row = std::vector<std::optional<std::string>>;

/// Empty at the end.
std::string_view next_filled_line(LineReader& lines) {
  while (const auto line = lines.next()) {
    if (!trim(*line).empty()) return *line;
  }
  return {};
}

class RowCollector {
 public:
  explicit RowCollector(const InputFile& file) : _name(file.name), _folder(file.path.parent_path()) {}

  void add(const Columns& columns, const Row& row, std::int64_t line) {
    Utterance utterance = columns.read(row, cat(_name, ':', line));
    std::filesystem::path& file = utterance.clip.file;
    std::error_code ignored;
    // Where Common Voice keeps them.
    file = std::filesystem::exists(_folder / "clips" / file, ignored) ? _folder / "clips" / file
                                                                      : find_recording(_folder, file);
    _has_only_starts = _has_only_starts && columns.has_only_starts();
    if (columns.may_hide_times() && !_listing.utterances.empty()) {
      const Utterance& before = _listing.utterances.back();
      if (before.clip.file == file && before.text != utterance.text) ++_untimed_segments;
    }
    _listing.add(std::move(utterance));
  }

  Listing finish() && {
    if (3 * _untimed_segments >= _listing.utterances.size() && _untimed_segments > 0) {
      throw InputError(cat(_name,
                           " gives one recording several transcripts, and does not say where each is. ",
                           "Call the columns of its times start and end."));
    }
    if (_has_only_starts) end_at_next_starts();
    return std::move(_listing);
  }

 private:
  void end_at_next_starts() {
    std::map<std::filesystem::path, std::set<double>> starts;
    for (const Utterance& utterance : _listing.utterances) {
      starts[utterance.clip.file].insert(utterance.clip.offset);
    }
    for (Utterance& utterance : _listing.utterances) {
      Clip& clip = utterance.clip;
      const std::set<double>& own = starts[clip.file];
      if (const auto next = own.upper_bound(clip.offset); next != own.end()) {
        clip.duration = *next - clip.offset;
      }
    }
  }

  Listing _listing;
  bool _has_only_starts = true;
  std::size_t _untimed_segments = 0;
  std::string _name;
  std::filesystem::path _folder;
};

void read_json_lines(const InputFile& file, RowCollector& rows) {
  LineReader lines(file);
  Columns columns(std::vector<std::string>{});
  for (std::string_view line; !(line = next_filled_line(lines)).empty();) {
    const auto object = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!object.is_object()) {
      throw InputError(cat(file.name, ':', lines.line_number(),
                           ": expected a JSON object with \"audio_filepath\" on each line; found ",
                           quote(line), '.'));
    }
    std::vector<std::string> keys;
    Row row;
    for (const auto& [key, value] : object.items()) {
      if (value.is_null() || value.is_structured()) continue;
      keys.push_back(key);
      row.emplace_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    if (keys != columns.names()) columns = Columns(keys);
    rows.add(columns, row, lines.line_number());
  }
}

/// Common Voice's quotes are unbalanced, as are those of any program that joins cells with tabs. A table that
/// has a whole row on each line needs none to be cut.
bool is_cut_by_tabs_alone(const InputFile& file) {
  LineReader lines(file);
  const std::string header(next_filled_line(lines));
  const auto tabs = std::ranges::count(header, '\t');
  if (tabs == 0 || !Columns(split(header, '\t')).has_file()) return false;
  if (header.find("client_id") != std::string::npos) return true;
  for (std::string_view line; !(line = next_filled_line(lines)).empty();) {
    if (std::ranges::count(line, '\t') != tabs || line == header) return false;
  }
  return true;
}

/// A spreadsheet that saves such a table again puts quotes around some cells.
std::vector<std::string> cells_between_tabs(std::string_view line) {
  static const Pattern quoted(R"re(^"(?:[^"]++|"")*+"$)re");
  static const Pattern doubled(R"("")");
  std::vector<std::string> cells = split(line, '\t');
  for (std::string& cell : cells) {
    cell = std::string(trim(cell));
    if (cell.starts_with('"') && !quoted.find_all(cell).empty()) {
      cell = doubled.replace(cell.substr(1, cell.size() - 2), "\"");
    }
  }
  return cells;
}

template <typename Texts>
Row row_of(const Texts& cells) {
  Row row;
  row.reserve(cells.size());
  for (const auto& cell : cells) row.emplace_back(from_spreadsheet(cell));
  return row;
}

void read_tabbed_lines(const InputFile& file, RowCollector& rows) {
  LineReader lines(file);
  const Columns columns(cells_between_tabs(next_filled_line(lines)));
  for (std::string_view line; !(line = next_filled_line(lines)).empty();) {
    rows.add(columns, row_of(cells_between_tabs(line)), lines.line_number());
  }
}

Listing::Table read_table(const InputFile& file, RowCollector& rows) {
  Listing::Table read{std::make_shared<TableReader>(file)};
  TableReader& table = *read.reader;
  const Columns columns(table.format().columns);
  if (!columns.has_file()) {
    throw InputError(
        cat(file.name,
            ": expected JSON on each line, or a header with a column such as path or file_name; found ",
            quote(join(columns.names())), '.'));
  }
  Cells cells;
  for (Record record; table.next(record); ++read.rows) {
    table.format().split(record, cells);
    rows.add(columns, row_of(cells.text), record.line);
  }
  return read;
}

}  // namespace

bool names_recordings(const InputFile& file) {
  static const Pattern names(R"([^,;|\t":{}]+)");
  LineReader lines(file);
  const std::vector<std::string_view> found = names.find_all(next_filled_line(lines));
  return Columns(std::vector<std::string>(found.begin(), found.end())).has_file();
}

Listing list_rows(const InputFile& file) {
  RowCollector rows(file);
  std::vector<Listing::Table> tables;
  if (LineReader lines(file); trim(next_filled_line(lines)).starts_with('{')) {
    read_json_lines(file, rows);
  } else if (is_cut_by_tabs_alone(file)) {
    read_tabbed_lines(file, rows);
  } else {
    tables.push_back(read_table(file, rows));
  }
  Listing listing = std::move(rows).finish();
  listing.tables = std::move(tables);
  return listing;
}

}  // namespace zoo::asr
