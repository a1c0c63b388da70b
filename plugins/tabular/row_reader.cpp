#include "plugins/tabular/row_reader.h"

namespace zoo::tabular {
namespace {

struct Row {
  const RowReader* reader;
  Record record;
};

TableOptions without_target(const Setup& setup, std::optional<std::int64_t> first_row) {
  TableOptions options = setup.table;
  options.first_row = first_row;
  options.hints.known_column = setup.schema.columns[0].name;
  return options;
}

std::vector<std::string> columns_to_predict(const Setup& setup) {
  std::vector<std::string> names = setup.schema.column_names();
  if (setup.needs_ids) names.insert(names.end(), setup.ids.begin(), setup.ids.end());
  if (setup.needs_group && setup.group) names.push_back(*setup.group);
  return names;
}

}  // namespace

RowReader::RowReader(const InputFile& file, const Setup& setup, std::optional<std::int64_t> first_row)
    : _setup(setup),
      _table(open_table(file, without_target(setup, first_row))),
      _layout(_table->format, columns_to_predict(setup)),
      _account(file.name, "rows") {
  for (const std::string& id : setup.ids) {
    if (!_ids.emplace_back(_layout.find(id))) {
      warn(file.name, " has no column ", quote(id), " (data.id), so that is left empty.");
    }
    if (const auto position = _ids.back(); position && _table->declares_text(*position)) {
      _text_ids.push_back(_ids.size() - 1);
    }
  }
  if (setup.neutralised_share) _exposed = setup.exposed_columns();
  for (const Target& target : setup.schema.targets) _result_bytes += 32 * target.width();
}

std::optional<Item> RowReader::next() {
  Row row{this};
  const bool has_row = _table->next(row.record);
  _table->count_passed_over(_account);
  if (!has_row) return std::nullopt;
  _account.use();
  const std::size_t bytes = row.record.text.size() + _result_bytes;
  return Item{.value = std::move(row), .bytes = bytes};
}

const RowReader& RowReader::of(const Item& item) {
  return *std::any_cast<const Row&>(item.value).reader;
}

std::string RowReader::locate(const Item& item) {
  return cat(of(item).file_name(), ':', std::any_cast<const Row&>(item.value).record.line);
}

void RowReader::encode(const Item& item, const RowEncoder& encoder, std::span<float> features,
                       RowEncoder::Buffers& buffers, Estimates& results) {
  const auto& [reader, record] = std::any_cast<const Row&>(item.value);
  encoder.split(reader->_layout, record, buffers);
  encoder.encode(reader->_layout, record, features, buffers, results.notes);
  ++results.rows;
  for (const std::optional<std::size_t>& id : reader->_ids) {
    results.ids.emplace_back(id ? buffers.cells.text[*id] : "");
  }
  if (!reader->_setup.neutralised_share) return;
  results.groups.emplace_back(reader->_setup.group ? buffers.cells.text[reader->_layout.positions.back()]
                                                   : "");
  if (reader->_setup.group && results.groups.back().empty()) {
    results.notes.ungrouped.add([line = record.line] { return cat("on line ", line); });
  }
  encoder.add_exposures(buffers, reader->_exposed, results.exposures);
}

}  // namespace zoo::tabular
