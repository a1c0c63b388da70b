#include <cmath>

#include "models/ops/dropout.h"
#include "models/speech/recogniser.h"
#include "models/transformer/lstm.h"
#include "zoo/device.h"

namespace zoo::speech {
namespace {

using transformer::Lstm;

/// The encoder's output, padded: [sequences, frames, ...].
struct PaddedMemory {
  at::Tensor values;
  at::Tensor keys;
  at::Tensor is_padding;
};

struct SpellerState {
  std::vector<Lstm::State> layers;
  at::Tensor context;
};

/// The first LSTM reads the last token and context, and asks one additive attention head. The others and the
/// output get the new context too.
class Speller : public Decoder {
 public:
  Speller(const Config& config, std::int64_t memory_width)
      : _dropout(config.layer.dropout),
        _embedding(register_parameter("embedding",
                                      at::empty({config.vocabulary, config.embedding}).uniform_(-1, 1))),
        _keys(add<Linear>("keys", memory_width, config.attention)),
        _query(add<Linear>("query", config.layer.width, config.attention)),
        _score(register_parameter("score", at::randn({config.attention}) / std::sqrt(config.attention))),
        _output(add<Linear>("output", config.layer.width + memory_width, config.vocabulary)) {
    for (std::int64_t layer = 0; layer < config.decoder_layers; ++layer) {
      _layers.push_back(add<Lstm>("layer" + std::to_string(layer),
                                  (layer == 0 ? config.embedding : config.layer.width) + memory_width,
                                  config.layer.width));
    }
  }

  ops::SequenceLoss loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                         double smoothing) const override {
    const PaddedMemory padded = pad(memory);
    SpellerState state = start(padded, 1);
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> contexts;
    for (const at::Tensor& embedded : tokens.spans.pad(_embedding.index_select(0, tokens.rows)).unbind(1)) {
      attend(embedded, padded, state);
      outputs.push_back(state.layers[0].output);
      contexts.push_back(state.context);
    }
    // Nothing above the first layer feeds back, so it takes all steps at once.
    const at::Tensor context = at::stack(contexts, 1);
    at::Tensor x = at::stack(outputs, 1);
    for (const auto& layer : std::span(_layers).subspan(1)) x = (*layer)(at::cat({x, context}, 2));
    x = ops::dropout(tokens.spans.unpad(at::cat({x, context}, 2)), in_training(_dropout));
    return ops::projected_loss(x, _output->merged_weight(), _output->bias, targets, smoothing);
  }

  std::unique_ptr<search::StepModel> steps(const Sequences& memory) const override {
    return std::make_unique<Steps>(*this, memory);
  }

 private:
  class Steps : public search::StepModel {
   public:
    Steps(const Speller& speller, const Sequences& memory)
        : _speller(speller),
          _memory(speller.pad(memory)),
          _state(speller.start(_memory, speller._layers.size())) {}

    search::Step step(std::span<const search::Row> rows, bool /*with_attention*/) override {
      const auto column = [&](std::int64_t search::Row::* field) {
        std::vector<std::int64_t> values;
        for (const search::Row& row : rows) values.push_back(row.*field);
        return to_device(at::tensor(values), _memory.values.device());
      };
      const at::Tensor inputs = column(&search::Row::input);
      const at::Tensor parents = std::exchange(_is_first, false) ? inputs : column(&search::Row::parent);
      for (Lstm::State& layer : _state.layers) {
        layer = {layer.output.index_select(0, parents), layer.cell.index_select(0, parents)};
      }
      _state.context = _state.context.index_select(0, parents);
      if (!_inputs.defined() || !at::equal(inputs, _inputs)) {
        _inputs = inputs;
        _by_row = {_memory.values.index_select(0, inputs), _memory.keys.index_select(0, inputs),
                   _memory.is_padding.index_select(0, inputs)};
      }

      const at::Tensor weights =
          _speller.attend(_speller._embedding.index_select(0, column(&search::Row::token)), _by_row, _state);
      for (std::size_t i = 1; i < _state.layers.size(); ++i) {
        _state.layers[i] = _speller._layers[i]->step(
            at::cat({_state.layers[i - 1].output, _state.context}, 1), _state.layers[i]);
      }
      return {(*_speller._output)(at::cat({_state.layers.back().output, _state.context}, 1)), weights};
    }

   private:
    const Speller& _speller;
    PaddedMemory _memory;
    SpellerState _state;
    bool _is_first = true;
    at::Tensor _inputs;
    PaddedMemory _by_row;
  };

  PaddedMemory pad(const Sequences& memory) const {
    return {memory.spans.pad(memory.rows), memory.spans.pad((*_keys)(memory.rows)),
            memory.spans.is_real(memory.rows.device()).logical_not()};
  }

  SpellerState start(const PaddedMemory& memory, std::size_t layers) const {
    const std::int64_t rows = memory.values.size(0);
    return {std::vector(layers, _layers[0]->start(rows)),
            memory.values.new_zeros({rows, memory.values.size(2)})};
  }

  /// Moves the first layer and the context on, and returns the weights.
  at::Tensor attend(const at::Tensor& embedded, const PaddedMemory& memory, SpellerState& state) const {
    state.layers[0] = _layers[0]->step(at::cat({embedded, state.context}, 1), state.layers[0]);
    const at::Tensor scores =
        (memory.keys + (*_query)(state.layers[0].output).unsqueeze(1)).tanh_().matmul(_score);
    at::Tensor weights = scores.masked_fill(memory.is_padding, -INFINITY).softmax(1);
    state.context = weights.unsqueeze(1).bmm(memory.values).squeeze(1);
    return weights;
  }

  double _dropout;
  at::Tensor _embedding;
  std::shared_ptr<Linear> _keys;
  std::shared_ptr<Linear> _query;
  at::Tensor _score;
  std::shared_ptr<Linear> _output;
  std::vector<std::shared_ptr<Lstm>> _layers;
};

}  // namespace

std::shared_ptr<Decoder> make_speller(const Config& config, std::int64_t memory_width) {
  return std::make_shared<Speller>(config, memory_width);
}

}  // namespace zoo::speech
