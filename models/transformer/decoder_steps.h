#pragma once

#include "models/ops/workspace.h"
#include "models/search/beam_search.h"
#include "models/transformer/decoder.h"

namespace zoo::transformer {

/// Runs a decoder one token at a time, over cached keys and values. On the CPU a step allocates no tensor,
/// but for the caches doubling now and then.
class DecoderSteps : public search::StepModel {
 public:
  /// The memory has one sequence for each of the search's inputs.
  DecoderSteps(const Decoder& decoder, const Sequences& memory);

  search::Step step(std::span<const search::Row> rows, bool with_attention) override;
  void feed(std::span<const search::Row> rows) override;

 private:
  /// The last layer's states.
  at::Tensor advance(std::span<const search::Row> rows, at::Tensor* attention);
  void extend_history(std::span<const search::Row> rows);

  const Decoder& _decoder;
  std::vector<ops::PackedMemory> _memories;  // By layer, as the caches.
  std::vector<KeyValueCache> _caches;
  at::Tensor _places;  // These two are undefined if the decoder has none.
  at::Tensor _bias_table;
  at::Tensor _history =
      at::empty({0, 0}, at::kLong);  // [rows, steps]: each row's past, as rows of the caches.
  std::int64_t _cached_rows = 0;
  ops::Workspace _workspace;
};

}  // namespace zoo::transformer
