#pragma once

#include <map>

#include "models/ops/attention.h"

namespace zoo::ops {

class Int8Head;

/// An encoder's keys and values, laid out for the many steps of decoding that read them all. Sequences come
/// and go, under numbers of the caller's. It has no gradient.
class PackedMemory {
 public:
  explicit PackedMemory(std::int64_t heads) : _heads(heads) {}

  /// The sequences of `keys_values` [.., 2 * width] get the numbers from `first` on.
  void add(std::int64_t first, const at::Tensor& keys_values, const Ragged& spans);
  void remove(std::int64_t sequence) { _sequences.erase(sequence); }

  /// The queries of span i attend to sequence `sequences[i]`.
  AttentionOutput attend(const at::Tensor& queries, const Ragged& query_spans,
                         const std::vector<std::int64_t>& sequences, const AttentionOptions& options);

 private:
  struct Sequence {
    std::int64_t length = 0;
    at::Tensor
        values;  // A key cache, or if long and fused, [heads, packed size]; undefined if that is in int8.
    std::vector<std::shared_ptr<const Int8Head>> int8_heads;
  };

  /// Without a fused kernel, the sequences in use stand in one tensor, which changes only when they do.
  void join(const std::vector<std::int64_t>& sequences);

  std::int64_t _heads;
  std::map<std::int64_t, Sequence> _sequences;
  std::vector<std::int64_t> _joined_sequences;
  at::Tensor _joined;
  Ragged _joined_spans;
};

}  // namespace zoo::ops
