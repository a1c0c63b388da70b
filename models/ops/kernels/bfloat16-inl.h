// From floats to bfloat16, two in each 32-bit word, as the instructions for its products take them.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_BFLOAT16_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_BFLOAT16_INL_H
#undef ZOO_OPS_BFLOAT16_INL_H
#else
#define ZOO_OPS_BFLOAT16_INL_H
#endif

#include <limits>

#include "models/ops/kernels/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

/// Each is rounded to the nearest, and to the even one of two.
template <typename Tag>
HWY_INLINE auto paired(Tag tag, const float* low, const float* high) {
  const hn::RebindToUnsigned<Tag> words;
  const auto rounded = [&](const float* from) {
    const auto values = hn::LoadU(tag, from);
    // The carry could turn a NaN with other bits into zero.
    const auto bits = hn::BitCast(
        words,
        hn::IfThenElse(hn::IsNaN(values), hn::Set(tag, std::numeric_limits<float>::quiet_NaN()), values));
    return bits + hn::Set(words, 0x7FFF) + (hn::ShiftRight<16>(bits) & hn::Set(words, 1));
  };
  return hn::BitCast(tag, hn::ShiftRight<16>(rounded(low)) | (rounded(high) & hn::Set(words, 0xFFFF0000)));
}

#if HWY_TARGET != HWY_SCALAR
/// Four columns of `lanes` rows, where columns are contiguous.
HWY_INLINE void pair_and_transpose(MatrixView low, MatrixView high, Rows out) {
  const auto column = [&](Index i) { return paired(floats, low.from(0, i).data, high.from(0, i).data); };
  const std::array<Vec, 4> c{column(0), column(1), column(2), column(3)};
  const Vec low_even = hn::InterleaveLower(floats, c[0], c[2]);
  const Vec low_odd = hn::InterleaveLower(floats, c[1], c[3]);
  const Vec high_even = hn::InterleaveUpper(floats, c[0], c[2]);
  const Vec high_odd = hn::InterleaveUpper(floats, c[1], c[3]);
  // Row i of each four stands in vector i.
  alignas(64) std::array<std::array<float, lanes>, 4> turned;
  hn::Store(hn::InterleaveLower(floats, low_even, low_odd), floats, turned[0].data());
  hn::Store(hn::InterleaveUpper(floats, low_even, low_odd), floats, turned[1].data());
  hn::Store(hn::InterleaveLower(floats, high_even, high_odd), floats, turned[2].data());
  hn::Store(hn::InterleaveUpper(floats, high_even, high_odd), floats, turned[3].data());
#pragma GCC unroll 16
  for (Index row = 0; row < lanes; ++row) std::copy_n(&turned[row % 4][row / 4 * 4], 4, out[row]);
}
#endif

inline void pair_bf16(MatrixView low, MatrixView high, Index rows, Index columns, Rows out) {
  Index rows_done = 0;
  Index columns_done = 0;
  if (low.column_stride == 1 && high.column_stride == 1) {
    rows_done = rows;
    columns_done = columns / lanes * lanes;
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < columns_done; i += lanes) {
        hn::StoreU(paired(floats, low.from(row, i).data, high.from(row, i).data), floats, out[row] + i);
      }
    }
  }
#if HWY_TARGET != HWY_SCALAR
  if (rows_done == 0 && low.row_stride == 1 && high.row_stride == 1) {
    rows_done = rows / lanes * lanes;
    columns_done = columns / 4 * 4;
    for (Index i = 0; i < columns_done; i += 4) {
      for (Index row = 0; row < rows_done; row += lanes) {
        pair_and_transpose(low.from(row, i), high.from(row, i), {out[row] + i, out.stride});
      }
    }
  }
#endif
  const hn::CappedTag<float, 1> one;
  for (Index row = columns_done < columns ? 0 : rows_done; row < rows; ++row) {
    for (Index i = row < rows_done ? columns_done : 0; i < columns; ++i) {
      hn::StoreU(paired(one, low.from(row, i).data, high.from(row, i).data), one, out[row] + i);
    }
  }
}

inline void place_sums(const Product& product, MatrixView sums) {
  for (Index row = 0; row < product.rows; ++row) {
    float* out = product.c + (row * product.c_stride);
    const float* start = product.accumulates ? out : product.bias;
    const auto place = [&](auto tag, Index i) {
      const auto sum = hn::LoadU(tag, sums.from(row, i).data);
      hn::StoreU(start == nullptr ? sum : sum + hn::LoadU(tag, start + i), tag, out + i);
    };
    Index i = 0;
    for (; i + lanes <= product.columns; i += lanes) place(floats, i);
    for (; i < product.columns; ++i) place(hn::CappedTag<float, 1>(), i);
  }
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
