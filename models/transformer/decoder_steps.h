#pragma once

#include "models/search/beam_search.h"
#include "models/transformer/decoder.h"

namespace zoo::transformer {

/// Runs a decoder one token at a time, over cached keys and values.
class DecoderSteps : public search::StepModel {
 public:
  /// The memory has one sequence for each of the search's inputs.
  DecoderSteps(const Decoder& decoder, const Sequences& memory);

  search::Step step(std::span<const search::Row> rows, bool with_attention) override;

 private:
  void extend_history(std::span<const search::Row> rows);

  const Decoder& _decoder;
  ops::Ragged _memory_spans;
  std::vector<at::Tensor> _projected_memory;  // By layer, as the caches.
  std::vector<KeyValueCache> _caches;
  at::Tensor _history =
      at::empty({0, 0}, at::kLong);  // [rows, steps]: each row's past, as rows of the caches.
  std::int64_t _cached_rows = 0;
};

}  // namespace zoo::transformer
