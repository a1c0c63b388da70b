// A step's attention: the logits, and sparsemax or entmax over them.
//
// The logits are a batch norm of W a, with few inputs a and many groups. Their statistics follow from the
// mean and covariance of a, so the norm is folded into W, and its backward pass, which would touch every
// logit, becomes a small matrix.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_TABNET_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_TABNET_ATTENTION_INL_H
#undef ZOO_TABNET_ATTENTION_INL_H
#else
#define ZOO_TABNET_ATTENTION_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>

#include "models/tabnet/kernels/workspace-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::tabnet::kernels::HWY_NAMESPACE {

HWY_INLINE float dot(const float* a, const float* b, std::size_t stride) {
  Vec sum = hn::Zero(tag);
  for (std::size_t k = 0; k < stride; k += lanes) sum = hn::MulAdd(load(a + k), load(b + k), sum);
  return sum_lanes(sum);
}

/// to += factor * from
HWY_INLINE void add_scaled(float factor, const float* from, std::size_t stride, float* to) {
  for (std::size_t k = 0; k < stride; k += lanes) {
    store(hn::MulAdd(splat(factor), load(from + k), load(to + k)), to + k);
  }
}

/// product = covariance * weights, for one row of the attention's matrix.
HWY_INLINE void apply_covariance(const Matrix& matrix, const float* covariance, const float* weights,
                                 float* product) {
  for (std::size_t k = 0; k < matrix.stride; k += lanes) {
    Vec sum = hn::Zero(tag);
    for (std::size_t j = 0; j < matrix.width; ++j) {
      sum = hn::MulAdd(splat(weights[j]), load(covariance + (j * matrix.stride) + k), sum);
    }
    store(sum, product + k);
  }
}

/// The matrix with each row multiplied by its norm's gain and scale.
inline Matrix fold_norm(const Workspace& work, const PackedLayer& layer, const StepTape& step) {
  const Matrix& matrix = layer.matrix;
  for (std::size_t g = 0; g < layer.features; ++g) {
    const Vec factor = splat(layer.gain[g] * step.scale[g]);
    for (std::size_t k = g * matrix.stride; k < (g + 1) * matrix.stride; k += lanes) {
      store(factor * load(matrix.values + k), work.scratch.folded + k);
    }
  }
  return {work.scratch.folded, matrix.width, matrix.stride};
}

/// Fills step.centred, step.covariance and step.scale from the chunk's own statistics.
inline void find_logit_norm(const Workspace& work, const PackedLayer& layer, const StepTape& step,
                            Plane input, float* statistics) {
  const Sizes sizes = work.sizes;
  const Matrix& matrix = layer.matrix;
  float* means = work.scratch.small_row;
  std::fill_n(means, matrix.stride, 0.0F);
  std::fill_n(step.covariance, matrix.width * matrix.stride, 0.0F);
  for (std::size_t k = 0; k < matrix.width; ++k) {
    means[k] = mean_of(input[k], work.tape.live, sizes);
    for (std::size_t row = 0; row < sizes.span; row += lanes) {
      store((load(input[k] + row) - splat(means[k])) * load(work.tape.live + row), step.centred[k] + row);
    }
    for (std::size_t j = 0; j <= k; ++j) {
      step.covariance[(k * matrix.stride) + j] = step.covariance[(j * matrix.stride) + k] =
          mean_of(step.centred[k], step.centred[j], sizes);
    }
  }
  for (std::size_t g = 0; g < layer.features; ++g) {
    const float* weights = matrix.values + (g * matrix.stride);
    float* product = work.scratch.folded + (g * matrix.stride);
    apply_covariance(matrix, step.covariance, weights, product);
    const float variance = std::max(dot(weights, product, matrix.stride), 0.0F);
    record_statistics(layer, g, dot(weights, means, matrix.stride), variance, sizes.rows, statistics);
    step.scale[g] = 1 / std::sqrt(variance + norm_epsilon);
  }
}

/// Finds each lane's threshold by Newton's method from below, dropping the candidates that no lane can select
/// any more. `z` is shifted so that each lane's greatest is 0.
template <bool IsEntmax>
HWY_INLINE Vec find_threshold(Tile z, std::int32_t* groups, std::size_t& count) {
  // Sparsemax's equation is piecewise linear and is solved exactly; entmax's converges quadratically.
  const Vec small_enough = splat(IsEntmax ? 3e-5F : 2e-7F);
  const Vec zero = hn::Zero(tag);
  Vec threshold = splat(-1);
  for (int round = 0; round < 64; ++round) {
    Vec sum = zero;
    Vec second_sum = zero;  // Of squares for entmax, of ones for sparsemax.
    std::size_t kept = 0;
    for (std::size_t i = 0, candidates = count; i < candidates; ++i) {
      const Vec value = load(z[i]);
      const auto is_above = value > threshold;
      const Vec excess = hn::IfThenElseZero(is_above, value - threshold);
      sum += excess;
      second_sum += IsEntmax ? excess * excess : hn::IfThenElseZero(is_above, splat(1));
      store(value, z[kept]);
      groups[kept] = groups[i];
      kept += hn::AllFalse(tag, is_above) ? 0 : 1;
    }
    count = kept;
    const Vec step = IsEntmax ? (second_sum - hn::Sqrt(second_sum)) / sum : (sum - splat(1)) / second_sum;
    threshold += step;
    if (hn::AllFalse(tag, step > small_enough)) break;
  }
  return threshold;
}

