#pragma once

#include <deque>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/insight/row_hasher.h"
#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// The labelled rows of some tables. They are kept encoded if they are few, and else encoded from the cache
/// as they are asked for. A batch holds `features` and `targets`; in training any `weights` [rows, targets];
/// and in evaluation with groups, `group` and `exposures`. Labels that the model lacks are numbered behind
/// its own, so that evaluation counts them as errors.
class TableDataset : public Dataset {
 public:
  /// It refers to `setup`.
  TableDataset(const Inputs& inputs, const Setup& setup, Purpose purpose);

  std::size_t size() const override { return _size; }
  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override;
  std::uint64_t group(ExampleId example) const override {
    return _groups.empty() ? example : _groups[example];
  }
  std::uint64_t content(ExampleId example) const override {
    return _contents.empty() ? Dataset::content(example) : _contents[example];
  }
  std::uint32_t stratum(ExampleId example) const override { return _strata.empty() ? 0 : _strata[example]; }
  std::optional<double> time(ExampleId example) const override {
    return _times.empty() ? std::nullopt : std::optional(_times[example]);
  }
  std::string locate(ExampleId example) const override;

  /// These two count the rows that are left out too, through all the tables.
  std::size_t row_count() const { return _size + _skipped.size(); }
  std::size_t row_of(ExampleId example) const;
  /// A row's cell in a column that is kept as written, if its table has that.
  std::optional<std::string> cell(std::size_t row, const std::string& column) const;

 private:
  struct Table {
    ParsedTable rows;
    Layout layout;  ///< The features, the targets, and then any weight, ids and group.
    std::size_t first_row;
  };

  enum class Fate : std::uint8_t { Used, Unlabelled, UnknownLabel, Total };

  void take_in(const Table& table, std::span<const Record> block, Notes& notes);
  void keep(const Table& table, const Record& record, std::span<float> values);
  /// The features, the targets and their weights.
  Fate encode(const Table& table, const Record& record, std::span<float> values, RowEncoder::Buffers& buffers,
              Notes& notes) const;
  /// For a row that has been split into `buffers`.
  std::string label_key(const Table& table, const RowEncoder::Buffers& buffers, std::size_t target) const;
  std::uint32_t number_group(const std::string& name, const TableFormat& table);
  double time_of(const Table& table, const Record& record, const RowEncoder::Buffers& buffers) const;
  bool repeats_by_chance() const;
  std::pair<const Table*, Record> read(std::size_t row) const;

  const Setup& _setup;
  RowEncoder _encoder;
  RowHasher _hash_across_files{_setup.schema};
  std::vector<std::size_t> _exposed;
  std::vector<std::size_t> _days;  // The features of DatePart::Day.
  std::size_t _features;
  std::size_t _targets;
  bool _is_training;
  bool _is_divided;  // The host draws a holdout from it, or compares training's with validation's.
  bool _has_row_weights;
  bool _has_weights;
  std::size_t _width;
  std::deque<Table> _tables;

  std::size_t _size = 0;
  std::vector<std::size_t> _skipped;  // For each such row, the examples before it.
  bool _is_kept = false;
  std::vector<float> _kept;
  double _weight_sum = 0;
  std::map<std::string, std::uint32_t> _group_numbers;
  std::map<std::string, std::uint32_t> _numbers_by_key;  // Which a group's spellings share.
  std::vector<std::uint32_t> _groups;
  std::vector<std::map<std::string, std::size_t>> _unknown_labels;  // Their numbers, by target.

  // For the holdout.
  std::vector<std::uint64_t> _contents;
  std::vector<std::uint16_t> _strata;
  std::optional<Column> _time_column;
  std::size_t _time_place = 0;  // In a layout.
  std::vector<double> _times;
  std::size_t _sampling_step = 1;
  std::vector<float> _sample;  // [rows, features]
};

}  // namespace zoo::tabular
