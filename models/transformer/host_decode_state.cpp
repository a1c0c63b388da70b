#include "models/transformer/host_decode_state.h"

#include "models/ops/fused.h"
#include "models/ops/key_cache.h"
#include "zoo/device.h"

namespace zoo::transformer {
namespace {

constexpr std::int64_t first_places = 64;

}  // namespace

HostDecodeState::HostDecodeState(const Decoder& its_decoder)
    : DecodeState(its_decoder),
      _memories(decoder.layers().size(), ops::PackedMemory(decoder.config().heads)),
      _caches(_memories.size()),
      _places(decoder.embedding().places(first_places)) {}

void HostDecodeState::add_memory(std::int64_t first, const Sequences& memory) {
  // A few sequences at a time, so that their keys and values are never all there twice.
  const std::int64_t enough_rows = ops::is_fused(memory.rows) ? 512 : INT64_MAX;
  for (std::size_t next = 0; next < memory.spans.size();) {
    const std::int64_t number = first + static_cast<std::int64_t>(next);
    const std::int64_t begin = memory.spans[next].begin;
    ops::Ragged part;
    do {
      part.add({memory.spans[next].begin - begin, memory.spans[next].size});
    } while (++next < memory.spans.size() && part.rows() < enough_rows);
    const at::Tensor rows = memory.rows.narrow(0, begin, part.rows());
    for (std::size_t i = 0; i < _memories.size(); ++i) {
      _memories[i].add(number, decoder.layers()[i]->cross_attention->keys_values(rows), part);
    }
  }
}

void HostDecodeState::forget_memory(std::int64_t input) {
  for (ops::PackedMemory& memory : _memories) memory.remove(input);
}

search::Step HostDecodeState::run(const Queries& queries, Wanted wanted) {
  const std::int64_t longest = queries.cached.history.size(1);
  if (_places.defined() && longest > _places.size(0)) _places = decoder.embedding().places(2 * longest);
  const ops::Workspace::Use use(_workspace);
  at::Tensor embedded = decoder.embedding().step(queries.tokens, queries.positions, _places);
  _queries = &queries;
  _cached = {queries.cached.capacity, to_device(queries.cached.added, embedded.device()),
             to_device(queries.cached.history, embedded.device())};
  return run_layers(std::move(embedded), longest, wanted);
}

ops::AttentionOutput HostDecodeState::attend_to_past(std::size_t layer, const at::Tensor& queries,
                                                     const at::Tensor& keys_values,
                                                     const ops::AttentionOptions& options) {
  at::Tensor& cache = _caches[layer];
  if (!cache.defined() || cache.size(0) < _cached.capacity) {
    at::Tensor larger = ops::empty_cache(keys_values, _cached.capacity);
    if (cache.defined()) larger.narrow(0, 0, cache.size(0)).copy_(cache);
    cache = std::move(larger);
  }
  ops::store_in_cache(keys_values, cache, _cached.added);
  return ops::cached_attention(queries, cache, _cached.history, options);
}

ops::AttentionOutput HostDecodeState::attend_to_memory(std::size_t layer, const at::Tensor& queries,
                                                       const ops::AttentionOptions& options) {
  return _memories[layer].attend(queries, _queries->spans, _queries->inputs, options);
}

}  // namespace zoo::transformer
