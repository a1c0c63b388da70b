// Where a chunk's values live in its tape and scratch areas.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_TABNET_WORKSPACE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_TABNET_WORKSPACE_INL_H
#undef ZOO_TABNET_WORKSPACE_INL_H
#else
#define ZOO_TABNET_WORKSPACE_INL_H
#endif

#include <numeric>
#include <vector>

#include "models/tabnet/kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::tabnet::kernels::HWY_NAMESPACE {

/// Hands out consecutive parts of an area, or only adds up their sizes if there is none.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* area) : _area(area) {}

  template <typename T = float>
  T* take(std::size_t count) {
    T* part = _area == nullptr ? nullptr : reinterpret_cast<T*>(_area + _bytes);
    _bytes += round_up(count * sizeof(T), 64);
    return part;
  }

  std::size_t bytes() const { return _bytes; }

 private:
  std::byte* _area;
  std::size_t _bytes = 0;
};

/// [features][rows]: a chunk's activations.
struct Plane {
  float* values;
  std::size_t stride;

  float* operator[](std::size_t feature) const { return values + (feature * stride); }
  Tile tile(std::size_t index) const { return {values + (index * lanes), stride}; }
  Plane from(std::size_t feature) const { return {(*this)[feature], stride}; }
};

/// [tiles][features][lanes]: for the input's many columns, so that a tile's are together.
struct Tiled {
  float* values;
  std::size_t features;

  Tile tile(std::size_t index) const { return {values + (index * features * lanes)}; }
};

struct Sizes {
  Sizes(const Network& network, std::size_t row_count)
      : rows(row_count), columns(network.groups->columns.size()), groups(network.groups->size()) {}

  std::size_t rows;
  std::size_t columns;
  std::size_t groups;
  std::size_t tiles = (rows + lanes - 1) / lanes;
  std::size_t span = tiles * lanes;  ///< The rows, with the last tile's padding.

  /// The extra cache line keeps a tile's features from all falling into the same few cache sets.
  Plane plane(BumpAllocator& area, std::size_t features) const {
    const std::size_t stride = round_up(span, 32) + 16;
    return {area.take(padded(features) * stride), stride};
  }
  Tiled tiled(BumpAllocator& area, std::size_t features) const {
    return {area.take(features * span), features};
  }
};

struct GluTape {
  Plane mapped;  ///< [2 hidden], before the norm.
  float* mean;
  float* scale;
  Plane gate;    ///< [hidden]
  Plane output;  ///< [hidden]
};

/// What one step's attention selected. Tile t's entries are those from starts[t] to starts[t + 1].
struct StepTape {
  Plane centred;      ///< [n_a], the attention's input less its mean.
  float* covariance;  ///< [n_a][padded n_a]
  float* scale;       ///< [groups]
  std::int32_t* starts;
  std::int32_t* groups;
  float* entries;  ///< Three vectors each.

  float* mask(std::size_t entry) const { return entries + (3 * entry * lanes); }
  /// Without its factor gamma^step, so that it changes only where the mask is not zero.
  float* prior(std::size_t entry) const { return mask(entry) + lanes; }
  float* logit(std::size_t entry) const { return mask(entry) + (2 * lanes); }
};

struct Tape {
  Tape(const Network& network, const Sizes& sizes, std::byte* memory) : area(memory) {
    const Config& config = network.config;
    live = area.take(sizes.span);
    x = sizes.tiled(area, sizes.columns);
    // Without a backward pass to serve, all layers reuse the same memory.
    for (std::size_t i = 0; i < network.glu.size(); ++i) {
      const std::size_t hidden = config.hidden();
      glu.push_back(i > 0 && !network.is_training
                        ? glu[0]
                        : GluTape{sizes.plane(area, 2 * hidden), area.take(2 * hidden), area.take(2 * hidden),
                                  sizes.plane(area, hidden), sizes.plane(area, hidden)});
    }
    for (std::size_t i = 0; i < config.n_steps; ++i) {
      steps.push_back(i > 0 && !network.is_training
                          ? steps[0]
                          : StepTape{sizes.plane(area, config.n_a),
                                     area.take(config.n_a * padded(config.n_a)), area.take(sizes.groups),
                                     area.take<std::int32_t>(sizes.tiles + 1),
                                     area.take<std::int32_t>(sizes.tiles * sizes.groups),
                                     area.take(3 * sizes.groups * sizes.span)});
    }
  }

