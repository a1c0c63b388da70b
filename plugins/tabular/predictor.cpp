#include "plugins/tabular/predictor.h"

#include <ATen/ATen.h>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/writer.h"

namespace zoo::tabular {
namespace {

struct Row {
  const Layout* layout;  // Its reader outlives it.
  Record record;
};

class RowReader : public ItemReader {
 public:
  RowReader(const InputFile& file, const TableHints& hints, const Schema& schema)
      : _table(file, hints),
        _layout(_table.format(), schema.column_names()),
        _result_bytes(32 * (schema.target.categories.size() + 1)) {}

  std::optional<Item> next() override {
    Row row{&_layout};
    if (!_table.next(row.record)) return std::nullopt;
    const std::size_t bytes = row.record.text.size() + _result_bytes;
    return Item{.value = std::move(row), .bytes = bytes};
  }

 private:
  TableReader _table;
  Layout _layout;
  std::size_t _result_bytes;  // As numbers and as text.
};

class TablePredictor : public Predictor {
 public:
  TablePredictor(const Schema& schema, TableHints hints, Estimator estimate)
      : _schema(schema), _hints(std::move(hints)), _encoder(schema), _estimate(std::move(estimate)) {
    _hints.known_column = schema.columns[0].name;  // The target may be absent.
  }

  bool is_thread_safe() const override { return true; }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<RowReader>(corpus.at(table_input), _hints, _schema);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    // Cells are parsed here and not in the reader, so that all threads share that work.
    const std::size_t width = _schema.feature_count();
    const at::Tensor features = at::empty({std::ssize(items), static_cast<std::int64_t>(width)}, at::kFloat);
    float* const values = features.data_ptr<float>();
    // A reader's rows keep their order, so the result of the first in a run can carry them all.
    std::vector<std::pair<std::size_t, Estimates>> runs;
    RowEncoder::Buffers buffers;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Row& row = row_of(items[i]);
      if (i == 0 || row.layout != row_of(items[i - 1]).layout) {
        runs.emplace_back(i, Estimates{.file = row.layout->format.name});
      }
      _encoder.encode(*row.layout, row.record, {values + (i * width), width}, buffers,
                      runs.back().second.notes);
    }

    const at::Tensor estimates = _estimate(features).to(at::kCPU, at::kDouble).contiguous();
    const auto row_at = [&](std::size_t row) {
      return estimates.const_data_ptr<double>() + (row * estimates.numel() / items.size());
    };
    std::vector<std::any> results(items.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      auto& [first, run] = runs[i];
      run.values.assign(row_at(first), row_at(i + 1 < runs.size() ? runs[i + 1].first : items.size()));
      results[first] = std::move(run);
    }
    return results;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return make_writer(_schema, destination.stream, destination.extension);
  }

  std::string locate(const Item& item) const override {
    return cat(row_of(item).layout->format.name, ':', row_of(item).record.line);
  }

 private:
  static const Row& row_of(const Item& item) { return std::any_cast<const Row&>(item.value); }

  const Schema& _schema;
  TableHints _hints;
  RowEncoder _encoder;
  Estimator _estimate;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Schema& schema, const TableHints& hints, Estimator estimate) {
  return std::make_unique<TablePredictor>(schema, hints, std::move(estimate));
}

}  // namespace zoo::tabular
