#include "models/transformer/decoder_steps.h"

#include "zoo/device.h"
#include "zoo/turns.h"

namespace zoo::transformer {
namespace {

constexpr std::int64_t first_places = 64;

}  // namespace

DecoderSteps::DecoderSteps(const Decoder& decoder)
    : _decoder(decoder), _caches(decoder._layers.size()), _places(decoder._embedding->places(first_places)) {
  for (const auto& layer : decoder._layers) _memories.push_back(layer->cross_attention->empty_memory());
  if (decoder._distance_bias) _bias_table = decoder._distance_bias->table();
}

void DecoderSteps::add_memory(std::int64_t first, const Sequences& memory) {
  for (std::size_t i = 0; i < _memories.size(); ++i) {
    _decoder._layers[i]->cross_attention->pack(memory, first, _memories[i]);
  }
}

void DecoderSteps::keep_only(std::vector<std::int64_t> inputs) {
  for (const std::int64_t input : _inputs) {
    if (std::ranges::binary_search(inputs, input)) continue;
    for (ops::PackedMemory& memory : _memories) memory.remove(input);
  }
  _inputs = std::move(inputs);
}

at::Tensor DecoderSteps::advance(std::span<const search::Row> rows, at::Tensor* attention) {
  CacheRows cached = _history.extend(rows);
  const std::int64_t longest = cached.history.size(1);
  if (_places.defined() && longest > _places.size(0)) _places = _decoder._embedding->places(2 * longest);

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
  keep_only(std::move(inputs));

  x.rows = _decoder._embedding->step(tokens, _history.positions(), _places);
  cached.added = to_device(cached.added, x.rows.device());
  cached.history = to_device(cached.history, x.rows.device());
  const at::Tensor bias =
      _bias_table.defined() ? DistanceBias::scores(_bias_table, std::ssize(rows), longest) : _bias_table;
  for (std::size_t i = 0; i < _caches.size(); ++i) {
    const DecoderLayer& layer = *_decoder._layers[i];
    x.rows = layer.attention->step(x.rows, _caches[i], cached, bias);
    x.rows =
        layer.cross_attention->step(x, _memories[i], _inputs, i + 1 == _caches.size() ? attention : nullptr);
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