  BumpAllocator area;
  float* live;  ///< [span]: 1 for a row, 0 for padding.
  Tiled x;      ///< The input, standardised but without the norm's gain and bias.
  std::vector<GluTape> glu;
  std::vector<StepTape> steps;
};

struct Scratch {
  Scratch(const Network& network, const Sizes& sizes, std::byte* memory)
      : area(memory),
        counting_size(std::max(sizes.columns, network.config.hidden())),
        counting(area.take<std::int32_t>(counting_size)),
        picked(area.take<std::int32_t>(sizes.columns)),
        masked{area.take(sizes.columns * lanes)},
        per_column{area.take(sizes.columns * lanes)},
        per_group{area.take(sizes.groups * lanes)},
        prior(sizes.tiled(area, sizes.groups)),
        folded(area.take(sizes.groups * padded(network.config.n_a))),
        folded_bias(area.take(sizes.groups)),
        small_row(area.take(padded(network.config.n_a))),
        decision(sizes.plane(area, network.config.n_d)) {
    if (memory != nullptr) std::iota(counting, counting + counting_size, 0);
    if (!network.is_training) return;
    const std::size_t hidden = network.config.hidden();
    const std::size_t n_a = network.config.n_a;
    d_hidden = sizes.plane(area, hidden);
    d_mapped = sizes.plane(area, 2 * hidden);
    d_mapped_by_row = area.take(sizes.span * padded(2 * hidden));
    d_centred = sizes.plane(area, n_a);
    centred_by_row = area.take(sizes.span * padded(n_a));
    d_folded = area.take(sizes.groups * padded(n_a));
    d_covariance = area.take(n_a * padded(n_a));
    d_x = sizes.tiled(area, sizes.columns);
  }

  RowIndices first(std::size_t count) const { return {counting, count}; }

  BumpAllocator area;
  std::size_t counting_size;
  std::int32_t* counting;  ///< 0, 1, 2...
  std::int32_t* picked;    ///< One tile's columns or candidate groups.
  Tile masked;
  Tile per_column;
  Tile per_group;
  Tiled prior;    ///< In the backward pass, its gradient.
  float* folded;  ///< An attention matrix with its norm folded in.
  float* folded_bias;
  float* small_row;
  Plane decision;  ///< In the backward pass, its gradient.

  Plane d_hidden{};
  Plane d_mapped{};
  float* d_mapped_by_row = nullptr;
  Plane d_centred{};
  float* centred_by_row = nullptr;
  float* d_folded = nullptr;
  float* d_covariance = nullptr;
  Tiled d_x{};
};

/// All that a pass over one chunk works with.
struct Workspace {
  Workspace(const Network& net, const Chunk& chunk)
      : network(net),
        sizes(net, chunk.rows),
        tape(net, sizes, chunk.tape),
        scratch(net, sizes, chunk.scratch) {}

  const Network& network;
  Sizes sizes;
  Tape tape;
  Scratch scratch;
};

/// The mean of one feature over the chunk's rows.
HWY_INLINE float mean_of(const float* values, const float* live, const Sizes& sizes) {
  Vec sum = hn::Zero(tag);
  for (std::size_t row = 0; row < sizes.span; row += lanes) {
    sum = hn::MulAdd(load(values + row), load(live + row), sum);
  }
  return sum_lanes(sum) / static_cast<float>(sizes.rows);
}

/// Writes a feature's statistics for the running ones.
HWY_INLINE void record_statistics(const PackedLayer& layer, std::size_t feature, float mean, float variance,
                                  std::size_t rows, float* statistics) {
  const auto count = static_cast<float>(rows);
  statistics[layer.statistics + feature] = mean;
  statistics[layer.statistics + layer.features + feature] = variance * count / std::max(count - 1, 1.0F);
}

}  // namespace zoo::tabnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
