// Ghost batch norm, the gated linear unit and the residual sum, fused.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_TABNET_GLU_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_TABNET_GLU_INL_H
#undef ZOO_TABNET_GLU_INL_H
#else
#define ZOO_TABNET_GLU_INL_H
#endif

#include <cmath>
#include <numbers>

#include "models/tabnet/kernels/workspace-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::tabnet::kernels::HWY_NAMESPACE {

inline constexpr float residual_scale = 1 / std::numbers::sqrt2_v<float>;

/// 1 / (1 + 2^power), to a float's precision. Highway's Exp is twice as long, for a range not needed here.
HWY_INLINE Vec sigmoid_of_power(Vec power) {
  const Vec clamped = hn::Min(splat(60), hn::Max(splat(-60), power));
  // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
  const Vec rounder = splat(0x1.8p23F);
  const Vec shifted = clamped + rounder;
  const Vec fraction = clamped - (shifted - rounder);
  // 2^fraction on [-0.5, 0.5], interpolated at the Chebyshev nodes.
  Vec value = splat(1.33908634e-3F);
  for (const float coefficient :
       {9.67603192e-3F, 5.55035711e-2F, 2.40221075e-1F, std::numbers::ln2_v<float>, 1.00000008F}) {
    value = hn::MulAdd(value, fraction, splat(coefficient));
  }
  const hn::RebindToSigned<Tag> integers;
  const auto bits = hn::BitCast(integers, value) + hn::ShiftLeft<23>(hn::BitCast(integers, shifted));
  return splat(1) / (splat(1) + hn::BitCast(tag, bits));
}

/// Finds the mean and scale of each of the layer's features: the chunk's own in training.
inline void find_norm(const Workspace& work, const PackedLayer& layer, const GluTape& tape,
                      float* statistics) {
  const Sizes sizes = work.sizes;
  const float* live = work.tape.live;
  if (!work.network.is_training) {
    for (std::size_t f = 0; f < layer.features; ++f) {
      tape.mean[f] = layer.running_mean[f];
      tape.scale[f] = 1 / std::sqrt(layer.running_var[f] + norm_epsilon);
    }
    return;
  }
  // Separate loops, so that the processor can overlap one feature's chain of sums with the next one's.
  for (std::size_t f = 0; f < layer.features; ++f) tape.mean[f] = mean_of(tape.mapped[f], live, sizes);
  for (std::size_t f = 0; f < layer.features; ++f) {
    const float* values = tape.mapped[f];
    const Vec mean = splat(tape.mean[f]);
    Vec squares = hn::Zero(tag);
    for (std::size_t row = 0; row < sizes.span; row += lanes) {
      const Vec centred = (load(values + row) - mean) * load(live + row);
      squares = hn::MulAdd(centred, centred, squares);
    }
    tape.scale[f] = sum_lanes(squares) / static_cast<float>(sizes.rows);
  }
  for (std::size_t f = 0; f < layer.features; ++f) {
    record_statistics(layer, f, tape.mean[f], tape.scale[f], sizes.rows, statistics);
    tape.scale[f] = 1 / std::sqrt(tape.scale[f] + norm_epsilon);
  }
}

/// From tape.mapped to tape.output. `residual` is the layer's input, or null in a transformer's first layer.
inline void glu_forward(const Workspace& work, const PackedLayer& layer, const GluTape& tape,
                        const Plane* residual, float* statistics) {
  find_norm(work, layer, tape, statistics);
  const std::size_t hidden = layer.features / 2;
  const std::size_t span = work.sizes.span;
  const float output_scale = residual != nullptr ? residual_scale : 1;
  for (std::size_t f = 0, g = hidden; f < hidden; ++f, ++g) {
    const Vec value_mean = splat(tape.mean[f]);
    const Vec value_gain = splat(output_scale * layer.gain[f] * tape.scale[f]);
    const Vec value_bias = splat(output_scale * layer.bias[f]);
    const Vec gate_mean = splat(tape.mean[g]);
    const Vec gate_gain = splat(-std::numbers::log2e_v<float> * layer.gain[g] * tape.scale[g]);
    const Vec gate_bias = splat(-std::numbers::log2e_v<float> * layer.bias[g]);
    const float* values = tape.mapped[f];
    const float* gate_inputs = tape.mapped[g];
    const float* before = residual != nullptr ? (*residual)[f] : nullptr;
    float* gates = tape.gate[f];
    float* outputs = tape.output[f];
    for (std::size_t row = 0; row < span; row += lanes) {
      store(sigmoid_of_power(hn::MulAdd(load(gate_inputs + row) - gate_mean, gate_gain, gate_bias)),
            gates + row);
    }
    for (std::size_t row = 0; row < span; row += lanes) {
      const Vec gated =
          hn::MulAdd(load(values + row) - value_mean, value_gain, value_bias) * load(gates + row);
      store(before != nullptr ? hn::MulAdd(load(before + row), splat(residual_scale), gated) : gated,
            outputs + row);
    }
  }
}

