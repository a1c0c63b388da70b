#include "plugins/tabular/encoder.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "plugins/tabular/cells/values.h"
#include "plugins/tabular/soft_clip.h"
#include "plugins/tabular/target.h"

namespace zoo::tabular {

void Notes::merge(const Notes& later) {
  for (Tally Notes::* const tally : {&Notes::missing, &Notes::totals, &Notes::unseen, &Notes::unlabelled,
                                     &Notes::unknown_label, &Notes::ungrouped, &Notes::long_texts}) {
    (this->*tally).merge(later.*tally);
  }
}

void Notes::report(const std::string& file) const {
  unlabelled.report(file, "skipped for having no label", "row");
  unknown_label.report(file, "with a label that training never saw", "row");
  totals.report(file, "left out as totals or means of other rows", "row");
  ungrouped.report(file, "with data.group empty, and so taken as one group", "row");
  missing.report(file, "missing numbers, filled with the training median", "cell", Severity::Info);
  long_texts.report(file, "texts so long that their commonest n-grams are not used", "cell", Severity::Info);
  unseen.report(file, "categories that training never saw, read as unknown", "cell");
}

float place_among(const std::vector<double>& knots, double value) {
  const auto right = std::upper_bound(knots.begin() + 1, knots.end() - 1, value);
  const double within = (value - right[-1]) / (right[0] - right[-1]);
  return static_cast<float>(static_cast<double>(right - knots.begin() - 1) + std::clamp(within, -1.0, 2.0));
}

RowEncoder::RowEncoder(const Setup& setup)
    : _schema(setup.schema), _squeeze(squeeze_of(_schema)), _is_strict(setup.is_strict) {
  _classes.reserve(_schema.targets.size());
  for (const Target& target : _schema.targets) _classes.emplace_back(target.classes);
  std::set<std::string_view> seen;
  _vocabularies.reserve(_schema.columns.size());
  for (const Column& column : _schema.columns) {
    _vocabularies.emplace_back(column.categories);
    _ngrams.emplace_back(column.ngrams);
    _centres.push_back(column.centre);
    _factors.push_back(1 / column.scale);
    _is_bare_number.push_back(
        static_cast<char>(!column.is_as_written() && column.feature_count() == 1 && column.knots.empty()));
    _is_repeated.push_back(static_cast<char>(!seen.insert(column.name).second));
  }
  _are_all_bare = std::ranges::count(_is_bare_number, 0) == 0;
}

std::vector<std::string> RowEncoder::labelled_columns() const {
  std::vector<std::string> names = _schema.column_names();
  for (const Target& target : _schema.targets) names.push_back(target.name);
  return names;
}

void RowEncoder::split(const Layout& layout, const Record& record, Buffers& buffers) const {
  buffers.values.resize(_schema.columns.size());
  layout.format.parse(record, buffers.cells, std::span(layout.positions).first(buffers.values.size()),
                      buffers.values);
}

void RowEncoder::encode(const Layout& layout, const Record& record, std::span<float> features,
                        Buffers& buffers, Notes& notes) const {
  const std::size_t count = _schema.columns.size();
  buffers.scaled.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    buffers.scaled[i] = soft_clip((buffers.values[i] - _centres[i]) * _factors[i], _squeeze);
  }

  if (_are_all_bare && !has_nan(buffers.scaled)) {
    std::ranges::copy(buffers.scaled, features.begin());
    return;
  }

  float* feature = features.data();
  for (std::size_t i = 0; i < count; ++i) {
    if (_is_bare_number[i] != 0 && !std::isnan(buffers.values[i])) {
      *feature++ = buffers.scaled[i];
    } else {
      feature = encode_cell(layout, record, i, buffers, feature, notes);
    }
  }
}

