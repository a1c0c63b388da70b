#include "models/tabnet/kernels/chunk.h"

#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/tabnet/kernels/chunk.cpp"
#include <hwy/foreach_target.h>

#include "models/tabnet/kernels/attention-inl.h"
#include "models/tabnet/kernels/glu-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::tabnet::kernels::HWY_NAMESPACE {
namespace {

void load_input(const Workspace& work, const float* x) {
  const Sizes& sizes = work.sizes;
  const float* means = work.network.input_mean;
  const float* scales = work.network.input_scale;
  std::fill_n(std::fill_n(work.tape.live, sizes.rows, 1.0F), sizes.span - sizes.rows, 0.0F);
  for (std::size_t tile = 0, first = 0; tile < sizes.tiles; ++tile, first += lanes) {
    const Tile out = work.tape.x.tile(tile);
    const std::size_t rows = std::min(lanes, sizes.rows - first);
    if (rows < lanes) std::fill_n(out.first, sizes.columns * lanes, 0.0F);
    transpose(x + (first * sizes.columns), sizes.columns, rows, sizes.columns, out.first, lanes);
    const Vec live = load(work.tape.live + first);
    for (std::size_t column = 0, columns = sizes.columns; column < columns; ++column) {
      store((load(out[column]) - splat(means[column])) * splat(scales[column]) * live, out[column]);
    }
  }
}

/// The input norm's output.
HWY_INLINE Vec feature(const PackedLayer& norm, Tile x, std::size_t column) {
  return hn::MulAdd(load(x[column]), splat(norm.gain[column]), splat(norm.bias[column]));
}

/// Puts the columns that a tile's masks select, times those masks, in scratch.masked. The initial splitter,
/// transformer 0, sees every column as it is.
RowIndices mask_features(const Workspace& work, std::size_t transformer, std::size_t tile) {
  const PackedLayer norm = work.network.input;
  const Tile x = work.tape.x.tile(tile);
  const Tile masked = work.scratch.masked;
  if (transformer == 0) {
    for (std::size_t column = 0; column < norm.features; ++column) {
      store(feature(norm, x, column), masked[column]);
    }
    return work.scratch.first(norm.features);
  }
  const Groups& groups = *work.network.groups;
  const StepTape& step = work.tape.steps[transformer - 1];
  std::size_t count = 0;
  for (std::int32_t entry = step.starts[tile]; entry < step.starts[tile + 1]; ++entry) {
    const Vec mask = load(step.mask(entry));
    const std::int32_t group = step.groups[entry];
    for (std::int32_t i = groups.starts[group], end = groups.starts[group + 1]; i < end; ++i, ++count) {
      work.scratch.picked[count] = groups.columns[i];
      store(feature(norm, x, groups.columns[i]) * mask * splat(groups.shares[i]), masked[count]);
    }
  }
  return {work.scratch.picked, count};
}

/// From the gradient of scratch.masked, in scratch.per_column, to d_x and the masks' in scratch.per_group.
void mask_features_backward(const Workspace& work, std::size_t transformer, std::size_t tile) {
  const PackedLayer norm = work.network.input;
  const Tile x = work.tape.x.tile(tile);
  const Tile d_x = work.scratch.d_x.tile(tile);
  const Tile d_masked = work.scratch.per_column;
  const Groups& groups = *work.network.groups;
  const StepTape& step = work.tape.steps[transformer - 1];
  std::size_t count = 0;
  for (std::int32_t entry = step.starts[tile]; entry < step.starts[tile + 1]; ++entry) {
    const Vec mask = load(step.mask(entry));
    const std::int32_t group = step.groups[entry];
    Vec d_mask = hn::Zero(tag);
    for (std::int32_t i = groups.starts[group], end = groups.starts[group + 1]; i < end; ++i, ++count) {
      const std::int32_t column = groups.columns[i];
      const Vec gradient = load(d_masked[count]) * splat(groups.shares[i]);
      d_mask = hn::MulAdd(gradient, feature(norm, x, column), d_mask);
      store(hn::MulAdd(gradient, mask, load(d_x[column])), d_x[column]);
    }
    store(d_mask, work.scratch.per_group[entry - step.starts[tile]]);
  }
}

Plane transformer_forward(const Workspace& work, std::size_t transformer, float* statistics) {
  const Config& config = work.network.config;
  const Plane* input = nullptr;
  for (std::size_t i = transformer * config.layers(); i < (transformer + 1) * config.layers(); ++i) {
    const PackedLayer& layer = work.network.glu[i];
    const GluTape& tape = work.tape.glu[i];
    for (std::size_t tile = 0; tile < work.sizes.tiles; ++tile) {
      const RowIndices picks =
          input != nullptr ? work.scratch.first(config.hidden()) : mask_features(work, transformer, tile);
      expand(layer.matrix, picks, input != nullptr ? input->tile(tile) : work.scratch.masked,
             tape.mapped.tile(tile));
    }
    glu_forward(work, layer, tape, input, statistics);
    input = &tape.output;
  }
  return work.tape.glu[((transformer + 1) * config.layers()) - 1].output;
}

/// From the gradient of the transformer's output, in d_hidden, back through the attention that fed it. That
/// leaves the gradient of the attention's input in the last n_a features of d_hidden.
void transformer_backward(const Workspace& work, std::size_t transformer, const Backward& io) {
  const Config& config = work.network.config;
  const Scratch& scratch = work.scratch;
  const std::size_t first = transformer * config.layers();
  const std::size_t stride = work.network.glu[first].matrix.stride;
  for (std::size_t i = first + config.layers() - 1; i > first; --i) {
    const PackedLayer& layer = work.network.glu[i];
    const RowIndices all = scratch.first(config.hidden());
    glu_backward(work, layer, work.tape.glu[i], /*has_residual=*/true, io.gradients);
    for (std::size_t tile = 0; tile < work.sizes.tiles; ++tile) {
      add_outer(io.gradients + layer.matrix_gradient, stride, all, work.tape.glu[i - 1].output.tile(tile),
                scratch.d_mapped_by_row + (tile * lanes * stride));
      contract<true>(layer.matrix, all, scratch.d_mapped.tile(tile), scratch.d_hidden.tile(tile));
    }
  }

  const PackedLayer& layer = work.network.glu[first];
  glu_backward(work, layer, work.tape.glu[first], /*has_residual=*/false, io.gradients);
  std::optional<AttentionBackward> attention;
  if (transformer > 0) attention.emplace(work, transformer - 1, io);
  for (std::size_t tile = 0; tile < work.sizes.tiles; ++tile) {
    const RowIndices picks = mask_features(work, transformer, tile);
    add_outer(io.gradients + layer.matrix_gradient, stride, picks, scratch.masked,
              scratch.d_mapped_by_row + (tile * lanes * stride));
    if (attention) {
      contract<false>(layer.matrix, picks, scratch.d_mapped.tile(tile), scratch.per_column);
      mask_features_backward(work, transformer, tile);
      attention->add_tile(tile);
    } else {
      contract<true>(layer.matrix, picks, scratch.d_mapped.tile(tile), scratch.d_x.tile(tile));
    }
  }
  if (attention) attention->finish(scratch.d_hidden.from(config.n_d));
}

void input_backward(const Workspace& work, const Backward& io) {
  const Sizes& sizes = work.sizes;
  const Tile weighted = work.scratch.masked;
  const Tile sums = work.scratch.per_column;
  std::fill_n(weighted.first, sizes.columns * lanes, 0.0F);
  std::fill_n(sums.first, sizes.columns * lanes, 0.0F);
  for (std::size_t tile = 0, first = 0; tile < sizes.tiles; ++tile, first += lanes) {
    const Tile x = work.tape.x.tile(tile);
    const Tile d_x = work.scratch.d_x.tile(tile);
    for (std::size_t column = 0, columns = sizes.columns; column < columns; ++column) {
      store(hn::MulAdd(load(d_x[column]), load(x[column]), load(weighted[column])), weighted[column]);
      store(load(d_x[column]) + load(sums[column]), sums[column]);
    }
    if (io.input_gradient == nullptr) continue;
    transpose(d_x.first, lanes, sizes.columns, std::min(lanes, sizes.rows - first),
              io.input_gradient + (first * sizes.columns), sizes.columns);
  }
  float* d_gain = io.gradients + work.network.input.norm_gradient;
  for (std::size_t column = 0; column < sizes.columns; ++column) {
    d_gain[column] += sum_lanes(load(weighted[column]));
    d_gain[sizes.columns + column] += sum_lanes(load(sums[column]));
  }
}

void load_prior(const Workspace& work, const float* prior) {
  const Sizes& sizes = work.sizes;
  std::fill_n(work.scratch.prior.values, sizes.groups * sizes.span, 1.0F);
  if (prior == nullptr) return;
  for (std::size_t tile = 0, first = 0; tile < sizes.tiles; ++tile, first += lanes) {
    transpose(prior + (first * sizes.groups), sizes.groups, std::min(lanes, sizes.rows - first), sizes.groups,
              work.scratch.prior.tile(tile).first, lanes);
  }
}

void add_importance(const Workspace& work, const StepTape& step, Plane hidden, float* importance) {
  for (std::size_t row = 0; row < work.sizes.rows; ++row) {
    float weight = 0;
    for (std::size_t f = 0; f < work.network.config.n_d; ++f) weight += std::max(hidden[f][row], 0.0F);
    for (std::int32_t entry = step.starts[row / lanes]; entry < step.starts[(row / lanes) + 1]; ++entry) {
      importance[(row * work.sizes.groups) + step.groups[entry]] += weight * step.mask(entry)[row % lanes];
    }
  }
}

double forward(const Network& network, const Chunk& chunk, const Forward& io) {
  const Workspace work(network, chunk);
  const Config& config = network.config;
  const Sizes& sizes = work.sizes;
  const Plane decision = work.scratch.decision;
  load_input(work, io.x);
  load_prior(work, io.prior);
  const bool keeps_steps = network.step_stride != 0;

  double entropy = 0;
  Plane hidden = transformer_forward(work, 0, io.statistics);
  for (std::size_t step = 0; step < config.n_steps; ++step) {
    entropy += attention_forward(work, step, hidden.from(config.n_d), io.statistics);
    hidden = transformer_forward(work, step + 1, io.statistics);
    if (io.importance != nullptr) add_importance(work, work.tape.steps[step], hidden, io.importance);
    if (step == 0 || keeps_steps) std::fill_n(decision.values, config.n_d * decision.stride, 0.0F);
    for (std::size_t f = 0; f < config.n_d; ++f) {
      for (std::size_t row = 0; row < sizes.span; row += lanes) {
        const Vec value = load(hidden[f] + row);
        // Not Max, which may turn a NaN into 0 and so hide it.
        store(load(decision[f] + row) + hn::IfThenZeroElse(value < hn::Zero(tag), value), decision[f] + row);
      }
    }
    if (keeps_steps || step + 1 == config.n_steps) {
      transpose(decision.values, decision.stride, config.n_d, sizes.rows,
                io.decision + (step * network.step_stride), config.n_d);
    }
  }
  return entropy;
}

void backward(const Network& network, const Chunk& chunk, const Backward& io) {
  const Workspace work(network, chunk);
  const Config& config = network.config;
  const Sizes& sizes = work.sizes;
  const Scratch& scratch = work.scratch;
  const Plane d_decision = scratch.decision;
  std::fill_n(d_decision.values, config.n_d * d_decision.stride, 0.0F);

  std::fill_n(scratch.prior.values, sizes.groups * sizes.span, 0.0F);
  std::fill_n(scratch.d_x.values, sizes.columns * sizes.span, 0.0F);
  std::fill_n(scratch.d_hidden[config.n_d], config.n_a * scratch.d_hidden.stride, 0.0F);
  // Their padding is multiplied into the gradients' padding, which must stay zero.
  std::fill_n(scratch.d_mapped_by_row, sizes.span * padded(2 * config.hidden()), 0.0F);
  std::fill_n(scratch.centred_by_row, sizes.span * padded(config.n_a), 0.0F);

  for (std::size_t transformer = config.n_steps; transformer > 0; --transformer) {
    if (transformer == config.n_steps || network.step_stride != 0) {
      transpose(io.decision_gradient + ((transformer - 1) * network.step_stride), config.n_d, sizes.rows,
                config.n_d, d_decision.values, d_decision.stride);
    }
    const Plane hidden = work.tape.glu[((transformer + 1) * config.layers()) - 1].output;
    for (std::size_t f = 0; f < config.n_d; ++f) {
      for (std::size_t row = 0; row < sizes.span; row += lanes) {
        store(hn::IfThenElseZero(load(hidden[f] + row) > hn::Zero(tag), load(d_decision[f] + row)),
              scratch.d_hidden[f] + row);
      }
    }
    transformer_backward(work, transformer, io);
  }
  std::fill_n(scratch.d_hidden.values, config.n_d * scratch.d_hidden.stride, 0.0F);
  transformer_backward(work, 0, io);
  input_backward(work, io);
}

std::size_t tape_bytes(const Network& network, std::size_t rows) {
  return Tape(network, Sizes(network, rows), nullptr).area.bytes();
}

std::size_t scratch_bytes(const Network& network, std::size_t rows) {
  return Scratch(network, Sizes(network, rows), nullptr).area.bytes();
}

}  // namespace

Kernels target_kernels() {  // NOLINT(misc-use-internal-linkage): HWY_EXPORT takes its address.
  return {padded, tape_bytes, scratch_bytes, forward, backward, transpose};
}

}  // namespace zoo::tabnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zoo::tabnet::kernels {

HWY_EXPORT(target_kernels);

Kernels best_kernels() {
  return HWY_DYNAMIC_DISPATCH(target_kernels)();
}

}  // namespace zoo::tabnet::kernels
#endif
