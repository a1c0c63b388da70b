#include "plugins/nmt/glossary/term_files.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/glossary/phrase_finder.h"
#include "zoo/error.h"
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

struct Columns {
  std::size_t source = 0;
  std::size_t target = 1;
  bool has_header = false;
};

Columns columns_named(const std::vector<std::string>& header, std::span<const std::string> languages,
                      const std::string& place) {
  const auto column_of = [&](const std::string& language) {
    auto found = std::ranges::find(header, fold(language), fold);
    if (found == header.end()) found = std::ranges::find(header, fold(language), language_of_cell);
    if (found != header.end()) return static_cast<std::size_t>(found - header.begin());
    throw InputError(cat(place, ": no column is named ", quote(language),
                         ", as decode.glossary_languages says. The first row has ", quote(join(header)),
                         '.'));
  };
  return {column_of(languages[0]), column_of(languages[1]), true};
}

/// A header calls its columns source and target, or by different languages.
Columns columns_of(const std::vector<std::string>& row, const std::string& place) {
  static const Pattern source(R"((?i)^(?:source|src|term|original)(?:[ _](?:term|text))?$)");
  static const Pattern target(R"((?i)^(?:target|tgt|translation)(?:[ _](?:term|text))?$)");
  const auto column_like = [&](const Pattern& name) -> std::size_t {
    return std::ranges::find_if(row, [&](const std::string& cell) { return !name.find_all(cell).empty(); }) -
           row.begin();
  };
  if (const Columns named{column_like(source), column_like(target), true};
      std::max(named.source, named.target) < row.size()) {
    return named;
  }
  if (row.size() < 2 || language_of_cell(row[0]).empty() || language_of_cell(row[1]).empty() ||
      language_of_cell(row[0]) == language_of_cell(row[1])) {
    return {};
  }
  if (row.size() > 2 && !language_of_cell(row[2]).empty() && fold(row[2]) != "id") {
    throw InputError(cat(place,
                         ": the glossary has over two languages. Choose, as by --decode.glossary_languages ",
                         row[0], ',', row[1], '.'));
  }
  return {.has_header = true};
}

}  // namespace

void read_terms(const InputFile& file, std::span<const std::string> languages, const TermSink& take) {
  const std::string ending =
      fold((file.path.extension() == ".gz" ? file.path.stem() : file.path).extension().native());
  if (ending == ".tbx" || ending == ".xml") {
    read_tbx(file, languages, take);
    return;
  }
  if (ending == ".xlsx" || ending == ".ods" || ending == ".json" || ending == ".tmx") {
    throw InputError(file.name + ": a glossary is TSV, CSV or TBX. Save it as one of those.");
  }
  TermRows rows(file, ending == ".tsv");
  std::optional<Columns> columns;
  while (const auto row = rows.next()) {
    if (!columns) {
      columns =
          languages.empty() ? columns_of(*row, rows.place()) : columns_named(*row, languages, rows.place());
      if (columns->has_header) continue;
    }
    if (std::max(columns->source, columns->target) >= row->size() || (*row)[columns->source].empty() ||
        (*row)[columns->target].empty()) {
      throw InputError(cat(rows.place(), ": ", quote(join(*row, " ")),
                           " is not a term and its translation, with a tab between them or as CSV. To keep a "
                           "term as it is, write it twice."));
    }
    take({(*row)[columns->source], (*row)[columns->target], rows.place()});
  }
}

}  // namespace zoo::nmt
