// From floats to the bytes of an int8 product, and from its sums back to floats.
//
// Transformers have a few inputs a hundred times the size of the rest, which eight bits would round to zero.
// So inputs and weights are both turned by a Hadamard matrix first. That leaves their product as it was, and
// spreads each large value evenly (Ashkboos et al., "QuaRot", 2024).

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_QUANTISED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_QUANTISED_INL_H
#undef ZOO_OPS_QUANTISED_INL_H
#else
#define ZOO_OPS_QUANTISED_INL_H
#endif

#include "models/ops/kernels/inference-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

using Integers = hn::RebindToSigned<Floats>;
constexpr Integers integers;

/// Lane i gets lane i ^ distance.
template <int distance>
HWY_INLINE Vec partners(Vec v) {
  return hn::TableLookupLanes(
      v, hn::IndicesFromVec(floats, hn::Iota(integers, 0) ^ hn::Set(integers, distance)));
}

/// The stages of the Hadamard transform whose pairs lie within a vector.
template <int distance = 1>
HWY_INLINE Vec rotate_lanes(Vec v) {
  if constexpr (distance < lanes) {
    const auto is_second = hn::TestBit(hn::Iota(integers, 0), hn::Set(integers, distance));
    const Vec signs =
        hn::IfThenElse(hn::RebindMask(floats, is_second), hn::Set(floats, -1), hn::Set(floats, 1));
    return rotate_lanes<2 * distance>(hn::MulAdd(v, signs, partners<distance>(v)));
  }
  return v;
}

/// The stages among `count` vectors, which `load` gives and which go to `out`, `distance` apart.
template <int count, typename Load>
HWY_INLINE void rotate_vectors(const Load& load, float* out, Index distance) {
  std::array<Vec, count> v;
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) v[i] = load(i * distance);
#pragma GCC unroll 3
  for (int step = 1; step < count; step *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < count; ++i) {
      if ((i & step) != 0) continue;
      const Vec difference = v[i] - v[i + step];
      v[i] += v[i + step];
      v[i + step] = difference;
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) hn::StoreU(v[i], floats, out + (i * distance));
}

/// Joins blocks of size `done` that are rotated already, `count` at a time.
template <int count>
HWY_INLINE void join_rotations(float* row, Index depth, Index done) {
  for (Index block = 0; block < depth; block += count * done) {
    for (float* first = row + block; first < row + block + done; first += lanes) {
      rotate_vectors<count>([&](Index i) { return hn::LoadU(floats, first + i); }, first, done);
    }
  }
}

/// Without these, a row of equal values would turn into a single large one.
alignas(64) constexpr std::array<float, largest_rotation> scattered_signs = [] {
  std::array<float, largest_rotation> signs{};
  std::uint64_t state = 1;
  for (float& sign : signs) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;  // Knuth's generator.
    sign = state >> 63U == 0 ? 1 : -1;
  }
  return signs;
}();

inline void rotate(const float* x, const float* factors, Index count, Index depth, float* out) {
  constexpr int vectors = std::min<Index>(strip_width / lanes, 8);
  Index first = 0;
  const auto rotate_next = [&](const float* from) {
    const float* signs = &scattered_signs[first % largest_rotation];
    rotate_vectors<vectors>(
        [&](Index i) {
          const Vec values = hn::LoadU(floats, from + i) * hn::LoadU(floats, signs + i);
          return rotate_lanes(factors == nullptr ? values : values * hn::LoadU(floats, factors + first + i));
        },
        out + first, lanes);
  };
  for (; first + (vectors * lanes) <= count; first += vectors * lanes) rotate_next(x + first);
  std::fill(std::copy(x + first, x + count, out + first), out + depth, 0.0F);
  for (; first < count; first += vectors * lanes) rotate_next(out + first);

  const Index block = rotation_block(depth);
  Index done = vectors * lanes;
  for (; 8 * done <= block; done *= 8) join_rotations<8>(out, depth, done);
  if (4 * done == block) join_rotations<4>(out, depth, done);
  if (2 * done == block) join_rotations<2>(out, depth, done);
}

/// The least scale at which a row keeps to the limits, or NaN if it is not finite.
inline float least_scale(const float* row, Index depth, Int8Limits limits) {
  Vec largest = hn::Zero(floats);
  Vec largest_pair = hn::Zero(floats);
  Vec largest_squares = hn::Zero(floats);
  Vec total = hn::Zero(floats);
  for (const float* run = row; run < row + depth; run += run_depth) {
    // Lane i of four gathers the terms that are i modulo 4.
    constexpr int vectors = std::max<Index>(4 / lanes, 1);
    std::array<Vec, vectors> squares;
    squares.fill(hn::Zero(floats));
#pragma GCC unroll 8
    for (Index i = 0; i < run_depth; i += lanes) {
      const Vec values = hn::LoadU(floats, run + i);
      squares[i / lanes % vectors] += values * values;
      largest = hn::Max(largest, hn::Abs(values));
      const Vec neighbours = lanes > 1 ? partners<1 % lanes>(values) : hn::Set(floats, run[i ^ 1]);
      largest_pair = hn::Max(largest_pair, hn::Abs(values + neighbours));
    }
    if constexpr (lanes == 1) {
      squares[0] = hn::Max(squares[0] + squares[1 % vectors], squares[2 % vectors] + squares[3 % vectors]);
    } else {
      squares[0] += partners<1>(squares[0]);
    }
    if constexpr (lanes > 4) squares[0] += partners<4>(squares[0]);
    if constexpr (lanes > 8) squares[0] += partners<8>(squares[0]);
    largest_squares = hn::Max(largest_squares, squares[0]);
    total += squares[0];
  }
  const auto top = [](Vec v) { return hn::GetLane(hn::MaxOfLanes(floats, v)); };
  constexpr float rounding_norm = 2;  // Of sixteen halves.
  return std::max({top(limits.bounds_pairs ? hn::Max(largest, largest_pair) : largest) / INT8_MAX,
                   std::sqrt(top(largest_squares)) / (limits.norm - rounding_norm), 1e-18F}) +
         (0 * sum_of(total));
}

