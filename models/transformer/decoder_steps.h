#pragma once

#include "models/ops/workspace.h"
#include "models/transformer/cache_history.h"
#include "models/transformer/decoder.h"

namespace zoo::transformer {

/// Runs a decoder one token at a time, over cached keys and values. On the CPU a step allocates no tensor,
/// but for the caches growing now and then.
class DecoderSteps : public search::StepModel {
 public:
  /// For a search whose inputs join as it goes; see `add_memory`.
  explicit DecoderSteps(const Decoder& decoder);
  /// The memory has one sequence for each of the search's inputs.
  DecoderSteps(const Decoder& decoder, const Sequences& memory) : DecoderSteps(decoder) {
    add_memory(0, memory);
  }

  /// That of the inputs from `first` on. Each is freed when its input has no more rows.
  void add_memory(std::int64_t first, const Sequences& memory);

  search::Step step(std::span<const search::Row> rows, bool with_attention) override;
  void feed(std::span<const search::Row> rows) override;

 private:
  /// The last layer's states.
  at::Tensor advance(std::span<const search::Row> rows, at::Tensor* attention);
  void keep_only(std::vector<std::int64_t> inputs);

  const Decoder& _decoder;
  std::vector<ops::PackedMemory> _memories;  // By layer, as the caches.
  std::vector<at::Tensor> _caches;
  at::Tensor _places;  // These two are undefined if the decoder has none.
  at::Tensor _bias_table;
  CacheHistory _history;
  std::vector<std::int64_t> _inputs;  // Of the last step.
  ops::Workspace _workspace;
};

}  // namespace zoo::transformer
