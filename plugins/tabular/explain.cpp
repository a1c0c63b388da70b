#include "plugins/tabular/explain.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

#include "plugins/tabular/insight/shapley.h"
#include "plugins/tabular/output/picture.h"
#include "plugins/tabular/row_reader.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/spool.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t cells_at_once = std::size_t{1} << 20U;  // Over all threads.
constexpr std::size_t drawn_rows = 100;
constexpr std::int64_t usual_permutations = 40;
constexpr std::size_t most_steps_at_once = 512;

/// Threads that each filled the budget before they split their work would leave each other nothing.
std::size_t rows_per_thread(const Schema& schema, std::size_t threads) {
  std::size_t cells = schema.feature_count();
  for (const Target& target : schema.targets) cells += 4 * target.width();
  return std::max<std::size_t>(std::min(cells_at_once, Spool::memory_limit() / 64) / threads / cells, 4);
}

/// A line for each row, if that is wanted, and at the end one for each column.
class ExplanationWriter {
 public:
  ExplanationWriter(const Explanation& explanation, const std::vector<std::string>& names,
                    const records::Schema& fields)
      : _explanation(explanation) {
    for (const std::string& name : names) columns.push_back({name});
    if (const Destination* to = explanation.details) {
      details = records::open_sink(to->stream, to->extension, fields);
    }
  }

  template <typename Number>
  void count_row(std::span<const Number> values) {
    if (rows++ >= static_cast<std::int64_t>(drawn_rows)) return;
    for (std::size_t i = 0; i < values.size(); ++i) columns[i].rows.push_back(static_cast<float>(values[i]));
  }

  void end_batch(const Estimates& batch) {
    _notes.merge(batch.notes);
    if (details) details->flush();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - _start;
    if (spent.count() < _next_progress) return;
    _next_progress = spent.count() + std::clamp(spent.count(), 5.0, 60.0);
    inform(count_of(rows, "row"), " explained in ", std::lround(spent.count()), " s");
  }

  /// The columns' importances are divided by `total`.
  void finish(const std::string& file, double total, bool are_contributions) {
    if (rows == 0) throw InputError(file + " has a header but no rows.");
    if (details) details->finish();
    _notes.report(file);
    std::ranges::stable_sort(columns, std::greater(), &ColumnUse::importance);
    const std::unique_ptr<records::Sink> report = records::open_sink(
        _explanation.report.stream, _explanation.report.extension,
        {{"column"},
         {.name = "importance", .type = records::Type::Real, .digits = records::Field::as_float}});
    for (ColumnUse& column : columns) report->add({column.name, column.importance /= std::max(total, 1e-30)});
    report->finish();
    if (!_explanation.picture.empty()) draw_importances(columns, are_contributions, _explanation.picture);
    const char* hint = are_contributions ? ". For each one's values, add -o contributions.csv."
                                         : ". For each one's mask, add -o masks.csv.";
    inform("Explained ", count_of(rows, "row"), details ? "" : hint);
  }

  std::unique_ptr<records::Sink> details;
  std::vector<ColumnUse> columns;
  std::int64_t rows = 0;

 private:
  const Explanation& _explanation;
  Notes _notes;
  std::chrono::steady_clock::time_point _start = std::chrono::steady_clock::now();
  double _next_progress = 3;
};

class MaskExplainer {
 public:
  struct Piece {
    Estimates rows;
    at::Tensor shares;   // [rows, columns]
    at::Tensor written;  // Those, or what they were scaled from.
    at::Tensor sums;     // [columns], before each row is scaled to 1.
  };

  MaskExplainer(const Setup& setup, const RowFunction& importances, const Explanation& explanation)
      : _setup(setup), _importances(importances), _writer(explanation, titles(), fields()) {}

  std::size_t rows_per_job() const { return rows_per_thread(_setup.schema, thread_count()); }

  Piece explain(Estimates rows, const at::Tensor& features) const {
    Piece masks{std::move(rows)};
    const at::Tensor raw = _importances(features);
    masks.sums = raw.sum(0, false, at::kDouble);
    // A millionth is rounding's size, and fewer digits are quicker to write.
    masks.shares = (raw / raw.sum(1, true).clamp_min(1e-30)).mul_(1e6).round_().div_(1e6).contiguous();
    masks.written = _setup.explaining.keeps_raw_masks ? raw.contiguous() : masks.shares;
    return masks;
  }

