#include "plugins/tabular/dataset.h"

#include <ATen/ATen.h>

#include <numeric>

#include "plugins/tabular/cells/values.h"
#include "plugins/tabular/settings.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/random.h"
#include "zoo/spool.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t max_unknown_labels = 10'000;

std::uint64_t hash_of(std::span<const float> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace

TableDataset::TableDataset(const Inputs& inputs, const Setup& setup, Purpose purpose)
    : _setup(setup),
      _encoder(setup),
      _exposed(setup.exposed_columns()),
      _features(setup.schema.feature_count()),
      _targets(setup.schema.targets.size()),
      _is_training(purpose == Purpose::Training),
      _is_divided(_is_training || !setup.holds_out),
      _has_row_weights(_is_training && setup.row_weight),
      _has_weights(_has_row_weights || (_is_training && !setup.class_weights.empty())),
      _width(_features + ((_has_weights ? 2 : 1) * _targets)),
      _unknown_labels(_targets) {
  for (std::size_t feature = 0; const Column& column : setup.schema.columns) {
    if (column.part == DatePart::Day) _days.push_back(feature);
    feature += column.feature_count();
  }
  std::vector<std::string> wanted = _encoder.labelled_columns();
  if (_has_row_weights) wanted.push_back(setup.row_weight.value_or(""));
  if (_is_training && setup.time) {
    _time_column = {.name = *setup.time, .part = DatePart::Trend, .date_order = setup.date_order};
    for (const Column& column : setup.schema.columns) {
      if (column.part == DatePart::Trend && fold(column.name) == fold(*setup.time)) _time_column = column;
    }
    _time_place = wanted.size();
    wanted.push_back(*setup.time);
  }
  if (setup.needs_ids) wanted.insert(wanted.end(), setup.ids.begin(), setup.ids.end());
  if (setup.group) wanted.push_back(*setup.group);
  std::size_t rows = 0;
  for (const Corpus& corpus : inputs) {
    ParsedTable table(corpus.at(table_input), setup.table);
    Layout layout(table.format(), wanted);
    rows += _tables.emplace_back(Table{std::move(table), std::move(layout), rows}).rows.size();
  }
  _is_kept = rows * _width * sizeof(float) <= 2 * Spool::memory_limit();
  if (_is_kept) {
    require_memory(rows * _width * sizeof(float));
    _kept.reserve(rows * _width);
  }
  if (_is_divided) {
    require_memory(rows * (sizeof(std::uint64_t) + sizeof(std::uint16_t)));
    _contents.reserve(rows);
    _sampling_step = 1 + (rows / std::clamp<std::size_t>(500'000 / (_features + 1), 16, 4000));
  }
  for (const Table& table : _tables) {
    Notes notes;
    table.rows.scan([&](std::span<const Record> block) { take_in(table, block, notes); });
    notes.report(table.layout.format.name);
  }
  if (_is_training && repeats_by_chance()) _contents = std::vector<std::uint64_t>();
  _sample = std::vector<float>();
  if (_has_weights && _size > 0 && _weight_sum == 0) {
    throw InputError("every training row has a weight of 0.");
  }
}

void TableDataset::take_in(const Table& table, std::span<const Record> block, Notes& notes) {
  require_memory(0);
  std::vector<float> values(block.size() * _width);
  std::vector<Fate> fates(block.size());
  std::vector<std::uint64_t> contents(block.size());
  std::vector<double> times(_time_column ? block.size() : 0);
  std::vector<std::string> groups(_setup.group ? block.size() : 0);
  std::vector<Notes> parts(part_count(block.size(), 8));
  parallel_parts(block.size(), parts.size(), [&](std::size_t part, std::size_t begin, std::size_t end) {
    RowEncoder::Buffers buffers;
    for (std::size_t row = begin; row < end; ++row) {
      const auto own = std::span(values).subspan(row * _width, _width);
      fates[row] = encode(table, block[row], own, buffers, parts[part]);
      if (fates[row] != Fate::Used) continue;
      if (_is_divided && _setup.holds_out) contents[row] = hash_of(own.first(_features));
      if (!_setup.holds_out) contents[row] = _hash_across_files(own.first(_features), buffers.values);
      if (_time_column) times[row] = time_of(table, block[row], buffers);
      if (_setup.group) groups[row] = buffers.cells.text[table.layout.positions.back()];
    }
  });
  for (const Notes& part : parts) notes.merge(part);

  const Account account(table.layout.format.name, "rows");
  account.use(static_cast<double>(std::ranges::count(fates, Fate::Used)));
  for (std::size_t row = 0; row < block.size(); ++row) {
    if (fates[row] != Fate::Used) {
      static constexpr std::array reasons{"", "missing label", "unknown label", "total"};
      account.leave_out(reasons[static_cast<std::size_t>(fates[row])]);
      _skipped.push_back(_size);
      continue;
    }
    keep(table, block[row], std::span(values).subspan(row * _width, _width));
    if (_is_divided) _contents.push_back(contents[row]);
    if (_time_column) _times.push_back(times[row]);
    if (!_setup.group) continue;
    if (groups[row].empty()) notes.ungrouped.add([&] { return cat("on line ", block[row].line); });
    _groups.push_back(number_group(groups[row], table.layout.format));
  }
}

double TableDataset::time_of(const Table& table, const Record& record,
                             const RowEncoder::Buffers& buffers) const {
  const RowFormat& format = table.layout.format;
  const std::size_t position = table.layout.positions[_time_place];
  const std::string_view cell = buffers.cells.text[position];
  NumericCell time = format.number(cell);
  if (!time.is_usable()) time = read_value(_time_column.value_or(Column()), cell, format);
  if (time.is_usable()) return time.value;
  throw InputError(cat(format.locate(record, position),
                       ": data.time needs a date or a number in every row; found ", quote(cell), '.'));
}

/// The holdout follows from these numbers, so a stored run needs them to stay: 0, 1, 2 as the groups appear.
std::uint32_t TableDataset::number_group(const std::string& name, const TableFormat& table) {
  const auto [group, is_new] = _group_numbers.try_emplace(name);
  if (!is_new) return group->second;
  const bool goes_by_spelling = !_setup.schema.is_strict && (_is_training || !_setup.is_strict);
  const std::string key = goes_by_spelling ? name : spelling_key(name, table);
  group->second = _numbers_by_key.try_emplace(key, _numbers_by_key.size()).first->second;
  return group->second;
}

void TableDataset::keep(const Table& table, const Record& record, std::span<float> values) {
  for (std::size_t i = 0; i < _targets && _setup.schema.has_classes(); ++i) {
    if (values[_features + i] != RowEncoder::unknown_label) continue;
    RowEncoder::Buffers buffers;
    _encoder.split(table.layout, record, buffers);
    const Target& target = _setup.schema.targets[i];
    std::map<std::string, std::size_t>& numbers = _unknown_labels[i];
    values[_features + i] = static_cast<float>(
        numbers.try_emplace(label_key(table, buffers, i), target.classes.size() + numbers.size())
            .first->second);
    if (numbers.size() <= max_unknown_labels) continue;
    throw InputError(cat(table.layout.format.name, ": ", quote(target.name), " has over ",
                         with_commas(max_unknown_labels),
                         " different labels that training never saw. Is it the right column?"));
  }
  if (_is_kept) _kept.insert(_kept.end(), values.begin(), values.end());
  for (const float weight : values.subspan(_features + _targets)) _weight_sum += weight;
  if (_is_divided && _setup.schema.has_classes()) {
    _strata.push_back(static_cast<std::uint16_t>(values[_features]));
  }
  // At random, since a file may repeat with any period.
  if (_is_divided && Random({_size}).below(_sampling_step) == 0) {
    _sample.insert(_sample.end(), values.begin(), values.begin() + static_cast<std::ptrdiff_t>(_features));
  }
  ++_size;
}

std::string TableDataset::label_key(const Table& table, const RowEncoder::Buffers& buffers,
                                    std::size_t target) const {
  return spelling_key(buffers.cells.text[table.layout.positions[_setup.schema.columns.size() + target]],
                      table.layout.format);
}

/// Where the columns allow few combinations, equal rows are no copies, and to hold them out together would
/// keep a whole category from training. A number with many values can be learnt from its neighbours.
bool TableDataset::repeats_by_chance() const {
  if (_sample.empty()) return true;
  std::vector<float> values(_sample.size() / _features);
  const auto rows = static_cast<double>(values.size());
  double chance = 1;  // That two rows are equal, were the columns independent.
  for (std::size_t feature = 0; const Column& column : _setup.schema.columns) {
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = _sample[(row * _features) + feature];
    feature += column.feature_count();
    std::ranges::sort(values);
    double own = 0;
    for (auto first = values.begin(); first != values.end();) {
      const auto end = std::upper_bound(first, values.end(), *first);
      own += std::pow(static_cast<double>(end - std::exchange(first, end)) / rows, 2);
    }
    chance *= own;
    if (chance * static_cast<double>(_size) < 0.25 || (!column.is_categorical() && own < 0.01)) return false;
  }
  return true;
}

TableDataset::Fate TableDataset::encode(const Table& table, const Record& record, std::span<float> values,
                                        RowEncoder::Buffers& buffers, Notes& notes) const {
  if (_setup.is_strict && table.rows.totals().contains(record.line)) {
    notes.totals.add([&] { return cat("on line ", record.line); });
    return Fate::Total;
  }
  const Layout& layout = table.layout;
  const std::span<float> targets = values.subspan(_features, _targets);
  _encoder.split(layout, record, buffers);
  if (!_encoder.encode_targets(layout, record, buffers, targets, notes)) return Fate::Unlabelled;
  if ((_is_training || !_setup.is_strict) && _setup.schema.has_classes() &&
      std::ranges::count(targets, RowEncoder::unknown_label) > 0) {
    return Fate::UnknownLabel;
  }
  _encoder.encode(layout, record, values.first(_features), buffers, notes);
  if (!_has_weights) return Fate::Used;

  NumericCell weight{NumericCell::Kind::Number, 1};
  if (_has_row_weights) {
    const std::size_t position = layout.positions[_setup.schema.columns.size() + _targets];
    weight = layout.format.number(buffers.cells.text[position]);
    if (!weight.is_usable() || weight.value < 0 || weight.value > 1e20) {
      throw InputError(cat(layout.format.locate(record, position),
                           ": a weight is a number of 0 or more; found ", quote(buffers.cells.text[position]),
                           '.'));
    }
  }
  for (std::size_t i = 0; i < _targets; ++i) {
    const double of_class =
        _setup.class_weights.empty() ? 1 : _setup.class_weights[i][static_cast<std::size_t>(targets[i])];
    values[_features + _targets + i] = static_cast<float>(weight.value * of_class);
  }
  return Fate::Used;
}

std::size_t TableDataset::row_of(ExampleId example) const {
  return example + (std::ranges::upper_bound(_skipped, example) - _skipped.begin());
}

std::pair<const TableDataset::Table*, Record> TableDataset::read(std::size_t row) const {
  const Table& table = *std::prev(std::ranges::upper_bound(_tables, row, {}, &Table::first_row));
  return {&table, table.rows.read(row - table.first_row)};
}

std::optional<std::string> TableDataset::cell(std::size_t row, const std::string& column) const {
  const auto [table, record] = read(row);
  const std::optional<std::size_t> position = table->layout.find(column);
  if (!position) return std::nullopt;
  Cells cells;
  table->layout.format.parse(record, cells, {}, {});
  return std::string(cells.text[*position]);
}

Batch TableDataset::batch(std::span<const ExampleId> examples,
                          const std::optional<Augmentation>& augmentation) const {
  const bool has_groups = _setup.group && !augmentation;
  const auto matrix = [&](std::size_t columns) {
    return at::empty({std::ssize(examples), static_cast<std::int64_t>(columns)}, at::kFloat);
  };
  const at::Tensor features = matrix(_features);
  const at::Tensor labels = matrix(_width - _features);
  float* feature = features.data_ptr<float>();
  float* label = labels.data_ptr<float>();
  std::vector<float> fresh(_width);
  std::vector<float> exposures;
  std::vector<std::int64_t> groups;
  RowEncoder::Buffers buffers;
  Notes said_before;
  if (has_groups) require_memory(examples.size() * _exposed.size() * sizeof(float));
  for (const ExampleId example : examples) {
    if (!_is_kept || has_groups) {
      const auto [table, record] = read(row_of(example));
      encode(*table, record, fresh, buffers, said_before);
      for (std::size_t i = 0; i < _targets && _setup.schema.has_classes(); ++i) {
        float& own = fresh[_features + i];
        if (own == RowEncoder::unknown_label) {
          own = static_cast<float>(_unknown_labels[i].at(label_key(*table, buffers, i)));
        }
      }
    }
    if (has_groups) {
      _encoder.add_exposures(buffers, _exposed, exposures);
      groups.push_back(_groups[example]);
    }
    const float* values = _is_kept ? _kept.data() + (example * _width) : fresh.data();
    std::copy_n(values, _features, feature);
    // Future days will be unknown, so the model must also learn to do without.
    if (augmentation && !_days.empty() &&
        Random({augmentation->seed, augmentation->epoch, example}).below(4) == 0) {
      for (const std::size_t day : _days) feature[day] = 0;
    }
    feature += _features;
    label = std::copy(values + _features, values + _width, label);
  }

  const auto count = static_cast<std::int64_t>(_targets);
  Batch batch{
      {{"features", features},
       {"targets", labels.narrow(1, 0, count).to(_setup.schema.has_classes() ? at::kLong : at::kFloat)}}};
  if (_has_weights && augmentation) {  // With a mean of 1, the learning rate needs no change.
    batch.tensors["weights"] =
        labels.narrow(1, count, count) * (static_cast<double>(_size * _targets) / _weight_sum);
  }
  if (has_groups) {
    batch.on_cpu = {{"group", at::tensor(groups)},
                    {"exposures", at::tensor(exposures).view({std::ssize(examples), std::ssize(_exposed)})}};
  }
  if (_targets == 0) {
    batch.on_cpu["examples"] = at::tensor(std::vector<std::int64_t>(examples.begin(), examples.end()));
  }
  return batch;
}

std::string TableDataset::locate(ExampleId example) const {
  const auto [table, record] = read(row_of(example));
  return cat(table->layout.format.name, ':', record.line);
}

}  // namespace zoo::tabular
