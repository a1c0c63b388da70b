#include "models/transformer/device_decode_state.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "models/ops/buckets.h"
#include "models/ops/fused.h"
#include "zoo/device.h"

namespace zoo::transformer {
namespace {

constexpr std::int64_t least_room = 64;
constexpr std::int64_t least_table_rows = 512;
/// Up to so many rows, a product takes as long as reading its weights does, so coarse buckets cost nothing.
constexpr std::int64_t rows_for_free = 128;

/// A plan has these for each row: a token, its position, its row of the cache, and two reaches of three
/// numbers. The histories follow.
constexpr std::int64_t numbers_per_row = 9;

std::int64_t rows_in_bucket(std::int64_t count) {
  return ops::bucket_of(count, count <= rows_for_free ? 1 : 4);
}

}  // namespace

bool DeviceDecodeState::suits(const Decoder& decoder) {
  return ops::has_row_attention(decoder.embedding().weight,
                                decoder.config().attention_width() / decoder.config().heads);
}

DeviceDecodeState::DeviceDecodeState(const Decoder& its_decoder) : DecodeState(its_decoder) {
  if (!decoder.is_frozen()) _graphs.stop();  // They would not outlive this one search.
}

void DeviceDecodeState::restart() {
  forget_hypotheses();
  _memory_spans.clear();
}

void DeviceDecodeState::reserve(KeyTable& table, std::int64_t rows, std::int64_t longest) {
  if (rows <= table.rows && longest <= table.room) return;
  _graphs.clear();
  table.room = std::max(table.room, ops::bucket_of(std::max(longest, least_room), 1));
  if (rows <= table.rows) return;
  // A long memory comes all at once, and a past little by little.
  const std::int64_t larger_rows =
      ops::bucket_of(std::max(rows, least_table_rows), &table == &_memory ? 4 : 1);
  const at::Tensor& like = decoder.embedding().weight;
  table.layers.resize(decoder.layers().size());
  for (at::Tensor& layer : table.layers) {
    at::Tensor larger =
        like.new_empty({larger_rows, 2 * decoder.config().attention_width()}, ops::product_type(like));
    if (layer.defined()) larger.narrow(0, 0, layer.size(0)).copy_(layer);
    layer = std::move(larger);
  }
  table.rows = larger_rows;
}

std::int64_t DeviceDecodeState::first_free_row(std::int64_t count) const {
  std::vector<ops::Ragged::Span> taken;
  taken.reserve(_memory_spans.size());
  for (const auto& [input, span] : _memory_spans) taken.push_back(span);
  std::ranges::sort(taken, {}, &ops::Ragged::Span::begin);
  std::int64_t row = 0;
  for (const auto [begin, size] : taken) {
    if (row + count <= begin) break;
    row = begin + size;
  }
  return row;
}

void DeviceDecodeState::add_memory(std::int64_t first, const Sequences& memory) {
  TORCH_CHECK(memory.spans.is_dense(), "a decoder's memory has no gaps");
  std::vector<std::int64_t> places(memory.spans.rows());
  for (std::int64_t input = first; const auto [begin, size] : memory.spans) {
    const std::int64_t row = first_free_row(size);
    _memory_spans[input++] = {row, size};
    std::iota(places.begin() + begin, places.begin() + begin + size, row);
  }
  reserve(_memory, std::ranges::max(places) + 1, memory.spans.longest());
  const at::Tensor rows = memory.rows.narrow(0, 0, memory.spans.rows()).to(_memory.layers[0].dtype());
  const at::Tensor on_device = to_device(at::tensor(places), rows.device());
  for (std::size_t i = 0; i < _memory.layers.size(); ++i) {
    _memory.layers[i].index_copy_(0, on_device, decoder.layers()[i]->cross_attention->keys_values(rows));
  }
}

void DeviceDecodeState::upload_plan(const Queries& queries, std::int64_t rows) {
  const at::Tensor& history = queries.cached.history;
  const at::Tensor plan = at::empty({(numbers_per_row * rows) + history.numel()}, at::kLong);
  auto* numbers = plan.data_ptr<std::int64_t>();
  const std::int64_t* added = queries.cached.added.const_data_ptr<std::int64_t>();
  for (std::int64_t row = 0, sequence = 0; row < rows; ++row) {
    const std::int64_t query = std::min(row, history.size(0) - 1);  // The last also fills the bucket.
    if (query == queries.spans[sequence].begin + queries.spans[sequence].size) ++sequence;
    const std::int64_t position = queries.positions[query];
    const auto [begin, size] = _memory_spans.at(queries.inputs[sequence]);
    numbers[row] = queries.tokens[query];
    numbers[rows + row] = position;
    numbers[(2 * rows) + row] = added[query];
    std::ranges::copy(std::array{((query + 1) * history.size(1)) - position - 1, position + 1, position},
                      numbers + (3 * (rows + row)));
    std::ranges::copy(std::array<std::int64_t, 3>{begin, size, 0}, numbers + (3 * ((2 * rows) + row)));
  }
  std::copy_n(history.const_data_ptr<std::int64_t>(), history.numel(), numbers + (numbers_per_row * rows));

  if (const std::int64_t size = rows * (numbers_per_row + _past.room);
      !_plan.defined() || _plan.numel() < size) {
    _graphs.clear();
    _plan = _past.layers[0].new_empty({size}, at::kLong);
  }
  _plan.narrow(0, 0, plan.numel()).copy_(to_device(plan, _plan.device()));
}

search::Step DeviceDecodeState::run_plan(std::int64_t rows, Wanted wanted) {
  const auto columns = [&](std::int64_t first, std::int64_t count) {
    return _plan.narrow(0, first * rows, count * rows);
  };
  _added = columns(2, 1);
  _past_reach = {columns(3, 3).view({rows, 3}), _plan.slice(0, numbers_per_row * rows), _past.room};
  _memory_reach = {columns(6, 3).view({rows, 3}), {}, _memory.room};
  return run_layers(decoder.embedding().step(columns(0, 1), columns(1, 1), _places), _past.room, wanted);
}

search::Step DeviceDecodeState::run(const Queries& queries, Wanted wanted) {
  const std::int64_t count = std::ssize(queries.tokens);
  const std::int64_t longest = queries.cached.history.size(1);
  const std::int64_t room = _past.room;
  reserve(_past, queries.cached.capacity, longest);
  if (_past.room != room) _places = decoder.embedding().places(_past.room);
  TORCH_CHECK(!_places.defined() || longest <= _places.size(0), "the model knows only ", _places.size(0),
              " positions");

  const bool is_plain = wanted == Wanted::Nothing || _graphs.has_stopped();
  const std::int64_t rows = is_plain ? count : rows_in_bucket(count);
  upload_plan(queries, rows);
  if (wanted == Wanted::Nothing) return run_plan(rows, wanted);  // It gives nothing to try a graph by.
  const Graphs::Tensors results =
      _graphs.run({rows, static_cast<std::int64_t>(wanted)}, {}, [&](const Graphs::Tensors&) {
        const search::Step step = run_plan(rows, wanted);
        return Graphs::Tensors{step.scores, step.attention};
      });

  search::Step step;
  if (results[0].defined()) step.scores = results[0].narrow(0, 0, count);
  if (!results[1].defined()) return step;
  const auto source_of = [&](std::int64_t input) { return _memory_spans.at(input).size; };
  step.attention =
      results[1].narrow(0, 0, count).narrow(1, 0, source_of(std::ranges::max(queries.inputs, {}, source_of)));
  return step;
}

ops::AttentionOutput DeviceDecodeState::attend_to_past(std::size_t layer, const at::Tensor& queries,
                                                       const at::Tensor& keys_values,
                                                       const ops::AttentionOptions& options) {
  return ops::row_attention(queries, _past.layers[layer].index_copy_(0, _added, keys_values), _past_reach,
                            options);
}

ops::AttentionOutput DeviceDecodeState::attend_to_memory(std::size_t layer, const at::Tensor& queries,
                                                         const ops::AttentionOptions& options) {
  return ops::row_attention(queries, _memory.layers[layer], _memory_reach, options);
}

}  // namespace zoo::transformer