  void add(const Piece& masks) {
    const std::size_t width = _writer.columns.size();
    const double* const sums = masks.sums.const_data_ptr<double>();
    for (std::size_t i = 0; i < width; ++i) _writer.columns[i].importance += sums[i];
    const std::span shares(masks.shares.const_data_ptr<float>(), masks.rows.rows * width);
    const std::span written(masks.written.const_data_ptr<float>(), shares.size());
    for (std::size_t row = 0; row < masks.rows.rows; ++row) {
      _writer.count_row(shares.subspan(row * width, width));
      if (!_writer.details) continue;
      std::size_t column = _setup.ids.size();
      add_ids(masks.rows, row, column, *_writer.details);
      for (const float mask : written.subspan(row * width, width)) {
        _writer.details->column(column++).add_real(mask);
      }
      _writer.details->end_row();
    }
    _writer.end_batch(masks.rows);
  }

  void finish(const std::string& file) {
    double total = 0;
    for (const ColumnUse& column : _writer.columns) total += column.importance;
    _writer.finish(file, total, /*are_contributions=*/false);
  }

 private:
  std::vector<std::string> titles() const {
    std::vector<std::string> all(_setup.schema.columns.size());
    std::ranges::transform(_setup.schema.columns, all.begin(), &Column::title);
    return all;
  }

  records::Schema fields() const {
    records::Schema all = id_fields(_setup);
    const int digits =
        _setup.explaining.keeps_raw_masks ? records::Field::as_float : records::Field::millionths;
    for (const std::string& title : titles()) {
      all.push_back({.name = title, .type = records::Type::Real, .digits = digits});
    }
    return all;
  }

  const Setup& _setup;
  const RowFunction& _importances;
  ExplanationWriter _writer;
};

std::size_t explained_target(const Setup& setup) {
  const std::vector<std::string> names = setup.schema.target_names();
  if (names.empty()) {
    throw InputError("explain.method: a pretrained model has no prediction to share out, but only masks.");
  }
  if (const std::optional<std::string>& wanted = setup.explaining.target) {
    const std::vector<std::size_t> matches = match_columns(names, *wanted);
    if (matches.size() == 1) return matches[0];
    throw InputError(
        cat("explain.target_name: expected one of ", join(names, ", ", 12), "; found ", quote(*wanted), '.'));
  }
  if (names.size() > 1) {
    inform("Explaining ", quote(names[0]), ", the first target. Name another with --explain.target_name.");
  }
  return 0;
}

class ShapleyExplainer {
 public:
  struct Piece {
    Estimates rows;
    std::vector<Contributions> contributions;
  };

  ShapleyExplainer(const RowEncoding& encoding, const RowFunction& estimate, const Explanation& explanation)
      : _setup(encoding.setup),
        _index(explained_target(_setup)),
        _permutations(_setup.explaining.permutations.value_or(usual_permutations)),
        // Up to 16 threads have batches of one size, and so round alike.
        _sampler(encoding, estimate, _index, _permutations,
                 std::min(rows_per_thread(_setup.schema, std::max<std::size_t>(thread_count(), 16)),
                          most_steps_at_once)),
        _writer(explanation, names(), fields()) {
    if (std::ranges::all_of(_setup.schema.columns,
                            [](const Column& column) { return column.distribution.rows == 0; })) {
      inform("This model does not know how its columns were spread, so the base is one typical row's.");
    }
  }

  std::size_t rows_per_job() const { return 1 + (4096 / (_permutations * _sampler.sources().size())); }

  Piece explain(Estimates rows, const at::Tensor& features) const {
    Piece piece{std::move(rows)};
    const std::size_t width = features.size(1);
    for (std::size_t row = 0; row < piece.rows.rows; ++row) {
      piece.contributions.push_back(
          _sampler.explain({features.const_data_ptr<float>() + (row * width), width}));
    }
    return piece;
  }

  void add(const Piece& piece) {
    for (std::size_t row = 0; row < piece.rows.rows; ++row) {
      const auto& [label, base, values, prediction] = piece.contributions[row];
      for (std::size_t i = 0; i < values.size(); ++i) _writer.columns[i].importance += std::abs(values[i]);
      _writer.count_row(std::span(values));
      if (!_writer.details) continue;
      records::Sink& sink = *_writer.details;
      std::size_t column = _setup.ids.size();
      add_ids(piece.rows, row, column, sink);
      if (target().has_classes()) sink.column(column++).add_text(target().classes[label]);
      sink.column(column++).add_real(base);
      for (const double value : values) sink.column(column++).add_real(value);
      sink.column(column).add_real(prediction);
      sink.end_row();
    }
    _writer.end_batch(piece.rows);
  }

  void finish(const std::string& file) {
    _writer.finish(file, static_cast<double>(_writer.rows), /*are_contributions=*/true);
  }

