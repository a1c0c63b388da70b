#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/transformer/cache_history.h"
#include "models/transformer/decoder.h"

namespace zoo::transformer {

/// What a decoder keeps from one step of a search to the next: the keys and values of its hypotheses' pasts,
/// and those of each input's memory. The kinds differ in where they keep them.
class DecodeState {
 public:
  enum class Wanted : std::uint8_t { Nothing, Scores, ScoresAndAttention };

  explicit DecodeState(const Decoder& its_decoder) : decoder(its_decoder) {}
  virtual ~DecodeState() = default;

  /// That of the inputs from `first` on. Each is freed when its input has no more rows.
  virtual void add_memory(std::int64_t first, const Sequences& memory) = 0;

  /// Reads each row's token, and then those of `more`, in one pass. Only without them can anything be wanted.
  search::Step advance(std::span<const search::Row> rows, std::span<const search::Token> more, Wanted wanted);

 protected:
  /// The tokens of one pass.
  struct Queries {
    std::vector<search::Token> tokens;
    std::span<const std::int64_t> positions;
    ops::Ragged spans;  ///< Of those that share an input, and so its memory.
    std::vector<std::int64_t> inputs;
    CacheRows cached;  ///< On the CPU.
  };

  /// From the embedded tokens, none of which has more than `longest` keys.
  search::Step run_layers(at::Tensor embedded, std::int64_t longest, Wanted wanted);

  /// For another search.
  void forget_hypotheses();

  const Decoder& decoder;

 private:
  virtual search::Step run(const Queries& queries, Wanted wanted) = 0;
  virtual void forget_memory(std::int64_t input) = 0;

  /// These two are for `run_layers`. The first gets a query with its key and value, and must store those.
  virtual ops::AttentionOutput attend_to_past(std::size_t layer, const at::Tensor& queries,
                                              const at::Tensor& keys_values,
                                              const ops::AttentionOptions& options) = 0;
  virtual ops::AttentionOutput attend_to_memory(std::size_t layer, const at::Tensor& queries,
                                                const ops::AttentionOptions& options) = 0;

  at::Tensor _bias_table = decoder.distance_table();
  CacheHistory _history;
  std::vector<std::int64_t> _inputs;  // Of the last step.
};

}  // namespace zoo::transformer
