#include "models/transformer/decoder_steps.h"

#include "zoo/device.h"
#include "zoo/turns.h"

namespace zoo::transformer {
namespace {

constexpr std::int64_t first_places = 64;

}  // namespace

DecoderSteps::DecoderSteps(const Decoder& decoder, const Sequences& memory)
    : _decoder(decoder), _caches(decoder._layers.size()), _places(decoder._embedding->places(first_places)) {
  for (const auto& layer : decoder._layers) _memories.push_back(layer->cross_attention->pack(memory));
  if (decoder._distance_bias) _bias_table = decoder._distance_bias->table();
}

void DecoderSteps::extend_history(std::span<const search::Row> rows) {
  const std::int64_t steps = _history.size(1);
  const at::Tensor longer = ops::scratch({std::ssize(rows), steps + 1}, at::kLong);
  const std::int64_t* before = _history.const_data_ptr<std::int64_t>();
  std::int64_t* next = longer.data_ptr<std::int64_t>();
  for (const search::Row& row : rows) {
    next = std::copy_n(before + (row.parent * steps), steps, next);
    *next++ = _cached_rows++;
  }
  _history = longer;
}

at::Tensor DecoderSteps::advance(std::span<const search::Row> rows, at::Tensor* attention) {
  const std::int64_t position = _history.size(1);
  extend_history(rows);
  if (_places.defined() && position == _places.size(0)) _places = _decoder._embedding->places(2 * position);

  // The hypotheses of one input are the queries of one sequence, so they share its memory.
  std::vector<search::Token> tokens;
  std::vector<std::int64_t> inputs;
  Sequences x;
  for (std::size_t first = 0; first < rows.size(); first = tokens.size()) {
    while (tokens.size() < rows.size() && rows[tokens.size()].input == rows[first].input) {
      tokens.push_back(rows[tokens.size()].token);
    }
    x.spans.append(static_cast<std::int64_t>(tokens.size() - first));
    inputs.push_back(rows[first].input);
  }

  x.rows = _decoder._embedding->step(tokens, _places.defined() ? _places[position] : _places);
  const at::Tensor history = to_device(_history, x.rows.device());
  const at::Tensor bias =
      _bias_table.defined() ? DistanceBias::scores(_bias_table, std::ssize(rows), position + 1) : _bias_table;
  for (std::size_t i = 0; i < _caches.size(); ++i) {
    const DecoderLayer& layer = *_decoder._layers[i];
    x.rows = layer.attention->step(x.rows, _caches[i], history, bias);
    x.rows =
        layer.cross_attention->step(x, _memories[i], inputs, i + 1 == _caches.size() ? attention : nullptr);
    x.rows = (*layer.feed_forward)(x.rows);
  }
  return x.rows;
}

search::Step DecoderSteps::step(std::span<const search::Row> rows, bool with_attention) {
  give_way();
  const ops::Workspace::Use use(_workspace);
  search::Step result;
  result.scores =
      (*_decoder._output)(_decoder.close(advance(rows, with_attention ? &result.attention : nullptr)));
  return result;
}

void DecoderSteps::feed(std::span<const search::Row> rows) {
  give_way();
  const ops::Workspace::Use use(_workspace);
  advance(rows, nullptr);
}

}  // namespace zoo::transformer