/// Selects for one tile, from the logits in scratch.per_column. Returns the lanes' entropies.
template <bool IsEntmax>
HWY_INLINE Vec select_tile(const Workspace& work, const StepTape& step, const float* bias, float growth,
                           std::size_t tile) {
  const Tile logits = work.scratch.per_column;
  const Tile z = work.scratch.per_group;
  const Tile prior = work.scratch.prior.tile(tile);
  std::int32_t* candidates = work.scratch.picked;
  const std::size_t groups = work.sizes.groups;

  const Vec factor = splat(IsEntmax ? growth / 2 : growth);
  Vec greatest = splat(-INFINITY);
  for (std::size_t g = 0; g < groups; ++g) {
    const Vec value = (load(logits[g]) + splat(bias[g])) * load(prior[g]) * factor;
    greatest = hn::Max(greatest, value);
    store(value, z[g]);
  }
  std::size_t count = 0;
  for (std::size_t g = 0; g < groups; ++g) {
    const Vec value = load(z[g]) - greatest;
    store(value, z[count]);
    candidates[count] = static_cast<std::int32_t>(g);
    count += hn::AllFalse(tag, value > splat(-1)) ? 0 : 1;
  }
  const Vec threshold = find_threshold<IsEntmax>(z, candidates, count);

  const Vec per_gamma = splat(1 / work.network.config.gamma);
  const std::size_t first = step.starts[tile];
  Vec entropy = hn::Zero(tag);
  for (std::size_t i = 0; i < count; ++i) {
    const std::int32_t g = candidates[i];
    const Vec excess = hn::Max(hn::Zero(tag), load(z[i]) - threshold);
    const Vec mask = IsEntmax ? excess * excess : excess;
    const Vec before = load(prior[g]);
    step.groups[first + i] = g;
    store(mask, step.mask(first + i));
    store(before, step.prior(first + i));
    store(load(logits[g]) + splat(bias[g]), step.logit(first + i));
    store(hn::NegMulAdd(before * per_gamma, mask, before), prior[g]);
    entropy = hn::NegMulAdd(mask, hn::Log(tag, mask + splat(entropy_epsilon)), entropy);
  }
  step.starts[tile + 1] = static_cast<std::int32_t>(first + count);
  return entropy;
}

/// gamma^step, the factor that the stored priors leave out.
inline float prior_growth(const Workspace& work, std::size_t step) {
  return std::pow(work.network.config.gamma, static_cast<float>(step));
}

/// Fills the step's tape from the attention's input, and returns the masks' summed entropy.
inline float attention_forward(const Workspace& work, std::size_t index, Plane input, float* statistics) {
  const PackedLayer& layer = work.network.attention[index];
  const StepTape& step = work.tape.steps[index];
  const float* bias = layer.bias;
  if (work.network.is_training) {
    find_logit_norm(work, layer, step, input, statistics);
    input = step.centred;
  } else {
    for (std::size_t g = 0; g < layer.features; ++g) {
      step.scale[g] = 1 / std::sqrt(layer.running_var[g] + norm_epsilon);
      work.scratch.folded_bias[g] = layer.bias[g] - (layer.gain[g] * step.scale[g] * layer.running_mean[g]);
    }
    bias = work.scratch.folded_bias;
  }
  const Matrix folded = fold_norm(work, layer, step);
  const float growth = prior_growth(work, index);

  Vec entropy = hn::Zero(tag);
  step.starts[0] = 0;
  for (std::size_t tile = 0; tile < work.sizes.tiles; ++tile) {
    contract<false>(folded, work.scratch.first(layer.features), input.tile(tile), work.scratch.per_column);
    const Vec of_tile = work.network.config.mask == Mask::Entmax
                            ? select_tile<true>(work, step, bias, growth, tile)
                            : select_tile<false>(work, step, bias, growth, tile);
    entropy = hn::MulAdd(of_tile, load(work.tape.live + (tile * lanes)), entropy);
  }
  return sum_lanes(entropy);
}

/// The backward pass of one step's attention: construct it, add each tile, then finish.
class AttentionBackward {
 public:
  AttentionBackward(const Workspace& work, std::size_t index, const Backward& io)
      : _work(work),
        _layer(work.network.attention[index]),
        _step(work.tape.steps[index]),
        _io(io),
        _folded(fold_norm(work, _layer, _step)),
        _growth(prior_growth(work, index)) {
    std::fill_n(work.scratch.d_folded, _layer.features * _folded.stride, 0.0F);
    transpose(_step.centred.values, _step.centred.stride, _folded.width, work.sizes.span,
              work.scratch.centred_by_row, _folded.stride);
  }

