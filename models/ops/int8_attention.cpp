#include "models/ops/int8_attention.h"

#include "zoo/weights.h"

namespace zoo::ops {
namespace {

/// Room that the thread keeps.
template <typename Number>
Number* head_room(kernels::Index count) {
  static thread_local std::vector<Number> room;
  if (std::ssize(room) < count) room.resize(count);
  return room.data();
}

std::vector<float> mean_of(kernels::Rows rows, const kernels::HeadShape& shape) {
  std::vector<float> mean(shape.size);
  kernels::best_kernels().add_rows(rows.view(), shape.keys, shape.size, mean.data());
  for (float& sum : mean) sum /= static_cast<float>(shape.keys);
  return mean;
}

}  // namespace

bool Int8Head::suits(kernels::Index keys) {
  return keys >= 192 && wants_int8();
}

Int8Head::Int8Head(const kernels::HeadShape& shape, const kernels::HeadTensors& head)
    : _keys(shape.keys, shape.size), _values(shape.size, shape.keys) {
  // What all keys share moves a query's scores alike, and would only use up their bits.
  std::vector<float> mean = mean_of(head.keys, shape);
  std::vector<float> centred(shape.size);
  for (kernels::Index key = 0; key < shape.keys; ++key) {
    std::transform(head.keys[key], head.keys[key] + shape.size, mean.begin(), centred.begin(), std::minus());
    _keys.set_row(key, centred.data());
  }

  // The weights sum to one, so what all values share is a bias. Weights too small to count lose none of it.
  mean = mean_of(head.values, shape);
  constexpr kernels::Index line_floats = 16;
  const kernels::Rows columns{head_room<float>(line_floats * (shape.keys | line_floats)),
                              shape.keys | line_floats};
  for (kernels::Index first = 0; first < shape.size; first += line_floats) {
    const kernels::Index count = std::min(line_floats, shape.size - first);
    for (kernels::Index key = 0; key < shape.keys; ++key) {
      for (kernels::Index i = 0; i < count; ++i) {
        columns[i][key] = head.values[key][first + i] - mean[first + i];
      }
    }
    for (kernels::Index i = 0; i < count; ++i) _values.set_row(first + i, columns[i], mean[first + i]);
  }
}

void Int8Head::attend(const kernels::HeadShape& shape, const kernels::HeadTensors& head) const {
  constexpr kernels::Index queries_at_once = 24;  // Their scores stay in the second cache.
  const kernels::Kernels kernels = kernels::best_kernels();
  const kernels::Index stride = kernels::round_up(shape.keys, kernels::row_padding) | kernels::row_padding;
  const kernels::Rows scores{head_room<float>(queries_at_once * stride), stride};
  auto* bytes = head_room<std::int8_t>(queries_at_once * std::max(_keys.row_bytes(), _values.row_bytes()));
  for (kernels::Index first = 0; first < shape.queries; first += queries_at_once) {
    const kernels::Index count = std::min(queries_at_once, shape.queries - first);
    for (kernels::Index row = 0; row < count; ++row) {
      _keys.quantise(head.queries[first + row], bytes + (row * _keys.row_bytes()));
    }
    _keys.multiply(bytes, count, {.out = scores});
    for (kernels::Index row = 0; row < count; ++row) {
      const float share = 1 / kernels.exponentiate_roughly(scores[row], shape.keys, shape.scale);
      _values.quantise(scores[row], bytes + (row * _values.row_bytes()), share);
      if (head.weights.data == nullptr) continue;
      std::transform(scores[row], scores[row] + shape.keys, head.weights[first + row],
                     [&](float weight) { return weight * share; });
    }
    _values.multiply(bytes, count, {.out = {head.context[first], head.context.stride}});
  }
}

}  // namespace zoo::ops
