#pragma once

#include <memory>

#include "models/transformer/decode_state.h"

namespace zoo::transformer {

/// Runs a decoder one token at a time, over cached keys and values.
class DecoderSteps : public search::StepModel {
 public:
  /// For a search whose inputs join as it goes; see `add_memory`.
  explicit DecoderSteps(const Decoder& decoder);
  /// The memory has one sequence for each of the search's inputs.
  DecoderSteps(const Decoder& decoder, const Sequences& memory) : DecoderSteps(decoder) {
    add_memory(0, memory);
  }
  DecoderSteps(const DecoderSteps&) = delete;
  DecoderSteps& operator=(const DecoderSteps&) = delete;
  ~DecoderSteps() override;

  /// That of the inputs from `first` on. Each is freed when its input has no more rows.
  void add_memory(std::int64_t first, const Sequences& memory) { _state->add_memory(first, memory); }

  search::Step step(std::span<const search::Row> rows, bool with_attention) override;
  void prefill(std::span<const search::Row> rows, std::span<const search::Token> more) override;

 private:
  std::shared_ptr<DecodeState> _state;
  const IdleStates* _shelf = nullptr;  // Where the state waits for the next search, if it is worth keeping.
};

}  // namespace zoo::transformer
