#include "plugins/nmt/glossary/term_files.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/glossary/phrase_finder.h"
#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/line_reader.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// The rows of TSV or CSV. TableReader would take the first for a header, which a glossary may well lack.
class TermRows {
 public:
  TermRows(const InputFile& file, bool is_tsv)
      : _name(file.name), _lines(file), _separator(is_tsv ? '\t' : 0) {}

  const std::string& place() const { return _place; }

  /// Tidy cells, at least one of which is not empty.
  std::optional<std::vector<std::string>> next() {
    while (const auto line = _lines.next()) {
      _place = cat(_name, ':', _lines.line_number());
      if (line->starts_with("# ") || line->starts_with("sep=") || tidy(*line).empty()) continue;
      std::vector<std::string> cells = cut(std::string(*line));
      if (!std::ranges::all_of(cells, &std::string::empty)) return cells;
    }
    return std::nullopt;
  }

 private:
  std::vector<std::string> cut(std::string row) {
    static const Pattern quoted(R"("[^"]*+")");
    static const Pattern spare_quotes(R"re(^ *"|" *$|"("))re");
    if (_separator == 0) {
      const std::string plain = quoted.replace(row, "");
      if (plain.find_first_of("\t;,") == std::string::npos) return {tidy(row)};  // A title.
      _separator =
          std::ranges::max({'\t', ';', ','}, {}, [&](char c) { return std::ranges::count(plain, c); });
    }
    std::vector<std::string> cells;
    for (std::size_t begin = 0; begin <= row.size();) {
      const std::size_t closing = closing_quote(row, begin, /*is_note=*/cells.size() > 1);
      const std::size_t end = std::min(row.find(_separator, closing), row.size());
      const std::string cell = row.substr(begin, end - begin);
      const bool is_quoted = closing > begin && trim(cell).ends_with('"');
      cells.push_back(tidy(is_quoted ? spare_quotes.replace(cell, "${1}") : cell));
      begin = end + 1;
    }
    return cells;
  }

  /// Of the cell at `begin`, or `begin` if it has no quotes. The row takes in as many lines as that needs.
  std::size_t closing_quote(std::string& row, std::size_t begin, bool is_note) {
    std::size_t at = row.find_first_not_of(' ', begin);
    if (at == std::string::npos || row[at] != '"') return begin;
    for (++at; at == row.size() || row[at] != '"' || row[at + 1] == '"';) {
      if (at < row.size()) {
        at += row[at] == '"' ? 2 : 1;
        continue;
      }
      const auto line = _lines.next();
      // Only a note may span lines. Else two stray quotes would swallow the terms between them.
      if (!line || row.size() > longest_row || !is_note) {
        throw InputError(_place +
                         ": a quote opens here and does not close. Within quotes, one is written twice.");
      }
      row += cat('\n', *line);
    }
    return at;
  }

  static constexpr std::size_t longest_row = 64U << 10U;

  std::string _name;
  LineReader _lines;
  char _separator;
  std::string _place;
};

/// The code of the language that a cell names, as "de-AT" and "German" do, or an empty text.
std::string language_of_cell(const std::string& cell) {
  static const Pattern tag(R"(^[A-Za-z]{2}(?:[-_]\w{2,4})*$)");
  if (tag.find_all(cell).empty()) return code_named(capitalised(cell));
  const std::string code = plain_code(cell);
  return language_name(code) == code ? "" : code;
}

using Row = std::vector<std::string>;

struct Columns {
  std::size_t source = 0;
  std::size_t target = 1;
};

std::optional<Columns> columns_named(const Row& row, std::span<const std::string> languages) {
  const auto column_of = [&](const std::string& language) -> std::size_t {
    const auto found = std::ranges::find(row, fold(language), fold);
    if (found != row.end()) return found - row.begin();
    return std::ranges::find_if(
               row,
               [&](const std::string& cell) { return is_same_language(language_of_cell(cell), language); }) -
           row.begin();
  };
  const Columns columns{column_of(languages[0]), column_of(languages[1])};
  return std::max(columns.source, columns.target) < row.size() ? std::optional(columns) : std::nullopt;
}

/// If the row is a header, which calls its columns source and target, or by different languages.
std::optional<Columns> columns_under(const Row& row, std::span<const std::string> models,
                                     const std::string& place) {
  static const Pattern source(R"((?i)^(?:source|src|term|original)(?:[ _](?:term|text))?$)");
  static const Pattern target(R"((?i)^(?:target|tgt|translation)(?:[ _](?:term|text))?$)");
  const auto column_like = [&](const Pattern& name) -> std::size_t {
    return std::ranges::find_if(row, [&](const std::string& cell) { return !name.find_all(cell).empty(); }) -
           row.begin();
  };
  const Columns named{column_like(source), column_like(target)};
  if (std::max(named.source, named.target) < row.size()) return named;

  std::vector<std::size_t> languages;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const bool is_key = row.size() > 2 && (fold(row[i]) == "id" || fold(row[i]) == "no");
    if (!is_key && !language_of_cell(row[i]).empty()) languages.push_back(i);
  }
  if (languages.size() == 1 && named.source < row.size()) return Columns{named.source, languages[0]};
  if (languages.size() < 2 || language_of_cell(row[languages[0]]) == language_of_cell(row[languages[1]])) {
    return std::nullopt;
  }
  if (!models.empty()) {
    if (const std::optional<Columns> columns = columns_named(row, models)) return columns;
    throw InputError(cat(place, ": the glossary has ", quote(join(row)), ", and this command translates ",
                         language_name(models[0]), " to ", language_name(models[1]), '.'));
  }
  if (languages.size() == 2) return Columns{languages[0], languages[1]};
  throw InputError(cat(place,
                       ": the glossary has over two languages. Choose, as by --decode.glossary_languages ",
                       row[languages[0]], ',', row[languages[1]], '.'));
}

void take_row(const Row& row, const Columns& columns, const std::string& place, const TermSink& take) {
  if (std::max(columns.source, columns.target) >= row.size() || row[columns.source].empty() ||
      row[columns.target].empty()) {
    throw InputError(cat(place, ": ", quote(join(row, " ")),
                         " is not a term and its translation, with a tab between them or as CSV. To keep a "
                         "term as it is, write it twice."));
  }
  take({row[columns.source], row[columns.target], place});
}

void read_term_rows(TermRows& rows, std::span<const std::string> languages,
                    std::span<const std::string> models, const TermSink& take) {
  // A title may stand above the header.
  constexpr std::size_t deepest_header = 2;
  std::vector<std::pair<Row, std::string>> first_rows;
  std::optional<Columns> columns;
  while (!columns && first_rows.size() < deepest_header) {
    const std::optional<Row> row = rows.next();
    if (!row) break;
    // Such as "it" and "es", which are words as well as codes.
    const bool is_second_term = !first_rows.empty() && row->front().size() <= 2 &&
                                first_rows[0].first.size() == row->size() &&
                                !first_rows[0].first.back().empty();
    if (!is_second_term) {
      columns =
          languages.empty() ? columns_under(*row, models, rows.place()) : columns_named(*row, languages);
    }
    first_rows.emplace_back(*row, rows.place());
  }
  if (!columns && !first_rows.empty()) {
    const auto& [first, place] = first_rows[0];
    if (!languages.empty()) {
      throw InputError(cat(place, ": no columns are named ", quote(languages[0]), " and ",
                           quote(languages[1]), ", as decode.glossary_languages says. The first row has ",
                           quote(join(first)), '.'));
    }
    if (first.size() > 2 && first[0].find_first_not_of("0123456789") == std::string::npos) {
      throw InputError(
          place + ": the first column seems to number the rows. Add a header that says source and target.");
    }
    for (const auto& [row, own_place] : first_rows) take_row(row, {}, own_place, take);
  }
  while (const std::optional<Row> row = rows.next()) {
    take_row(*row, columns.value_or(Columns()), rows.place(), take);
  }
}

}  // namespace

void read_terms(const InputFile& file, std::span<const std::string> languages,
                std::span<const std::string> models, const TermSink& take) {
  const std::string ending = fold(name_without_gz(file.path).extension().native());
  if (ending == ".tbx" || ending == ".xml") {
    read_tbx(file, languages.empty() ? models : languages, take);
    return;
  }
  if (ending == ".xlsx" || ending == ".ods" || ending == ".json" || ending == ".tmx") {
    throw InputError(file.name + ": a glossary is TSV, CSV or TBX. Save it as one of those.");
  }
  TermRows rows(file, ending == ".tsv");
  read_term_rows(rows, languages, models, take);
}

}  // namespace zoo::nmt
