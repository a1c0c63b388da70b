#pragma once

#include "models/teams/pack.h"

namespace zoo::teams {

/// A hash of a key and the element's number, so that it is never stored.
struct DropoutMask {
  const std::int64_t* key;  ///< On the device, where a graph draws it anew. Null drops nothing.
  float rate;

  /// `first` is the number of the pack's first element.
  ZOO_ANYWHERE void apply(Pack& pack, Index first) const {
    if (key == nullptr) return;
    const auto threshold = static_cast<std::uint64_t>(rate * 65536);
    const float gain = 65536.0F / static_cast<float>(65536 - threshold);
    std::uint64_t bits = 0;
    for (int i = 0; i < pack_size; ++i, bits >>= 16U) {
      if (i % 4 == 0) {
        bits = split_mix(static_cast<std::uint64_t>(*key), static_cast<std::uint64_t>(first + i));
      }
      pack[i] = (bits & 0xFFFFU) < threshold ? 0 : pack[i] * gain;
    }
  }

  ZOO_ANYWHERE static std::uint64_t split_mix(std::uint64_t seed, std::uint64_t count) {
    std::uint64_t z = seed + (count * 0x9E3779B97F4A7C15U);
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }
};

/// What a layer norm or an RMS norm shares with its gradients.
template <typename Number>
struct NormRows {
  float* sum;  ///< [rows, width]: what is normalised.
  const float* weight;
  const float* bias;  ///< Null in an RMS norm.
  float* moments;     ///< [rows, 2]: the mean, and one over the deviation.
  Number* rounded;    ///< One of these two is the result, or its gradient.
  float* exact;
  Index width;

  ZOO_ANYWHERE Pack result_at(Index place) const {
    return rounded != nullptr ? load_pack(rounded + place) : load_pack(exact + place);
  }

  ZOO_ANYWHERE Pack standardised(Index row, Index column) const {
    Pack pack = load_pack(sum + (row * width) + column);
    for (float& value : pack) value = (value - moments[2 * row]) * moments[(2 * row) + 1];
    return pack;
  }
};

/// sum = x + dropout(change), and its norm. Without a change, `sum` is given. A task is a row.
template <typename Number>
struct AddNorm : NormRows<Number> {
  const float* x;
  const Number* change;
  DropoutMask dropout;
  float epsilon;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    const Index first = row * this->width;
    const Index own = team.lane * pack_size;  // A lane keeps its columns, so it reads only what it wrote.
    const Index stride = team.size * pack_size;
    const auto count = static_cast<float>(this->width);
    float total = 0;
    for (Index column = own; column < this->width; column += stride) {
      for (const float value : add(first + column)) total += value;
    }
    const float mean = this->bias == nullptr ? 0 : team.sum(total) / count;
    float squares = 0;
    for (Index column = own; column < this->width; column += stride) {
      for (const float value : load_pack(this->sum + first + column)) {
        squares += (value - mean) * (value - mean);
      }
    }
    const float gain = 1 / sqrtf((team.sum(squares) / count) + epsilon);

    for (Index column = own; column < this->width; column += stride) {
      Pack pack = load_pack(this->sum + first + column);
      const Pack weights = load_pack(this->weight + column);
      const Pack biases = this->bias == nullptr ? Pack{} : load_pack(this->bias + column);
      for (int i = 0; i < pack_size; ++i) pack[i] = ((pack[i] - mean) * gain * weights[i]) + biases[i];
      this->rounded != nullptr ? store_pack(pack, this->rounded + first + column)
                               : store_pack(pack, this->exact + first + column);
    }
    if (team.lane != 0) return;
    this->moments[2 * row] = mean;
    this->moments[(2 * row) + 1] = gain;
  }

  ZOO_ANYWHERE Pack add(Index place) const {
    Pack pack = load_pack(x + place);
    if (change == nullptr) return pack;
    Pack added = load_pack(change + place);
    dropout.apply(added, place);
    for (int i = 0; i < pack_size; ++i) pack[i] += added[i];
    store_pack(pack, this->sum + place);
    return pack;
  }
};

/// The gradients of `x` and of the change. A task is a row.
template <typename Number>
struct AddNormBackward : NormRows<Number> {
  const float* sum_gradient;  ///< From the sum's other uses. It may be null, as may `change_gradient`.
  float* x_gradient;
  Number* change_gradient;
  DropoutMask dropout;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    const Index first = row * this->width;
    const Index own = team.lane * pack_size;
    const Index stride = team.size * pack_size;
    const auto count = static_cast<float>(this->width);
    float shift = 0;
    float slope = 0;
    for (Index column = own; column < this->width; column += stride) {
      const Pack given = weighted(first, column);
      const Pack standard = this->standardised(row, column);
      for (int i = 0; i < pack_size; ++i) {
        shift += given[i];
        slope += given[i] * standard[i];
      }
    }
    shift = this->bias == nullptr ? 0 : team.sum(shift) / count;
    slope = team.sum(slope) / count;

    const float gain = this->moments[(2 * row) + 1];
    for (Index column = own; column < this->width; column += stride) {
      const Pack given = weighted(first, column);
      const Pack standard = this->standardised(row, column);
      Pack pack = sum_gradient == nullptr ? Pack{} : load_pack(sum_gradient + first + column);
      for (int i = 0; i < pack_size; ++i) pack[i] += gain * (given[i] - shift - (standard[i] * slope));
      store_pack(pack, x_gradient + first + column);
      if (change_gradient == nullptr) continue;
      dropout.apply(pack, first + column);
      store_pack(pack, change_gradient + first + column);
    }
  }

  ZOO_ANYWHERE Pack weighted(Index first, Index column) const {
    Pack pack = this->result_at(first + column);
    const Pack weights = load_pack(this->weight + column);
    for (int i = 0; i < pack_size; ++i) pack[i] *= weights[i];
    return pack;
  }
};

/// A task is a tile of `span` rows and `strip` columns.
template <typename Number>
struct NormWeightGradient : NormRows<Number> {
  static constexpr Index span = 16;
  static constexpr Index strip = 256;

  float* partial;  ///< [spans, 2, width]: of the weight, and of the bias.
  Index rows;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const Index strips = (this->width + strip - 1) / strip;
    const Index first_row = task / strips * span;
    const Index end_row = first_row + span < rows ? first_row + span : rows;
    const Index first = task % strips * strip;
    for (Index column = first + (team.lane * pack_size); column < first + strip && column < this->width;
         column += team.size * pack_size) {
      Pack of_weight{};
      Pack of_bias{};
      for (Index row = first_row; row < end_row; ++row) {
        const Pack given = this->result_at((row * this->width) + column);
        const Pack standard = this->standardised(row, column);
        for (int i = 0; i < pack_size; ++i) {
          of_weight[i] += given[i] * standard[i];
          of_bias[i] += given[i];
        }
      }
      float* out = partial + (task / strips * 2 * this->width) + column;
      store_pack(of_weight, out);
      store_pack(of_bias, out + this->width);
    }
  }
};

}  // namespace zoo::teams