/// Turns the gradient of a norm's output into that of its input, in place, given its sum and its sum weighted
/// by the standardised input.
HWY_INLINE void norm_backward(const Workspace& work, const PackedLayer& layer, const GluTape& tape,
                              std::size_t f, float sum, float weighted_sum, float* gradients) {
  gradients[layer.norm_gradient + f] += weighted_sum;
  gradients[layer.norm_gradient + layer.features + f] += sum;
  const float gain = layer.gain[f] * tape.scale[f];
  const float per_row = gain / static_cast<float>(work.sizes.rows);
  const Vec mean = splat(tape.mean[f]);
  const Vec slope = splat(per_row * weighted_sum * tape.scale[f]);
  const Vec offset = splat(per_row * sum);
  const float* mapped = tape.mapped[f];
  const float* live = work.tape.live;
  float* gradient = work.scratch.d_mapped[f];
  for (std::size_t row = 0, span = work.sizes.span; row < span; row += lanes) {
    const Vec through_statistics = hn::MulAdd(load(mapped + row) - mean, slope, offset) * load(live + row);
    store(hn::MulSub(load(gradient + row), splat(gain), through_statistics), gradient + row);
  }
}

/// From d_hidden to d_mapped and d_mapped_by_row. It leaves the residual's share of the gradient in d_hidden.
inline void glu_backward(const Workspace& work, const PackedLayer& layer, const GluTape& tape,
                         bool has_residual, float* gradients) {
  const Scratch& scratch = work.scratch;
  const std::size_t hidden = layer.features / 2;
  const std::size_t span = work.sizes.span;
  const Vec output_scale = splat(has_residual ? residual_scale : 1);
  for (std::size_t f = 0, g = hidden; f < hidden; ++f, ++g) {
    const Vec value_mean = splat(tape.mean[f]);
    const Vec value_gain = splat(layer.gain[f] * tape.scale[f]);
    const Vec value_bias = splat(layer.bias[f]);
    const Vec gate_mean = splat(tape.mean[g]);
    const float* values = tape.mapped[f];
    const float* gate_inputs = tape.mapped[g];
    const float* gates = tape.gate[f];
    float* d_outputs = scratch.d_hidden[f];
    float* d_values = scratch.d_mapped[f];
    float* d_gates = scratch.d_mapped[g];
    Vec value_sum = hn::Zero(tag);
    Vec value_weighted = hn::Zero(tag);
    Vec gate_sum = hn::Zero(tag);
    Vec gate_weighted = hn::Zero(tag);
    for (std::size_t row = 0; row < span; row += lanes) {
      const Vec d_output = load(d_outputs + row) * output_scale;
      const Vec gate = load(gates + row);
      const Vec centred = load(values + row) - value_mean;
      const Vec d_value = d_output * gate;
      const Vec d_gate = hn::NegMulAdd(d_value, gate, d_value) * hn::MulAdd(centred, value_gain, value_bias);
      value_sum += d_value;
      value_weighted = hn::MulAdd(d_value, centred, value_weighted);
      gate_sum += d_gate;
      gate_weighted = hn::MulAdd(d_gate, load(gate_inputs + row) - gate_mean, gate_weighted);
      store(d_output, d_outputs + row);
      store(d_value, d_values + row);
      store(d_gate, d_gates + row);
    }
    norm_backward(work, layer, tape, f, sum_lanes(value_sum), sum_lanes(value_weighted) * tape.scale[f],
                  gradients);
    norm_backward(work, layer, tape, g, sum_lanes(gate_sum), sum_lanes(gate_weighted) * tape.scale[g],
                  gradients);
  }
  transpose(scratch.d_mapped.values, scratch.d_mapped.stride, layer.features, span, scratch.d_mapped_by_row,
            layer.matrix.stride);
}

}  // namespace zoo::tabnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
