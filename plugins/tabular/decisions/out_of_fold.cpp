#include "plugins/tabular/decisions/out_of_fold.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <numeric>

#include "plugins/tabular/dataset.h"
#include "plugins/tabular/decisions/held_out.h"
#include "plugins/tabular/output/writer.h"
#include "plugins/tabular/outputs.h"
#include "zoo/memory.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t rows_per_writing = 256;

class FoldWriter {
 public:
  FoldWriter(const HeldOut& held_out, const Setup& setup, std::ostream& out)
      : _held_out(held_out), _table(dynamic_cast<const TableDataset&>(*held_out.dataset)), _setup(setup) {
    records::Schema fields = prediction_fields(setup);
    _fold_column = fields.size();
    fields.push_back({fold_column(setup), records::Type::Integer});
    _sink = records::open_sink(out, ".csv", std::move(fields));
  }

  /// These places in `held_out`, which follow the last ones in the table, and the rows between them.
  void write(std::span<const std::int64_t> places) {
    std::vector<ExampleId> examples;
    for (const std::int64_t place : places) examples.push_back(_held_out.examples[place]);
    const at::Tensor rows = at::tensor(at::IntArrayRef(places.data(), places.size()));
    const at::Tensor values = calibrated(_setup, estimates_in(_held_out, _setup.schema, rows)).contiguous();
    const std::span<const double> all = values_of<double>(values);
    Estimates estimates{.rows = places.size(), .values = {all.begin(), all.end()}};
    if (_setup.decisions.has_bounds()) {
      const Batch batch = _table.batch(examples, std::nullopt);
      estimates.bounds = _setup.decisions.bounds(values_of<float>(batch.tensors.at("features")), all);
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
      leave_empty_until(_table.row_of(examples[i]));
      add_answers(_setup, estimates, i, *_sink);
      end_row(_held_out.folds.at(places[i]));
    }
  }

  void finish() {
    leave_empty_until(_table.row_count());
    _sink->finish();
  }

 private:
  void leave_empty_until(std::size_t row) {
    while (_row < row) {
      for (std::size_t column = _setup.ids.size(); column < _fold_column; ++column) {
        _sink->column(column).add(records::Value());
      }
      end_row(0);
    }
  }

  void end_row(std::uint16_t fold) {
    for (std::size_t i = 0; i < _setup.ids.size(); ++i) {
      _sink->column(i).add_text(_table.cell(_row, _setup.ids[i]).value_or(""));
    }
    _sink->column(_fold_column).add(fold);
    _sink->end_row();
    ++_row;
  }

  const HeldOut& _held_out;
  const TableDataset& _table;
  const Setup& _setup;
  std::unique_ptr<records::Sink> _sink;
  std::size_t _fold_column = 0;
  std::size_t _row = 0;
};

}  // namespace

std::string fold_column(const Setup& setup) {
  std::string name = "fold";
  while (std::ranges::count(setup.ids, name, fold) > 0) name += '_';
  return name;
}

void write_out_of_fold(const HeldOut& held_out, const Setup& setup, std::ostream& out) {
  require_memory(held_out.examples.size() * sizeof(std::int64_t));
  std::vector<std::int64_t> places(held_out.examples.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](std::int64_t place) { return held_out.examples[place]; });
  FoldWriter writer(held_out, setup, out);
  for (std::size_t first = 0; first < places.size(); first += rows_per_writing) {
    writer.write(std::span(places).subspan(first, std::min(rows_per_writing, places.size() - first)));
  }
  writer.finish();
}

}  // namespace zoo::tabular
