#include "plugins/tabular/explain.h"

#include <ATen/ATen.h>

#include "plugins/tabular/output/picture.h"
#include "plugins/tabular/row_reader.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/spool.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t cells_at_once = std::size_t{1} << 20U;  // Over all threads.
constexpr std::size_t drawn_rows = 100;

/// Some rows, explained.
struct Masks {
  Estimates rows;
  at::Tensor shares;   // [rows, columns]
  at::Tensor written;  // Those, or what they were scaled from.
  at::Tensor sums;     // [columns], before each row is scaled to 1.
};

class Explainer {
 public:
  Explainer(const Setup& setup, const RowFunction& importances, const Destination* details)
      : _setup(setup), _encoder(setup), _importances(importances) {
    records::Schema fields = id_fields(setup);
    const int digits = setup.keeps_raw_masks ? records::Field::as_float : records::Field::millionths;
    for (const Column& column : setup.schema.columns) {
      _columns.push_back({column.title()});
      fields.push_back({.name = column.title(), .type = records::Type::Real, .digits = digits});
    }
    if (details != nullptr) _details = records::open_sink(details->stream, details->extension, fields);
  }

  Masks explain(std::span<const Item> items) const {
    const std::size_t width = _setup.schema.feature_count();
    const at::Tensor features = at::empty({std::ssize(items), static_cast<std::int64_t>(width)}, at::kFloat);
    const std::span values(features.data_ptr<float>(), items.size() * width);
    Masks masks{RowReader::of(items[0]).encode(items, _encoder, values)};
    const at::Tensor raw = _importances(features);
    masks.sums = raw.sum(0, false, at::kDouble);
    // A millionth is rounding's size, and fewer digits are quicker to write.
    masks.shares = (raw / raw.sum(1, true).clamp_min(1e-30)).mul_(1e6).round_().div_(1e6).contiguous();
    masks.written = _setup.keeps_raw_masks ? raw.contiguous() : masks.shares;
    return masks;
  }

  void add(const Masks& masks) {
    _notes.merge(masks.rows.notes);
    const std::size_t width = _columns.size();
    for (std::size_t i = 0; i < width; ++i) _columns[i].importance += masks.sums.const_data_ptr<double>()[i];
    const std::span shares(masks.shares.const_data_ptr<float>(), masks.rows.rows * width);
    const std::span written(masks.written.const_data_ptr<float>(), shares.size());
    for (std::size_t row = 0; row < masks.rows.rows; ++row) {
      if (_details) add_ids(masks.rows, row, _setup.ids.size(), *_details);
      add_row(shares.subspan(row * width, width), written.subspan(row * width, width));
    }
    if (_details) _details->flush();
  }

  void finish(const std::string& file, const Explanation& explanation) {
    if (_rows == 0) throw InputError(file + " has a header but no rows.");
    if (_details) _details->finish();
    _notes.report(file);
    double total = 0;
    for (const ColumnUse& column : _columns) total += column.importance;
    std::ranges::stable_sort(_columns, std::greater(), &ColumnUse::importance);
    const std::unique_ptr<records::Sink> report = records::open_sink(
        explanation.report.stream, explanation.report.extension,
        {{"column"},
         {.name = "importance", .type = records::Type::Real, .digits = records::Field::as_float}});
    for (ColumnUse& column : _columns) {
      report->add({column.name, column.importance /= std::max(total, 1e-30)});
    }
    report->finish();
    if (!explanation.picture.empty()) draw_importances(_columns, explanation.picture);
    inform("Explained ", count_of(static_cast<std::int64_t>(_rows), "row"),
           _details ? "" : ". For each one's mask, add -o masks.csv.");
  }

 private:
  void add_row(std::span<const float> shares, std::span<const float> written) {
    if (_rows++ < drawn_rows) {
      for (std::size_t i = 0; i < shares.size(); ++i) _columns[i].masks.push_back(shares[i]);
    }
    if (!_details) return;
    for (std::size_t column = _setup.ids.size(); const float mask : written) {
      _details->column(column++).add_real(mask);
    }
    _details->end_row();
  }

  const Setup& _setup;
  RowEncoder _encoder;
  const RowFunction& _importances;
  std::unique_ptr<records::Sink> _details;
  std::vector<ColumnUse> _columns;
  std::size_t _rows = 0;
  Notes _notes;
};

/// Threads that each filled the budget before they split their work would leave each other nothing.
std::size_t rows_per_job(const Schema& schema, std::size_t workers) {
  std::size_t cells = schema.feature_count();
  for (const Target& target : schema.targets) cells += 4 * target.width();
  return std::max<std::size_t>(std::min(cells_at_once, Spool::memory_limit() / 64) / workers / cells, 4);
}

}  // namespace

void explain_table(const InputFile& file, const Setup& setup, const RowFunction& importances,
                   const Explanation& explanation) {
  if (setup.neutralised_share) throw InputError("predict.neutralise has no effect in this command.");
  Explainer explainer(setup, importances, explanation.details);
  RowReader reader(file, setup);
  const std::size_t workers = thread_count();
  const std::size_t rows_at_once = std::min(rows_per_job(setup.schema, workers), explanation.batch_size);
  bool has_more = true;
  run_in_order(workers, [&]() -> OrderedJob {
    std::vector<Item> items;
    while (has_more && items.size() < rows_at_once) {
      std::optional<Item> item = reader.next();
      has_more = item.has_value();
      if (item) items.push_back(*std::move(item));
    }
    if (items.empty()) return {};
    require_memory(0);
    return [&explainer, rows = std::move(items)] {
      std::vector<Masks> pieces;
      run_in_pieces(rows.size(), rows.size(), [&](std::size_t begin, std::size_t end) {
        pieces.push_back(explainer.explain(std::span(rows).subspan(begin, end - begin)));
      });
      return [&explainer, all = std::move(pieces)] {
        for (const Masks& masks : all) explainer.add(masks);
      };
    };
  });
  explainer.finish(file.name, explanation);
}

}  // namespace zoo::tabular
