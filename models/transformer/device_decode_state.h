#pragma once

#include <map>

#include "models/ops/row_attention.h"
#include "models/transformer/decode_state.h"
#include "zoo/graphs.h"

namespace zoo::transformer {

/// A GPU's. Its tensors stay in their places, and a step's tokens, lengths and order of hypotheses all come
/// in one upload. So a step's only shape is its number of rows, and a graph serves each bucket of those.
class DeviceDecodeState : public DecodeState {
 public:
  static bool suits(const Decoder& decoder);

  explicit DeviceDecodeState(const Decoder& its_decoder);

  /// For another search, which gets its tensors and its graphs.
  void restart();

  void add_memory(std::int64_t first, const Sequences& memory) override;

 private:
  /// Keys and values, [rows, 2 * width] for each layer.
  struct KeyTable {
    std::vector<at::Tensor> layers;
    std::int64_t rows = 0;
    std::int64_t room = 0;  ///< No query reads more of them.
  };

  search::Step run(const Queries& queries, Wanted wanted) override;
  void forget_memory(std::int64_t input) override { _memory_spans.erase(input); }
  ops::AttentionOutput attend_to_past(std::size_t layer, const at::Tensor& queries,
                                      const at::Tensor& keys_values,
                                      const ops::AttentionOptions& options) override;
  ops::AttentionOutput attend_to_memory(std::size_t layer, const at::Tensor& queries,
                                        const ops::AttentionOptions& options) override;

  /// Makes it hold so many rows, of which a query reads at most `longest`.
  void reserve(KeyTable& table, std::int64_t rows, std::int64_t longest);
  std::int64_t first_free_row(std::int64_t count) const;
  void upload_plan(const Queries& queries, std::int64_t rows);
  search::Step run_plan(std::int64_t rows, Wanted wanted);

  KeyTable _past;
  KeyTable _memory;
  std::map<std::int64_t, ops::Ragged::Span> _memory_spans;  // By input.
  at::Tensor _places;
  at::Tensor _plan;  // Of the step under way, as are the next three, which are parts of it.
  at::Tensor _added;
  ops::Reach _past_reach;
  ops::Reach _memory_reach;
  Graphs _graphs{"a step of decoding"};
};

}  // namespace zoo::transformer
