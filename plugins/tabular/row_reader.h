#pragma once

#include "plugins/tabular/insight/sources.h"
#include "plugins/tabular/output/writer.h"
#include "plugins/tabular/table/part.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// Gives a table's rows as items. They are parsed only in `encode`, so that all threads share that work.
class RowReader : public ItemReader {
 public:
  /// It refers to `setup`, and its items refer to it. With `first_row`, the file's rows are a TablePart.
  RowReader(const InputFile& file, const Setup& setup, std::optional<std::int64_t> first_row = {});

  std::optional<Item> next() override;
  bool skip() override;

  /// Writes the features of consecutive items of its own, and gives all else that goes with their estimates.
  Estimates encode(std::span<const Item> items, const RowEncoder& encoder, std::span<float> features) const;
  static const RowReader& of(const Item& item);
  static std::string locate(const Item& item);

  const std::string& file_name() const { return _layout.format.name; }

 private:
  /// An item of a part points to one of these, which takes no allocation. Its place among them is its row.
  struct Handle {
    const RowReader* reader;
  };

  std::size_t row_of(const Item& item) const;
  void add_row(const Record& record, const RowEncoder& encoder, const RowEncoder::Buffers& buffers,
               Estimates& results) const;

  const Setup& _setup;
  std::unique_ptr<TablePart> _part;  // It has this or a table.
  std::unique_ptr<TableSource> _table;
  std::vector<Handle> _handles;
  std::size_t _rows_given = 0;
  Layout _layout;
  std::vector<std::optional<std::size_t>> _ids;
  std::vector<std::size_t> _text_ids;
  Account _account;
  std::vector<std::size_t> _exposed;
  std::vector<SourceColumn> _watched;  // For drift: all, or none.
  std::shared_ptr<bool> _is_whole = std::make_shared<bool>(false);
  bool _has_skipped = false;
  std::size_t _result_bytes = 32;  // As numbers and as text.
};

}  // namespace zoo::tabular