  /// scratch.per_group holds the gradient of the tile's listed masks through the features they selected.
  void add_tile(std::size_t tile) const {
    const Scratch& scratch = _work.scratch;
    const Tile gradient = scratch.per_group;
    const Tile d_prior = scratch.prior.tile(tile);
    const std::size_t first = _step.starts[tile];
    const RowIndices groups{_step.groups + first, _step.starts[tile + 1] - first};
    const Vec d_entropy = splat(_io.entropy_gradient) * load(_work.tape.live + (tile * lanes));
    const Vec per_gamma = splat(1 / _work.network.config.gamma);

    Vec weight_sum = hn::Zero(tag);
    Vec weighted_sum = hn::Zero(tag);
    for (std::size_t i = 0; i < groups.count; ++i) {
      const Vec mask = load(_step.mask(first + i));
      const Vec shifted = mask + splat(entropy_epsilon);
      Vec d_mask = hn::NegMulAdd(d_entropy, hn::Log(tag, shifted) + (mask / shifted), load(gradient[i]));
      d_mask = hn::NegMulAdd(load(d_prior[groups.rows[i]]) * per_gamma, load(_step.prior(first + i)), d_mask);
      store(d_mask, gradient[i]);
      const Vec weight = jacobian_weight(mask);
      weight_sum += weight;
      weighted_sum = hn::MulAdd(weight, d_mask, weighted_sum);
    }

    const Vec mean = weighted_sum / weight_sum;
    float* d_bias = _io.gradients + _layer.norm_gradient + _layer.features;
    for (std::size_t i = 0; i < groups.count; ++i) {
      const std::int32_t g = groups.rows[i];
      const Vec mask = load(_step.mask(first + i));
      const Vec d_product = jacobian_weight(mask) * (load(gradient[i]) - mean) * splat(_growth);
      const Vec later = load(d_prior[g]);
      store(
          hn::MulAdd(d_product, load(_step.logit(first + i)), hn::NegMulAdd(later * per_gamma, mask, later)),
          d_prior[g]);
      const Vec d_logit = d_product * load(_step.prior(first + i));
      store(d_logit, gradient[i]);
      d_bias[g] += sum_lanes(d_logit);
    }
    add_outer(scratch.d_folded, _folded.stride, groups, gradient,
              scratch.centred_by_row + (tile * lanes * _folded.stride));
    expand(_folded, groups, gradient, scratch.d_centred.tile(tile));
  }

  /// Adds what flows through the statistics, and writes the gradient of the attention's input.
  void finish(Plane d_input) const {
    const Scratch& scratch = _work.scratch;
    const Sizes& sizes = _work.sizes;
    const Matrix& matrix = _layer.matrix;
    std::fill_n(scratch.d_covariance, matrix.width * matrix.stride, 0.0F);
    for (std::size_t g = 0; g < _layer.features; ++g) {
      const float* weights = matrix.values + (g * matrix.stride);
      const float* d_folded = scratch.d_folded + (g * matrix.stride);
      const float d_factor = dot(weights, d_folded, matrix.stride);
      if (d_factor == 0) continue;  // No row of the chunk selected this group.
      const float scale = _step.scale[g];
      const float twice_d_variance = -_layer.gain[g] * d_factor * scale * scale * scale;
      float* d_weights = _io.gradients + _layer.matrix_gradient + (g * matrix.stride);
      _io.gradients[_layer.norm_gradient + g] += d_factor * scale;
      apply_covariance(matrix, _step.covariance, weights, scratch.small_row);
      add_scaled(_layer.gain[g] * scale, d_folded, matrix.stride, d_weights);
      add_scaled(twice_d_variance, scratch.small_row, matrix.stride, d_weights);
      const float per_row = twice_d_variance / static_cast<float>(sizes.rows);
      for (std::size_t k = 0; k < matrix.width; ++k) {
        add_scaled(per_row * weights[k], weights, matrix.stride, scratch.d_covariance + (k * matrix.stride));
      }
    }
    for (std::size_t tile = 0; tile < sizes.tiles; ++tile) {
      contract<true>({scratch.d_covariance, matrix.width, matrix.stride}, scratch.first(matrix.width),
                     _step.centred.tile(tile), scratch.d_centred.tile(tile));
    }
    for (std::size_t k = 0; k < matrix.width; ++k) {
      const Vec mean = splat(mean_of(scratch.d_centred[k], _work.tape.live, sizes));
      for (std::size_t row = 0; row < sizes.span; row += lanes) {
        store((load(scratch.d_centred[k] + row) - mean) * load(_work.tape.live + row), d_input[k] + row);
      }
    }
  }

 private:
  /// Both Jacobians are diag(s) - s s' / sum(s), for this s.
  HWY_INLINE Vec jacobian_weight(Vec mask) const {
    return _work.network.config.mask == Mask::Entmax ? hn::Sqrt(mask)
                                                     : hn::IfThenElseZero(mask > hn::Zero(tag), splat(1));
  }

  const Workspace& _work;
  const PackedLayer& _layer;
  const StepTape& _step;
  const Backward& _io;
  Matrix _folded;
  float _growth;
};

}  // namespace zoo::tabnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