inline float quantise(const float* x, const float* factors, Index count, Int8Limits limits,
                      std::int8_t* out) {
  const Index depth = round_up(count, strip_width);
  static thread_local std::vector<float> room;
  if (std::ssize(room) < depth) room.resize(depth);
  float* rotated = room.data();
  rotate(x, factors, count, depth, rotated);
  const float scale = least_scale(rotated, depth, limits);
  const Vec inverse = hn::Set(floats, 1 / scale);
  const hn::Rebind<std::int8_t, Floats> bytes;
#pragma GCC unroll 4
  for (Index i = 0; i < depth; i += lanes) {
    // Adding this leaves the nearest whole number in the lowest bits.
    const Vec shifted = hn::MulAdd(hn::LoadU(floats, rotated + i), inverse, hn::Set(floats, 0x1.8p23F));
    const hn::RebindToUnsigned<decltype(bytes)> unsigned_bytes;
    hn::StoreU(hn::BitCast(bytes, hn::TruncateTo(unsigned_bytes,
                                                 hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted))),
               bytes, out + i);
  }
  return scale;
}

/// For attention weights that are about to be rounded to eight bits.
inline float exponentiate_roughly(float* row, Index count, float scale) {
  const Index padded = round_up(count, row_padding);
  std::fill(row + count, row + padded, std::numeric_limits<float>::lowest());
  constexpr int vectors = row_padding / lanes;
  std::array<Vec, vectors> gathered;  // Several, so that none waits for the one before.
  gathered.fill(hn::Set(floats, row[0]));
  for (Index i = 0; i < padded; i += row_padding) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      gathered[v] = hn::Max(gathered[v], hn::LoadU(floats, row + i + (v * lanes)));
    }
  }
  for (const Vec& part : gathered) gathered[0] = hn::Max(gathered[0], part);
  const Vec largest = hn::MaxOfLanes(floats, gathered[0]);
  const Vec to_base_two = hn::Set(floats, scale * std::numbers::log2e_v<float>);

  gathered.fill(hn::Zero(floats));
  for (Index i = 0; i < padded; i += row_padding) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      float* place = row + i + (v * lanes);
      // As in `power_of_two`, but with the parabola that is closest in ratio.
      const Vec x = hn::Max(hn::Set(floats, -40), (hn::LoadU(floats, place) - largest) * to_base_two);
      const Vec shifter = hn::Set(floats, 0x1.8p23F + 127);
      const Vec shifted = x + shifter;
      const Vec fraction = x - (shifted - shifter);
      const Vec slope = hn::MulAdd(fraction, hn::Set(floats, 0.23842894F), hn::Set(floats, 0.70344801F));
      const auto whole = hn::ShiftLeft<23>(hn::BitCast(integers, shifted));
      const Vec power =
          hn::MulAdd(fraction, slope, hn::Set(floats, 1.00044314F)) * hn::BitCast(floats, whole);
      hn::StoreU(power, floats, place);
      gathered[v] += power;
    }
  }
  float sum = 0;
  for (const Vec& part : gathered) sum += sum_of(part);
  return sum;
}

template <typename Finish>
HWY_INLINE void dequantise_with(const Int8Results& given, const Finish& finish) {
  const Int8Results results = given;  // The stores below cannot change a copy.
  for (Index row = 0; row < results.rows; ++row) {
    const Vec row_scale = hn::Set(floats, *results.row_scales.from(row, 0).data);
    const std::int32_t* sums = results.sums + (row * strip_width);
    std::array<float, strip_width> edge;
    float* out = results.out + (row * results.out_stride);
    float* whole = results.columns == strip_width ? out : edge.data();
#pragma GCC unroll 8
    for (Index i = 0; i < strip_width; i += lanes) {
      const Vec sum = hn::ConvertTo(floats, hn::LoadU(integers, sums + i));
      const Vec scale = row_scale * hn::LoadU(floats, results.column_scales + i);
      hn::StoreU(finish(hn::MulAdd(sum, scale, hn::LoadU(floats, results.bias + i))), floats, whole + i);
    }
    if (whole != out) std::copy_n(whole, results.columns, out);
    if (results.residual.data != nullptr) {
      add_scaled(results.residual.from(row, 0).data, 1, results.columns, out);
    }
  }
}

inline void dequantise(const Int8Results& results) {
  if (const std::optional<Activation> activation = results.activation) {
    dequantise_with(results, [kind = *activation](Vec v) { return activated(kind, v); });
  } else {
    dequantise_with(results, [](Vec v) { return v; });
  }
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
