#include "models/transformer/decoder_steps.h"

#include "zoo/device.h"

namespace zoo::transformer {

DecoderSteps::DecoderSteps(const Decoder& decoder, const Sequences& memory)
    : _decoder(decoder), _memory_spans(memory.spans), _caches(decoder._layers.size()) {
  for (const auto& layer : decoder._layers) {
    _projected_memory.push_back(layer->cross_attention->project(memory.rows));
  }
}

void DecoderSteps::extend_history(std::span<const search::Row> rows) {
  const std::int64_t steps = _history.size(1);
  const at::Tensor longer = at::empty({std::ssize(rows), steps + 1}, at::kLong);
  const std::int64_t* before = _history.const_data_ptr<std::int64_t>();
  std::int64_t* next = longer.data_ptr<std::int64_t>();
  for (const search::Row& row : rows) {
    next = std::copy_n(before + (row.parent * steps), steps, next);
    *next++ = _cached_rows++;
  }
  _history = longer;
}

search::Step DecoderSteps::step(std::span<const search::Row> rows, bool with_attention) {
  const at::Tensor positions = at::full({std::ssize(rows)}, _history.size(1), at::kLong);
  extend_history(rows);

  // The hypotheses of one input are the queries of one sequence, so they share its memory.
  std::vector<search::Token> tokens;
  Sequences x;
  Sequences memory;
  for (std::size_t first = 0; first < rows.size(); first = tokens.size()) {
    while (tokens.size() < rows.size() && rows[tokens.size()].input == rows[first].input) {
      tokens.push_back(rows[tokens.size()].token);
    }
    x.spans.append(static_cast<std::int64_t>(tokens.size() - first));
    memory.spans.add(_memory_spans[rows[first].input]);
  }

  search::Step result;
  const at::Device device = _decoder._embedding->weight.device();
  const at::Tensor history = to_device(_history, device);
  x.rows = (*_decoder._embedding)(to_device(at::tensor(tokens), device), positions);
  for (std::size_t i = 0; i < _caches.size(); ++i) {
    const DecoderLayer& layer = *_decoder._layers[i];
    memory.rows = _projected_memory[i];
    x.rows = layer.attention->step(x.rows, _caches[i], history);
    x.rows = (*layer.cross_attention)(
        x, memory, with_attention && i + 1 == _caches.size() ? &result.attention : nullptr);
    x.rows = (*layer.feed_forward)(x.rows);
  }
  result.log_probabilities = (*_decoder._output)(_decoder.close(x.rows)).log_softmax(1);
  return result;
}

}  // namespace zoo::transformer
