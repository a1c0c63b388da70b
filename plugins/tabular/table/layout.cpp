#include "plugins/tabular/table/layout.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "plugins/tabular/schema.h"
#include "plugins/tabular/settings.h"

namespace zoo::tabular {

Layout::Layout(RowFormat table, const std::vector<std::string>& wanted) : format(std::move(table)) {
  std::unordered_map<std::string, std::size_t> exact;
  std::unordered_map<std::string, std::size_t> folded;
  for (std::size_t i = 0; i < format.columns.size(); ++i) {
    exact.emplace(format.columns[i], i);
    folded.emplace(fold(format.columns[i]), i);
  }
  // A column that is wanted under its own name cannot stand in for one in another letter case.
  for (const std::string& name : wanted) {
    const auto twin = exact.contains(name) ? folded.find(fold(name)) : folded.end();
    if (twin != folded.end() && twin->second == exact[name]) folded.erase(twin);
  }

  std::vector<std::string> missing;
  std::string first_missing;
  for (const std::string& name : wanted) {
    if (exact.contains(name) || folded.contains(fold(name))) {
      positions.push_back(exact.contains(name) ? exact[name] : folded[fold(name)]);
      continue;
    }
    if (missing.empty()) first_missing = name;
    // Each part of a date asks for its column.
    if (missing.empty() || missing.back() != quote(name)) missing.push_back(quote(name));
  }
  if (missing.empty()) return;
  throw InputError(cat(format.name, " lacks ", count_of(std::ssize(missing), "column"),
                       " that the model needs (", join(missing, ", ", 8),
                       "): ", no_such_column(format.columns, first_missing)));
}

std::optional<std::size_t> Layout::find(const std::string& name) const {
  const std::vector<std::size_t> matches = match_columns(format.columns, name);
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

void scan_tables(const Inputs& inputs, const TableOptions& options, const std::vector<std::string>& wanted,
                 const std::function<void(const Layout&, std::span<const Record>)>& visit) {
  for (const Corpus& corpus : inputs) {
    const ParsedTable table(corpus.at(table_input), options);
    const Layout layout(table.format(), wanted);
    const std::vector<std::size_t> labels = Layout(table.format(), options.labels).positions;
    Cells cells;
    const auto is_left_out = [&](const Record& record) {
      if (!labels.empty()) layout.format.parse(record, cells, {}, {});
      return table.totals().contains(record.line) ||
             std::ranges::any_of(labels, [&](std::size_t column) { return cells.text[column].empty(); });
    };
    table.scan([&](std::span<const Record> block) {
      if (std::ranges::none_of(block, is_left_out)) {
        visit(layout, block);
        return;
      }
      std::vector<Record> kept;
      std::ranges::remove_copy_if(block, std::back_inserter(kept), is_left_out);
      if (!kept.empty()) visit(layout, kept);
    });
  }
}

}  // namespace zoo::tabular