float* RowEncoder::encode_cell(const Layout& layout, const Record& record, std::size_t index,
                               Buffers& buffers, float* feature, Notes& notes) const {
  const Column& column = _schema.columns[index];
  const std::string_view cell = buffers.cells.text[layout.positions[index]];
  const auto example = [&] {
    return cat(quote(cell), " on line ", record.line, " in column ", quote(column.name));
  };
  if (column.is_free_text()) {
    if (!_ngrams[index].encode(cell, {feature, column.slots})) notes.long_texts.add(example);
    return feature + column.slots;
  }
  if (column.is_categorical()) {
    const std::optional<std::size_t> category =
        column.part == DatePart::Day
            ? _vocabularies[index].find(day_of(column, cell, layout.format), layout.format)
            : _vocabularies[index].find(cell, layout.format);
    if (!category && _is_repeated[index] == 0) notes.unseen.add(example);
    *feature++ = category ? static_cast<float>(*category + 1) : 0;
    return feature;
  }

  const double plain = buffers.values[index];
  const NumericCell number = std::isnan(plain) || column.is_as_written()
                                 ? read_value(column, cell, layout.format)
                                 : NumericCell{NumericCell::Kind::Number, plain};
  const bool is_present = number.is_usable();
  if (number.kind == NumericCell::Kind::Missing || (number.kind == NumericCell::Kind::Text && !_is_strict)) {
    if (_is_repeated[index] == 0) notes.missing.add(example);
  } else if (!is_present) {
    refuse_value(column, cell, layout, record, index);
  }
  const double value = buffers.values[index] = is_present ? number.value : column.centre;
  *feature++ = column.knots.empty() ? soft_clip((value - _centres[index]) * _factors[index], _squeeze)
                                    : place_among(column.knots, value);
  if (column.flags_missing) *feature++ = is_present ? 0 : 1;
  if (!column.edges.empty()) {
    const auto bin = std::ranges::upper_bound(column.edges, number.value) - column.edges.begin();
    *feature++ = is_present ? static_cast<float>(bin + 1) : 0;
  }
  return feature;
}

void RowEncoder::add_exposures(const Buffers& buffers, std::span<const std::size_t> columns,
                               std::vector<float>& exposures) const {
  for (const std::size_t i : columns) {
    exposures.push_back(soft_clip((buffers.values[i] - _centres[i]) * _factors[i], 0));
  }
}

bool RowEncoder::encode_targets(const Layout& layout, const Record& record, const Buffers& buffers,
                                std::span<float> targets, Notes& notes) const {
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const std::string_view cell = buffers.cells.text[layout.positions[_schema.columns.size() + i]];
    const std::optional<float> target = encode_target(layout, record, i, cell, notes);
    if (!target) return false;
    targets[i] = *target;
  }
  return true;
}

std::optional<float> RowEncoder::encode_target(const Layout& layout, const Record& record, std::size_t index,
                                               std::string_view cell, Notes& notes) const {
  const Target& target = _schema.targets[index];
  const std::size_t wanted = _schema.columns.size() + index;
  const auto example = [&] { return cat(quote(cell), " on line ", record.line); };
  const RowFormat& table = layout.format;
  if (target.has_classes()) {
    const auto label = table.is_named_missing(cell) ? std::nullopt : _classes[index].find_label(cell, table);
    if (label) return static_cast<float>(*label);
    const bool is_missing = is_missing_label(cell, target.classes, table);
    (is_missing ? notes.unlabelled : notes.unknown_label).add(example);
    return is_missing ? std::nullopt : std::optional(unknown_label);
  }
  const auto as_column = [&] {
    return Column{.name = target.name, .unit = target.unit, .notation = target.notation};
  };
  NumericCell number = target.notation.convert(cell, table.number(cell));
  if (number.kind == NumericCell::Kind::Text) number = read_value(as_column(), cell, table);
  if (number.kind == NumericCell::Kind::Missing) {
    notes.unlabelled.add(example);
    return std::nullopt;
  }
  if (number.kind == NumericCell::Kind::Text) {
    throw InputError(cat(table.locate(record, layout.positions[wanted]), ": the target must be a number",
                         target.unit.empty() ? "" : " in " + quote(target.unit), "; found ", quote(cell),
                         ". Correct it, or leave the cell empty to skip the row."));
  }
  const double standardised = (number.value - target.centre) / target.scale;
  if (!number.is_usable() || std::abs(standardised) > 1e18) {
    refuse_value(as_column(), cell, layout, record, wanted);
  }
  return static_cast<float>(standardised);
}

}  // namespace zoo::tabular
