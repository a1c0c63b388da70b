#include "plugins/tabular/row_reader.h"

namespace zoo::tabular {
namespace {

struct Row {
  const RowReader* reader;
  Record record;
};

TableOptions without_target(const Setup& setup) {
  TableOptions options = setup.table;
  options.hints.known_column = setup.schema.columns[0].name;
  options.cache_dir.clear();  // Predicting leaves nothing behind.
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
      _part(first_row ? std::make_unique<TablePart>(file, without_target(setup), *first_row) : nullptr),
      _table(_part ? nullptr : open_table(file, without_target(setup))),
      _layout(_part ? _part->format() : _table->format, columns_to_predict(setup)),
      _account(file.name, "rows") {
  if (_part) {
    for (std::size_t index = 0; const Column& column : setup.schema.columns) {
      _part->expect(_layout.positions[index++], column.centre, column.scale);
    }
    _layout.format.origins = _part->format().origins;
    _handles.assign(_part->size(), {this});
    _account.use(static_cast<double>(_part->size()));
  }
  for (const std::string& id : setup.ids) {
    if (!_ids.emplace_back(_layout.find(id))) {
      warn(file.name, " has no column ", quote(id), " (data.id), so that is left empty.");
    }
    if (const auto position = _ids.back(); position && _table && _table->declares_text(*position)) {
      _text_ids.push_back(_ids.size() - 1);
    }
  }
  if (setup.neutralised_share) _exposed = setup.exposed_columns();
  for (const Target& target : setup.schema.targets) _result_bytes += 32 * target.width();
  // A request is a few rows of somebody's choosing, and no sample of anything.
  const bool is_long_part = _part && (first_row > 1 || _part->size() >= least_rows_for_drift);
  if (!file.is_upload || is_long_part) _watched = source_columns(setup.schema);
}

std::optional<Item> RowReader::next() {
  if (_part) {
    *_is_whole = true;
    if (_rows_given == _handles.size()) return std::nullopt;
    const Handle* const handle = &_handles[_rows_given++];
    return Item{.value = handle, .bytes = (sizeof(float) * _layout.format.columns.size()) + _result_bytes};
  }
  Row row{this};
  const bool has_row = _table->next(row.record);
  _table->count_passed_over(_account);
  *_is_whole = !has_row && !_has_skipped;
  if (!has_row) return std::nullopt;
  _account.use();
  const std::size_t bytes = row.record.text.size() + _result_bytes;
  return Item{.value = std::move(row), .bytes = bytes};
}

bool RowReader::skip() {
  _has_skipped = true;
  return ItemReader::skip();
}

const RowReader& RowReader::of(const Item& item) {
  const auto* const handle = std::any_cast<const Handle*>(&item.value);
  return handle != nullptr ? *(*handle)->reader : *std::any_cast<const Row&>(item.value).reader;
}

std::size_t RowReader::row_of(const Item& item) const {
  return std::any_cast<const Handle*>(item.value) - _handles.data();
}

std::string RowReader::locate(const Item& item) {
  const RowReader& reader = of(item);
  return cat(reader.file_name(), ':',
             reader._part ? reader._part->line_of(reader.row_of(item))
                          : std::any_cast<const Row&>(item.value).record.line);
}

Estimates RowReader::encode(std::span<const Item> items, const RowEncoder& encoder,
                            std::span<float> features) const {
  Estimates results{.file = file_name(), .text_ids = _text_ids, .sample = {.is_whole = _is_whole}};
  RowEncoder::Buffers buffers;
  const std::size_t width = features.size() / items.size();
  const auto encode_row = [&](const Record& record) {
    encoder.split(_layout, record, buffers);
    const std::span<float> own = features.subspan(results.rows * width, width);
    if (const double weight = _watched.empty() ? 0 : drift_weight(record.line, _watched.size()); weight > 0) {
      std::vector<double>& values = results.sample.values;
      values.resize(values.size() + _watched.size());
      results.sample.weights.push_back(weight);
      encode_with_values(_setup.schema, _watched, encoder, _layout, record, own, buffers, results.notes,
                         std::span(values).last(_watched.size()));
    } else {
      encoder.encode(_layout, record, own, buffers, results.notes);
    }
    add_row(record, encoder, buffers, results);
  };
  if (_part) {
    _part->read(row_of(items[0]), items.size(), encode_row);
  } else {
    for (const Item& item : items) encode_row(std::any_cast<const Row&>(item.value).record);
  }
  return results;
}

void RowReader::add_row(const Record& record, const RowEncoder& encoder, const RowEncoder::Buffers& buffers,
                        Estimates& results) const {
  ++results.rows;
  for (const std::optional<std::size_t>& id : _ids) {
    results.ids.emplace_back(id ? buffers.cells.text[*id] : "");
  }
  if (!_setup.neutralised_share) return;
  results.groups.emplace_back(_setup.group ? buffers.cells.text[_layout.positions.back()] : "");
  if (_setup.group && results.groups.back().empty()) {
    results.notes.ungrouped.add([line = record.line] { return cat("on line ", line); });
  }
  encoder.add_exposures(buffers, _exposed, results.exposures);
}

}  // namespace zoo::tabular
