#include "models/ops/packed_memory.h"

#include "models/ops/attention_heads.h"
#include "models/ops/fused.h"
#include "models/ops/int8_attention.h"
#include "models/ops/key_cache.h"
#include "models/ops/workspace.h"

namespace zoo::ops {
namespace {

/// A sequence with this many keys is laid out by head, for products that serve a whole beam at once.
constexpr std::int64_t long_from = 192;

}  // namespace

void PackedMemory::add(std::int64_t first, const at::Tensor& keys_values, const Ragged& spans) {
  const kernels::Kernels kernels = kernels::best_kernels();
  const std::int64_t width = keys_values.size(1) / 2;
  const std::int64_t size = width / _heads;
  std::vector<Sequence*> added;
  for (const auto [begin, length] : spans) {
    Sequence& sequence = _sequences[first + std::ssize(added)] = {length};
    added.push_back(&sequence);
    if (!is_fused(keys_values)) {
      sequence.values = keys_values.narrow(0, begin, length);
    } else if (length < long_from) {
      sequence.values = empty_cache(keys_values, length);
      store_in_cache(keys_values.narrow(0, begin, length), sequence.values);
    } else if (Int8Head::suits(length)) {
      sequence.int8_heads.resize(_heads);
    } else {
      sequence.values = at::empty({_heads, kernels.pack_head({.keys = length, .size = size}, {}, nullptr)});
    }
  }
  if (!is_fused(keys_values) || spans.longest() < long_from) return;

  const kernels::HeadTensors all{.keys = rows_of(keys_values), .values = rows_of(keys_values, width)};
  for_each_head(spans.size() * _heads, keys_values.size(0) * _heads, [&](std::int64_t task) {
    Sequence& sequence = *added[task / _heads];
    if (sequence.length < long_from) return;
    const kernels::HeadShape shape{.keys = sequence.length, .size = size};
    const kernels::HeadTensors head =
        select_head(all, task % _heads, _heads, size, 0, spans[task / _heads].begin);
    if (sequence.values.defined()) {
      kernels.pack_head(shape, head, rows_of(sequence.values)[task % _heads]);
    } else {
      sequence.int8_heads[task % _heads] = std::make_shared<Int8Head>(shape, head);
    }
  });
}

void PackedMemory::join(const std::vector<std::int64_t>& sequences) {
  std::vector<at::Tensor> parts;
  parts.reserve(sequences.size());
  for (const std::int64_t number : sequences) parts.push_back(_sequences.at(number).values);
  _joined = at::cat(parts);
  _joined_sequences = sequences;
  _joined_spans = {};
  for (const std::int64_t number : sequences) {
    Sequence& sequence = _sequences.at(number);
    sequence.values = _joined.narrow(0, _joined_spans.rows(), sequence.length);  // Frees the former copy.
    _joined_spans.append(sequence.length);
  }
}

AttentionOutput PackedMemory::attend(const at::Tensor& queries, const Ragged& query_spans,
                                     const std::vector<std::int64_t>& sequences,
                                     const AttentionOptions& options) {
  if (!is_fused(queries)) {
    if (sequences != _joined_sequences) join(sequences);
    return cross_attention(queries, query_spans, _joined, _joined_spans, options);
  }
  std::vector<const Sequence*> chosen;
  chosen.reserve(sequences.size());
  std::int64_t longest = 0;
  for (const std::int64_t number : sequences) {
    longest = std::max(longest, chosen.emplace_back(&_sequences.at(number))->length);
  }
  AttentionOutput out{.context = scratch(queries.sizes())};
  if (options.returns_weights) out.weights = at::zeros({queries.size(0), _heads, longest});
  const kernels::Kernels kernels = kernels::best_kernels();
  const kernels::HeadTensors all{
      .queries = rows_of(queries), .context = rows_of(out.context), .weights = rows_of(out.weights)};
  const std::int64_t size = queries.size(1) / _heads;
  for_each_head(sequences.size() * _heads, queries.size(0) * longest * _heads, [&](std::int64_t task) {
    const Ragged::Span from = query_spans[task / _heads];
    const Sequence& sequence = *chosen[task / _heads];
    if (sequence.length < long_from) {
      // Its tasks share out the queries in place of the heads.
      for (std::int64_t query = task % _heads; query < from.size; query += _heads) {
        kernels.attend_past({1, sequence.length, size, static_cast<float>(options.scale)}, _heads,
                            select_head(all, 0, _heads, size, from.begin + query, 0),
                            past_in(sequence.values, _heads * size));
      }
      return;
    }
    const kernels::HeadShape shape{from.size, sequence.length, size, static_cast<float>(options.scale)};
    kernels::HeadTensors head = select_head(all, task % _heads, _heads, size, from.begin, 0);
    if (sequence.values.defined()) {
      head.packed = rows_of(sequence.values)[task % _heads];
      kernels.attend(shape, head);
    } else {
      sequence.int8_heads[task % _heads]->attend(shape, head);
    }
  });
  return out;
}

}  // namespace zoo::ops