 private:
  const Target& target() const { return _setup.schema.targets[_index]; }

  std::vector<std::string> names() const {
    std::vector<std::string> all(_sampler.sources().size());
    std::ranges::transform(_sampler.sources(), all.begin(), &SourceColumn::name);
    return all;
  }

  records::Schema fields() const {
    using records::Field;
    const std::vector<std::string> columns = names();
    std::set<std::string> taken(columns.begin(), columns.end());
    for (const std::string& id : _setup.ids) {
      if (taken.insert(id).second) continue;
      throw InputError(
          cat("data.id: ", quote(id), " is an input of the model, so its name is that of its values."));
    }
    // A model's columns cannot be renamed, so these give way.
    const auto free_name = [&](const std::string& usual) {
      std::string name = usual;
      while (taken.contains(name)) name += '_';
      if (name != usual) {
        warn("the table has a column ", quote(usual), ", so the explanation's is ", quote(name), '.');
      }
      return name;
    };

    const records::Schema predicted = prediction_fields(_setup);
    Field prediction = *std::ranges::find(predicted.begin() + std::ssize(_setup.ids), predicted.end(),
                                          prediction_column(_setup.schema, target()), &Field::name);
    records::Schema all = id_fields(_setup);
    const auto add_real = [&](std::string name, int digits) {
      all.push_back({.name = std::move(name), .type = records::Type::Real, .digits = digits});
    };
    const int digits = target().has_classes() ? Field::as_float : prediction.digits;
    if (target().has_classes()) all.emplace_back(std::move(prediction)).name = free_name("explained_class");
    add_real(free_name("base"), digits);
    for (const std::string& name : columns) add_real(name, Field::as_float);
    add_real(free_name("prediction"), digits);
    return all;
  }

  const Setup& _setup;
  std::size_t _index;  // Of the target.
  std::size_t _permutations;
  ShapleySampler _sampler;
  ExplanationWriter _writer;
};

template <typename Explainer>
void explain_rows(const InputFile& file, const RowEncoding& encoding, Explainer explainer,
                  std::size_t batch_size) {
  RowReader reader(file, encoding.setup);
  const std::size_t width = encoding.setup.schema.feature_count();
  const std::size_t rows_at_once = std::min(explainer.rows_per_job(), batch_size);
  const auto explain = [&](std::span<const Item> items) {
    const at::Tensor features = at::empty({std::ssize(items), static_cast<std::int64_t>(width)}, at::kFloat);
    return explainer.explain(
        reader.encode(items, encoding.encoder, {features.data_ptr<float>(), items.size() * width}), features);
  };
  bool has_more = true;
  run_in_order(thread_count(), [&]() -> OrderedJob {
    std::vector<Item> items;
    while (has_more && items.size() < rows_at_once) {
      std::optional<Item> item = reader.next();
      has_more = item.has_value();
      if (item) items.push_back(*std::move(item));
    }
    if (items.empty()) return {};
    require_memory(0);
    return [&explainer, &explain, rows = std::move(items)] {
      std::vector<typename Explainer::Piece> pieces;
      run_in_pieces(rows.size(), rows.size(), [&](std::size_t begin, std::size_t end) {
        pieces.push_back(explain(std::span(rows).subspan(begin, end - begin)));
      });
      return [&explainer, all = std::move(pieces)] {
        for (const auto& piece : all) explainer.add(piece);
      };
    };
  });
  explainer.finish(file.name);
}

}  // namespace

void explain_table(const InputFile& file, const RowEncoding& encoding, const RowFunction& estimate,
                   const RowFunction& importances, const Explanation& explanation) {
  using enum ExplainSettings::Method;
  const Setup& setup = encoding.setup;
  const ExplainSettings& asked = setup.explaining;
  if (setup.neutralised_share) throw InputError("predict.neutralise has no effect in this command.");
  if (asked.method == Shapley || (asked.method == Auto && !importances)) {
    if (asked.keeps_raw_masks) throw InputError("explain.masks has no effect on Shapley values.");
    explain_rows(file, encoding, ShapleyExplainer(encoding, estimate, explanation), explanation.batch_size);
    return;
  }
  if (!importances) {
    throw InputError("explain.method: only a single network has masks. Choose shapley, or leave it out.");
  }
  if (asked.permutations || asked.target) {
    throw InputError(cat(asked.permutations ? "explain.permutations" : "explain.target_name",
                         " has no effect on masks. Add --explain.method shapley."));
  }
  explain_rows(file, encoding, MaskExplainer(setup, importances, explanation), explanation.batch_size);
}

}  // namespace zoo::tabular
