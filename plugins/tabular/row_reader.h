#pragma once

#include "plugins/tabular/output/writer.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// Gives a table's rows as items. They are parsed only in `encode`, so that all threads share that work.
class RowReader : public ItemReader {
 public:
  /// It refers to `setup`, and its items refer to it. See TableOptions for `first_row`.
  RowReader(const InputFile& file, const Setup& setup, std::optional<std::int64_t> first_row = {});

  std::optional<Item> next() override;

  /// Writes an item's features, and adds to `results` all that goes with it but the estimates.
  static void encode(const Item& item, const RowEncoder& encoder, std::span<float> features,
                     RowEncoder::Buffers& buffers, Estimates& results);
  static const RowReader& of(const Item& item);
  static std::string locate(const Item& item);

  /// What `encode` starts from.
  Estimates no_estimates() const { return {.file = file_name(), .text_ids = _text_ids}; }
  const std::string& file_name() const { return _layout.format.name; }

 private:
  const Setup& _setup;
  std::unique_ptr<TableSource> _table;
  Layout _layout;
  std::vector<std::optional<std::size_t>> _ids;
  std::vector<std::size_t> _text_ids;
  Account _account;
  std::vector<std::size_t> _exposed;
  std::size_t _result_bytes = 32;  // As numbers and as text.
};

}  // namespace zoo::tabular
