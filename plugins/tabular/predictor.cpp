#include "plugins/tabular/predictor.h"

#include <ATen/ATen.h>

#include <cmath>
#include <set>

#include "plugins/tabular/explain.h"
#include "plugins/tabular/groups/neutral_writer.h"
#include "plugins/tabular/insight/drift.h"
#include "plugins/tabular/row_reader.h"
#include "plugins/tabular/settings.h"

namespace zoo::tabular {
namespace {

class TablePredictor : public Predictor {
 public:
  TablePredictor(std::shared_ptr<const RowEncoding> encoding, RowFunction estimate, RowFunction importances)
      : _encoding(std::move(encoding)),
        _estimate(std::move(estimate)),
        _importances(std::move(importances)) {}

  bool is_thread_safe() const override { return true; }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<RowReader>(corpus.at(table_input), _setup);
  }

  std::unique_ptr<ItemReader> open_with(const Corpus& corpus, const Fields& options) override {
    const InputFile& table = corpus.at(table_input);
    const auto given = options.find("first_row");
    if (given == options.end() || !table.rows) return Predictor::open_with(corpus, options);
    Fields others = options;
    others.erase(given->first);
    if (!others.empty()) return Predictor::open_with(corpus, others);
    const NumericCell first = TableFormat().number(given->second);
    if (!first.is_usable() || first.value < 1 || first.value > 1e15 ||
        first.value != std::floor(first.value)) {
      throw InputError(
          cat("first_row: expected a whole number, at least 1; found ", quote(given->second), '.'));
    }
    return std::make_unique<RowReader>(table, _setup, static_cast<std::int64_t>(first.value));
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    const std::size_t width = _setup.schema.feature_count();
    const at::Tensor features = at::empty({std::ssize(items), static_cast<std::int64_t>(width)}, at::kFloat);
    float* const values = features.data_ptr<float>();
    // A reader's rows keep their order, so the result of the first in a run can carry them all.
    std::vector<std::pair<std::size_t, Estimates>> runs;
    for (std::size_t first = 0; first < items.size(); first += runs.back().second.rows) {
      const RowReader& reader = RowReader::of(items[first]);
      const auto end = std::ranges::find_if_not(
          items.subspan(first), [&](const Item& item) { return &RowReader::of(item) == &reader; });
      const std::span<const Item> run(&items[first], std::to_address(end));
      runs.emplace_back(
          first, reader.encode(run, _encoding->encoder, {values + (first * width), run.size() * width}));
    }

    const at::Tensor estimates = _estimate(features).cpu().contiguous();
    const auto row_at = [&](std::size_t row) {
      return estimates.const_data_ptr<double>() + (row * estimates.size(1));
    };
    std::vector<std::any> results(items.size());
    for (auto& [first, run] : runs) {
      run.values.assign(row_at(first), row_at(first + run.rows));
      run.bounds = _setup.decisions.bounds({values + (first * width), run.rows * width}, run.values);
      results[first] = std::move(run);
    }
    return results;
  }

  void complete(Schemas& schemas) const override {
    schemas.results = prediction_fields(_setup);
    records::Schema& columns = schemas.inputs.at(0).children;
    std::set<std::string> named;
    for (const Column& column : _setup.schema.columns) {
      const bool is_text = !column.is_numeric() || column.part != DatePart::None;
      if (named.insert(column.name).second) {
        columns.push_back({column.name, is_text ? records::Type::Text : records::Type::Real});
      }
    }
    for (const std::string& id : _setup.ids) {
      if (named.insert(id).second) columns.push_back({.name = id, .is_optional = !_setup.needs_ids});
    }
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    _setup.explaining.refuse();
    _setup.decisions.require_possible();
    std::unique_ptr<ResultWriter> plain = make_recorder(_setup, sink);
    if (_setup.neutralised_share) plain = make_neutral_writer(_setup, std::move(plain));
    return make_drift_watcher(_setup.schema, std::move(plain));
  }

  void explain(const Corpus& corpus, const Explanation& explanation) override {
    _setup.decisions.refuse_given("has no effect in this command.");
    explain_table(corpus.at(table_input), *_encoding, _estimate, _importances, explanation);
  }

  std::string locate(const Item& item) const override { return RowReader::locate(item); }

 private:
  std::shared_ptr<const RowEncoding> _encoding;
  const Setup& _setup = _encoding->setup;
  RowFunction _estimate;
  RowFunction _importances;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const RowEncoding> encoding, RowFunction estimate,
                                          RowFunction importances) {
  return std::make_unique<TablePredictor>(std::move(encoding), std::move(estimate), std::move(importances));
}

}  // namespace zoo::tabular
