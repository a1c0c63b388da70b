#include "plugins/tabular/dataset.h"

#include <ATen/ATen.h>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/settings.h"
#include "zoo/parallel.h"
#include "zoo/row_store.h"
#include "zoo/task.h"

namespace zoo::tabular {
namespace {

/// Each stored row is its features and then its target.
class TableDataset : public Dataset {
 public:
  TableDataset(const Schema& schema, const std::filesystem::path& cache_dir)
      : _width(schema.feature_count() + 1),
        _has_classes(!schema.is_regression()),
        _rows(_width * sizeof(float), cache_dir) {}

  void add_table(const Corpus& corpus, const RowEncoder& encoder, const TableHints& hints) {
    Notes notes;
    _first_rows[size()] = corpus.at(table_input).name;
    scan_tables({corpus}, hints, encoder.labelled_columns(),
                [&](const Layout& layout, std::span<const Record> block) {
                  add_block(encoder, layout, block, notes);
                });
    notes.report(corpus.at(table_input).name);
  }

  std::size_t size() const override { return _rows.size(); }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& /*augmentation*/) const override {
    const std::size_t count = _width - 1;
    // One float more, because each row is read whole and the next one overwrites its target.
    const at::Tensor storage =
        at::empty({static_cast<std::int64_t>((examples.size() * count) + 1)}, at::kFloat);
    const at::Tensor target = at::empty({std::ssize(examples)}, at::kFloat);
    float* row = storage.data_ptr<float>();
    float* targets = target.data_ptr<float>();
    for (const ExampleId example : examples) {
      _rows.read(example, std::as_writable_bytes(std::span(row, _width)));
      row += count;
      *targets++ = *row;
    }
    const auto columns = static_cast<std::int64_t>(count);
    return {{{"features", storage.as_strided({std::ssize(examples), columns}, {columns, 1})},
             {"target", _has_classes ? target.to(at::kLong) : target}}};
  }

  std::string locate(ExampleId example) const override {
    const auto& [first, name] = *std::prev(_first_rows.upper_bound(example));
    return cat("labelled row ", with_commas(static_cast<std::int64_t>(example - first + 1)), " of ", name);
  }

 private:
  void add_block(const RowEncoder& encoder, const Layout& layout, std::span<const Record> block,
                 Notes& notes) {
    struct Part {
      std::vector<float> values;
      Notes notes;
    };
    std::vector<Part> parts(part_count(block.size(), 8));
    parallel_parts(block.size(), parts.size(), [&](std::size_t index, std::size_t begin, std::size_t end) {
      Part part{std::vector<float>((end - begin) * _width)};
      RowEncoder::Buffers buffers;
      std::size_t filled = 0;
      for (const Record& record : block.subspan(begin, end - begin)) {
        encoder.encode(layout, record, std::span(part.values).subspan(filled, _width - 1), buffers,
                       part.notes);
        if (const std::optional<float> target = encoder.encode_target(layout, record, buffers, part.notes)) {
          filled += _width;
          part.values[filled - 1] = *target;
        }
      }
      part.values.resize(filled);
      parts[index] = std::move(part);
    });
    for (const Part& part : parts) {
      _rows.append(std::as_bytes(std::span(part.values)));
      notes.merge(part.notes);
    }
  }

  std::size_t _width;
  bool _has_classes;
  RowStore _rows;
  std::map<std::size_t, std::string> _first_rows;  // Of each file.
};

}  // namespace

std::unique_ptr<Dataset> load_tables(const Inputs& inputs, const Schema& schema, const TableHints& hints,
                                     const std::filesystem::path& cache_dir) {
  const RowEncoder encoder(schema);
  auto dataset = std::make_unique<TableDataset>(schema, cache_dir);
  for (const Corpus& corpus : inputs) dataset->add_table(corpus, encoder, hints);
  return dataset;
}

}  // namespace zoo::tabular
