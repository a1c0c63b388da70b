#include "plugins/tabular/encoder.h"

#include <algorithm>
#include <cmath>

namespace zoo::tabular {
namespace {

using Kind = NumericCell::Kind;

/// The same for all spellings of one value.
std::string loose_key(std::string_view cell, const TableFormat& table) {
  const NumericCell number = table.number(cell);
  if (number.kind == Kind::Missing) return "";
  return number.is_usable() ? cat(std::hexfloat, number.value + 0.0) : fold(cell);
}

/// Nearly the identity for ordinary values, and never beyond the limit, so that outliers cannot swamp a
/// batch.
float soft_clip(double value) {
  constexpr float limit = 5;
  const auto x = static_cast<float>(std::clamp(value, -1e9, 1e9));
  return x / std::sqrt(1 + (x * x * (1 / (limit * limit))));
}

}  // namespace

Vocabulary::Vocabulary(const std::vector<std::string>& categories) {
  const TableFormat plain{.decimal_mark = '.'};
  for (std::size_t i = 0; i < categories.size(); ++i) {
    _exact.emplace(categories[i], i);
    _loose.emplace(loose_key(categories[i], plain), i);
  }
}

std::optional<std::size_t> Vocabulary::find(std::string_view cell, const TableFormat& table) const {
  if (const auto exact = _exact.find(cell); exact != _exact.end()) return exact->second;
  const auto loose = _loose.find(loose_key(cell, table));
  return loose == _loose.end() ? std::nullopt : std::optional(loose->second);
}

void Notes::merge(const Notes& later) {
  for (Tally Notes::* const tally :
       {&Notes::missing, &Notes::not_numeric, &Notes::unseen, &Notes::unlabelled, &Notes::unknown_label}) {
    (this->*tally).merge(later.*tally);
  }
}

void Notes::report(const std::string& file) const {
  unlabelled.report(file, "skipped for having no label", "row");
  unknown_label.report(file, "skipped for a label that training never saw", "row");
  not_numeric.report(file, "text in a numeric column, read as missing", "cell");
  missing.report(file, "missing numbers, filled with the training median", "cell", Severity::Info);
  unseen.report(file, "categories that training never saw, read as unknown", "cell");
}

RowEncoder::RowEncoder(const Schema& schema) : _schema(schema), _classes(schema.target.categories) {
  _vocabularies.reserve(schema.columns.size());
  for (const Column& column : schema.columns) _vocabularies.emplace_back(column.categories);
}

std::vector<std::string> RowEncoder::wanted_columns(bool with_target) const {
  std::vector<std::string> names = _schema.column_names();
  if (with_target) names.push_back(_schema.target.name);
  return names;
}

void RowEncoder::encode(const Layout& layout, const Record& record, std::span<float> features,
                        Buffers& buffers, Notes& notes) const {
  layout.format.split(record, buffers.cells, buffers.scratch);
  auto feature = features.begin();
  for (std::size_t i = 0; i < _schema.columns.size(); ++i) {
    const Column& column = _schema.columns[i];
    const std::string_view cell = buffers.cells[layout.positions[i]];
    const auto example = [&] {
      return cat(quote(cell), " on line ", record.line, " in column ", quote(column.name));
    };
    if (column.is_categorical()) {
      const std::optional<std::size_t> category = _vocabularies[i].find(cell, layout.format);
      if (!category) notes.unseen.add(example);
      *feature++ = category ? static_cast<float>(*category + 1) : 0;
      continue;
    }
    const NumericCell number = layout.format.number(cell);
    if (number.is_usable()) {
      *feature++ = soft_clip((number.value - column.centre) / column.scale);
    } else if (number.kind == Kind::Missing || number.kind == Kind::Text) {
      (number.kind == Kind::Missing ? notes.missing : notes.not_numeric).add(example);
      *feature++ = 0;
    } else {
      refuse_number(layout, record, i, cell);
    }
    if (column.flags_missing) *feature++ = number.is_usable() ? 0 : 1;
  }
}

std::optional<float> RowEncoder::encode_target(const Layout& layout, const Record& record,
                                               const Buffers& buffers, Notes& notes) const {
  const std::size_t wanted = _schema.columns.size();
  const std::string_view cell = buffers.cells[layout.positions[wanted]];
  if (!_schema.is_regression() && !cell.empty() && cell != "?") {
    if (const auto label = _classes.find(cell, layout.format)) return static_cast<float>(*label);
  }
  const NumericCell number = layout.format.number(cell);
  if (number.kind == Kind::Missing || !_schema.is_regression()) {
    (number.kind == Kind::Missing ? notes.unlabelled : notes.unknown_label).add([&] {
      return cat(quote(cell), " on line ", record.line);
    });
    return std::nullopt;
  }
  if (number.kind == Kind::Text) {
    throw InputError(cat(layout.format.locate(record, layout.positions[wanted]),
                         ": the target must be a number; found ", quote(cell),
                         ". Correct it, or leave the cell empty to skip the row."));
  }
  const double standardised = (number.value - _schema.target.centre) / _schema.target.scale;
  if (!number.is_usable() || std::abs(standardised) > 1e18) refuse_number(layout, record, wanted, cell);
  return static_cast<float>(standardised);
}

}  // namespace zoo::tabular
